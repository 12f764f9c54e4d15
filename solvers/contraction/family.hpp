#pragma once

#include <memory>
#include <string>
#include <vector>

#include "solvers/contraction/contraction.hpp"

namespace lockstep::solvers {

/// One way to compute contractions, which gives a GEMM solver and a convolution solver. The functions mean what
/// Solver's do. One config, chosen for the deepest part of a problem, serves all of its parts.
class Family {
public:
    virtual ~Family() = default;
    [[nodiscard]] virtual std::string name() const = 0;
    /// Each asks this of the kernels, or else nothing: three_axes and other_layouts, axes of up to 5 modes and windows
    /// of 3 coordinates; tensor_strides, any stride, 0 too; int8, that type; bias and activation, a part's Fusion;
    /// complex and offset_lists, that every buffer is passed with LaunchBuilder::buffer.
    [[nodiscard]] virtual Features features() const { return {}; }
    /// Whether its kernels find every batch with BATCH_START. If not, batches by offsets may take a launch each.
    [[nodiscard]] virtual bool reads_lists() const { return false; }
    /// Whether its kernels apply a Fusion's epilogue.
    [[nodiscard]] virtual bool runs_epilogues() const { return false; }
    /// Whether it would have to copy an input that has no vectors.
    [[nodiscard]] virtual bool needs_vectors() const { return false; }
    /// What it computes in the time that a launch takes. 0 if that is not known, or if it cannot use a part's Phases.
    [[nodiscard]] virtual double flops_in_launch(DataType /*input*/, const DeviceInfo& /*device*/) const { return 0; }
    /// Whether its plan for a part that omits_padding needs no mend_data_gradient.
    [[nodiscard]] virtual bool mends(const Contraction& /*part*/, const DeviceInfo& /*device*/,
                                     const Config& /*config*/) const {
        return false;
    }
    [[nodiscard]] virtual Objection refusal(const Contraction& part, const DeviceInfo& device) const = 0;
    [[nodiscard]] virtual Objection drawback(const Contraction& part, const DeviceInfo& device) const = 0;
    [[nodiscard]] virtual std::vector<Config> configs(const Contraction& part, const DeviceInfo& device) const = 0;
    /// The parts run one after another, so each may use the whole workspace.
    [[nodiscard]] virtual Plan plan(const Contraction& part, const DeviceInfo& device, const Config& config) const = 0;
};

/// "NAME.KIND". Both refuse a contraction with a size of 2^31 or more.
SolverPointer make_gemm_solver(std::shared_ptr<const Family> family, const std::string& kind = "gemm");
SolverPointer make_conv_solver(std::shared_ptr<const Family> family, const std::string& kind = "conv");

}  // namespace lockstep::solvers
