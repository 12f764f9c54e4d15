#pragma once

#include <optional>

#include "lockstep/epilogue.hpp"
#include "runtime/fusion/schedule.hpp"

namespace lockstep::runtime::fusion {

/// What the kernel of a GEMM or a convolution can do in the place of a later call: output = activation(result +
/// addend).
struct Ending {
    Buffer output;
    std::optional<Buffer> addend{};
    Activation activation{};
};

/// If the step is such a call, on tensors that all lie as the result does. That has no gaps.
std::optional<Ending> ending_of(const Step& step, const Range& result, DataType type);

/// The step as an Epilogue, with the buffer that it writes, if it is a function of that result alone.
std::optional<std::pair<Epilogue, Buffer>> epilogue_in(const Step& step, const Range& result, DataType type);

}  // namespace lockstep::runtime::fusion
