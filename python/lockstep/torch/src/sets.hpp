#pragma once

#include "launch.hpp"

namespace lockstep::pytorch {

/// Whether the two have no gaps, and their elements lie in the same order.
bool lie_alike(const at::Tensor& first, const at::Tensor& second);

/// Gathers sets of tensors for one expression, and runs them as a MapEach.
class SetBatch {
public:
    /// As MapEach::map.
    explicit SetBatch(Map map) : problem_(MapEach{std::move(map)}) {}

    /// The last is an output. All but single numbers lie alike.
    void add(std::span<const at::Tensor> set);
    /// The effect is that of running the sets in turn.
    void flush();

private:
    Problem problem_;
    std::vector<at::Tensor> operands_;
};

}  // namespace lockstep::pytorch
