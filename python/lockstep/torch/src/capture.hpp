#pragma once

#include <ATen/core/Tensor.h>

#include <lockstep/graph.hpp>

namespace lockstep::pytorch {

/// While a thread has one, its operators do nothing but add their calls to a graph, and new tensors are the graph's
/// intermediates. An operator that needs values throws.
class Capture {
public:
    explicit Capture(c10::DeviceIndex device);
    Capture(const Capture&) = delete;
    Capture& operator=(const Capture&) = delete;
    ~Capture();

    /// The calling thread's, or null. Throws if that is on another device.
    static Capture* on(c10::DeviceIndex device);
    static void require_none();

    /// Throws as the call would if the device cannot run it.
    void add(const Problem& problem, const std::vector<Buffer>& operands);
    [[nodiscard]] Graph& graph() { return graph_; }

    /// Two i64 that each replay fills with a seed, and the first of `count` of its draws.
    [[nodiscard]] at::Tensor stored_seed(std::int64_t count);
    /// What that has returned, in order, each with its count.
    [[nodiscard]] const std::vector<std::pair<at::Tensor, std::int64_t>>& stored_seeds() const { return stored_seeds_; }

private:
    c10::DeviceIndex device_;
    Handle& handle_;
    Graph graph_;
    std::vector<std::pair<at::Tensor, std::int64_t>> stored_seeds_;
};

}  // namespace lockstep::pytorch
