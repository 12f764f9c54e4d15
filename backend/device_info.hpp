#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "lockstep/device.hpp"

namespace lockstep::backend {

/// All that a solver may know of a device. One device gives the same limits through every backend, so that it gets
/// the same Plans.
struct DeviceInfo : Device {
    std::string architecture;  ///< "sm_90", or a target id such as "gfx908:sramecc+:xnack-"; empty if unknown.
    int wave_size = 1;
    int vector_width = 1;  ///< Floats in a native vector register.
    int max_group_size = 1;
    std::array<std::int64_t, 3> max_groups{0x7fffffff, 0xffff, 0xffff};  ///< The least that any backend allows.
    std::size_t local_memory = 0;    ///< Bytes that a group may use, as the driver reports it.
    std::size_t max_allocation = 0;  ///< Bytes.
    bool has_f64 = false;
    bool reports_f32_subnormals = true;
    bool has_library_gemm = false;  ///< Whether the handle serves LibraryGemm steps.
    bool has_opencl_c = false;      ///< Whether it compiles all of OpenCL C, and not only the portable dialect.
    /// Those of a CPU's dot products that kernels may use as inline assembly.
    std::vector<std::string> instruction_sets;
};

}  // namespace lockstep::backend
