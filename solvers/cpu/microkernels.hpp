#pragma once

#include <span>
#include <string_view>

#include "backend/device_info.hpp"

namespace lockstep::solvers::cpu {

/// The sums that are held in registers, and the instruction that adds to them. Without one, it is an ordinary
/// multiply-add.
struct Microkernel {
    int lanes, columns;  ///< The tile has `vectors` of so many rows, by so many columns.
    int vectors = 3;
    int interleave = 1;  ///< Neighbours in the depth that share a lane.
    int deepest = 512;   ///< Lanes in a step of the depth.
    int speed = 1;       ///< Vectors of sums that it adds to in the time of one multiply-add.
    std::string_view instruction{}, instruction_set{};
    DataType input{};
    bool b_is_unsigned = false;

    /// Whether the sums are in AMX's tiles.
    [[nodiscard]] bool has_tiles() const { return columns > lanes; }
    /// Of a square of packed lanes.
    [[nodiscard]] int square_depth() const { return lanes * interleave; }
};

Microkernel ordinary_microkernel(DataType input, const backend::DeviceInfo& device);

/// Those of all processors, the fastest first. A config names one by its position.
std::span<const Microkernel> dot_microkernels();

enum class Availability { absent, emulated, present };
Availability availability_of(const Microkernel& microkernel, const backend::DeviceInfo& device);

}  // namespace lockstep::solvers::cpu
