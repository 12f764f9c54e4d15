#pragma once

#include <bit>

#include "solvers/attention/launch.hpp"

namespace lockstep::solvers::attention {

/// One whose kernel is built on kernels/attention/runs.h.
class GpuSolver : public SolverOf<Attention> {
public:
    using SolverOf::SolverOf;

    [[nodiscard]] Objection drawback(const Task& /*task*/, const DeviceInfo& device) const override {
        return profile_of(device).is_simt ? Objection{} : "it is made for GPUs";
    }

protected:
    static int threads_of(const Config& config) {
        const int threads = config["threads"];
        if (threads >= 32 && threads <= 256 && std::has_single_bit(static_cast<unsigned>(threads))) return threads;
        fail(ErrorKind::unsupported, "threads must be 32, 64, 128 or 256");
    }

    static void require_local_memory(std::size_t bytes, const DeviceInfo& device) {
        if (bytes > device.local_memory) fail(ErrorKind::unsupported, "it needs ", bytes, " bytes of local memory");
    }

    /// Up to its TERM_PARAMETERS.
    static AttentionLaunch launch_of(std::string_view file, std::string entry, const Task& task, Sums sums, int threads,
                                     const DeviceInfo& device) {
        AttentionLaunch launch(file, std::move(entry), std::get<Attention>(task.problem), sums);
        launch.add_terms().define("THREADS", threads);
        launch.define("ALIGNED", has_aligned_runs(task, 4, {"q", "k", "v", "dy"}) ? 1 : 0);
        if (!profile_of(device).is_simt) launch.define("ROLLED", 1);
        return launch;
    }
};

}  // namespace lockstep::solvers::attention
