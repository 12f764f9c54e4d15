#pragma once

#include <cstddef>
#include <string>

#include "lockstep/device.hpp"

namespace lockstep::bench {

/// What a process costs that meets a new shape at every call, starting from an empty store.
struct Service {
    Device device{};
    std::string workload{};
    std::size_t shapes = 0, checks = 0, kernels = 0;
    /// Seconds of the calling thread's CPU time for a call, after the first tenth of them.
    double median = 0, mean = 0, percentile_99 = 0;
    std::size_t peak_memory = 0;         ///< Resident bytes of the process so far.
    std::size_t helper_peak_memory = 0;  ///< The same of its largest helper.
};

/// `scale` times 12,000 GEMM shapes.
Service serve_gemms(const std::string& device, int scale);
/// One 3×3 layer of 64 channels on `scale` times 1,600 image sizes.
Service serve_images(const std::string& device, int scale);

}  // namespace lockstep::bench
