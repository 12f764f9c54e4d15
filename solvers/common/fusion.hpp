#pragma once

#include <memory>
#include <optional>

#include "lockstep/problem.hpp"
#include "solvers/common/axis.hpp"

// The host's side of kernels/common/fusion.h.
namespace lockstep::solvers {

/// An Epilogue that runs in the kernel that finishes a result.
struct InlineEpilogue {
    std::string code;
    NamedCoefficients scalars;
};

/// What follows alpha and beta, before a result is rounded.
struct Fusion {
    std::optional<Storage> bias{};
    std::int64_t batch_stride = 0;  ///< Of the bias.
    Axis axis{};                    ///< From a row or a column to its bias.
    bool by_row = true;
    Activation activation{};
    std::shared_ptr<const InlineEpilogue> epilogue{};
};

/// Adds FUSION_PARAMETERS and defines the options that they depend on; nothing if there is nothing to fuse.
void add_fusion(LaunchBuilder& launch, IndexWriter& indices, const Fusion& fusion);
/// The part of that which is ACTIVATION_PARAMETERS, for a kernel that finds the bias by itself.
void add_activation(LaunchBuilder& launch, const Activation& activation);

}  // namespace lockstep::solvers
