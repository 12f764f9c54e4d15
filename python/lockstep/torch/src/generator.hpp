#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <cstdint>
#include <optional>

namespace lockstep::pytorch {

const at::Generator& default_generator(c10::DeviceIndex device);
at::Generator new_generator(c10::DeviceIndex device);
/// It opens no device, so a forked process may call it.
void seed_default_generators(std::uint64_t seed);

/// A run of a generator's numbers: those of the library's `random(seed, counter)` from `first` on.
struct Draw {
    std::int64_t seed, first;
};
Draw draw(const std::optional<at::Generator>& generator, c10::DeviceIndex device, std::int64_t count);

/// The same as two tensors of no axes. They are on the CPU, or under a capture on the device.
std::tuple<at::Tensor, at::Tensor> draw_for(const at::Tensor& result, const std::optional<at::Generator>& generator);

}  // namespace lockstep::pytorch
