#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "backend/device_info.hpp"
#include "backend/plan.hpp"
#include "lockstep/problem.hpp"
#include "ops/product/features.hpp"
#include "solvers/config.hpp"

namespace lockstep::solvers {

using namespace ops;
using backend::DeviceInfo;
using backend::Plan;

/// No solver cares for more alignment than this, in bytes.
inline constexpr std::size_t full_alignment = 32;

struct InlineEpilogue;

/// All that a Plan may depend on, besides the device.
struct Task {
    /// Validated. A Plan serves all run-time scalars, so all that a solver may note of them is whether beta is 0.
    Problem problem;
    /// Of the first operands, in bytes. The rest have full_alignment.
    std::vector<std::size_t> alignment{};
    /// The operand of which a Plan's Derived would be kept, so that deriving it costs nothing.
    std::optional<std::size_t> constant{};
    /// Whether the problem's offsets only stand for lists that the call brings, so that kernels must read those.
    bool brings_lists = false;
    /// In place of a product's own, for a solver that runs_epilogue.
    std::shared_ptr<const InlineEpilogue> epilogue{};

    [[nodiscard]] std::size_t alignment_of(std::size_t operand) const {
        return operand < alignment.size() ? alignment[operand] : full_alignment;
    }
    void set_alignment(std::size_t operand, std::size_t bytes) {
        if (bytes == alignment_of(operand)) return;
        if (operand >= alignment.size()) alignment.resize(operand + 1, full_alignment);
        alignment[operand] = bytes;
    }

    bool operator==(const Task&) const = default;
};

/// Empty when there is nothing against it.
using Objection = std::optional<std::string>;

/// A way to compute a kind of problem, as pure functions. A solver sees no Handle, so it cannot treat two backends
/// differently. It is never asked about an empty problem, an alpha of 0, a type that the device lacks, or a
/// feature that it does not list.
class Solver {
public:
    enum class Rank {
        fast,
        plain,     ///< The last resort of its operation.
        baseline,  ///< A plain one that runs beside the others in their first-use checks, and so has none of its own.
    };

    explicit Solver(std::string id, Rank rank = Rank::fast) : id_(std::move(id)), rank_(rank) {}
    virtual ~Solver() = default;

    /// "FAMILY.KIND", stable across releases.
    [[nodiscard]] const std::string& id() const { return id_; }
    [[nodiscard]] Rank rank() const { return rank_; }
    /// Whether it is for this kind of problem at all.
    [[nodiscard]] virtual bool serves(const Problem& problem) const = 0;
    [[nodiscard]] virtual Features features() const { return {}; }
    /// Why it cannot run the task.
    [[nodiscard]] virtual Objection refusal(const Task& /*task*/, const DeviceInfo& /*device*/) const { return {}; }
    /// Why it should run the task only when it is forced to, or no other can.
    [[nodiscard]] virtual Objection drawback(const Task& /*task*/, const DeviceInfo& /*device*/) const { return {}; }
    /// Whether its plan for this product can apply a Task::epilogue. Otherwise an epilogue is a launch of its own.
    [[nodiscard]] virtual bool runs_epilogue(const Task& /*task*/) const { return false; }
    /// At least one, the most promising first.
    [[nodiscard]] virtual std::vector<Config> configs(const Task& /*task*/, const DeviceInfo& /*device*/) const {
        return {Config{}};
    }
    /// The config may be a user's: one that does not fit throws ErrorKind::unsupported.
    [[nodiscard]] virtual Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const = 0;

private:
    std::string id_;
    Rank rank_;
};

template <class Kind>
class SolverOf : public Solver {
public:
    using Solver::Solver;
    [[nodiscard]] bool serves(const Problem& problem) const final { return std::holds_alternative<Kind>(problem); }
};

using SolverPointer = std::shared_ptr<const Solver>;

}  // namespace lockstep::solvers
