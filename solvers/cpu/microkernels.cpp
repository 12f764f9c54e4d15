#include "solvers/cpu/microkernels.hpp"

#include <algorithm>
#include <array>

#include "solvers/common/emulation.hpp"

namespace lockstep::solvers::cpu {

Microkernel ordinary_microkernel(DataType input, const backend::DeviceInfo& device) {
    const int floats = device.vector_width >= 16 ? 16 : device.vector_width >= 8 ? 8 : 4;
    // Processors with 512-bit vectors have 32 registers, and others may have only 16.
    return {std::max(4, input == DataType::f64 ? floats / 2 : floats), floats == 16 ? 8 : 4};
}

std::span<const Microkernel> dot_microkernels() {
    using enum DataType;
    // AVX2's vpmaddubsw would take four factors to a lane, but it saturates.
    // clang-format off
    static constexpr auto table = std::to_array<Microkernel>({
        // lanes, columns, vectors, interleave, deepest, speed
        {16, 32, 2, 2, 256, 8, "tdpbf16ps", "amx_bf16",    bf16},
        {16, 32, 2, 4, 256, 8, "tdpbssd",   "amx_int8",    i8},
        {16,  8, 3, 2, 512, 1, "vdpbf16ps", "avx512_bf16", bf16},
        {16,  8, 3, 4, 512, 1, "vpdpbusd",  "avx512_vnni", i8, true},
        { 8,  4, 3, 4, 512, 1, "vpdpbusd",  "avx_vnni",    i8, true},
        {16,  8, 3, 2, 512, 1, "vpmaddwd",  "avx512bw",    i8},
        { 8,  4, 3, 2, 512, 1, "vpmaddwd",  "avx2",        i8},
    });
    // clang-format on
    return table;
}

Availability availability_of(const Microkernel& microkernel, const backend::DeviceInfo& device) {
    // The driver's compiler must have registers of that width too.
    if (std::ranges::count(device.instruction_sets, microkernel.instruction_set) > 0 &&
        device.vector_width >= microkernel.lanes)
        return Availability::present;
    return emulated_instructions() == microkernel.instruction_set ? Availability::emulated : Availability::absent;
}

}  // namespace lockstep::solvers::cpu
