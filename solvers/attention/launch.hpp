#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ops/attention/operation.hpp"
#include "solvers/common/launch_builder.hpp"
#include "solvers/solver.hpp"

// The host's side of kernels/attention/terms.h.
namespace lockstep::solvers::attention {

/// The option PASS.
enum class Sums { forward, query_gradient, key_gradients };

std::vector<Sums> sums_in(Pass pass);

/// What the Statistics of terms.h take at the start of the workspace.
std::size_t statistics_bytes(const Attention& attention);

/// What the work-items of a pass own, and what they sum over.
struct Sides {
    Sides(const AttentionShape& shape, Sums sums);

    std::int64_t heads;       ///< The key heads of all batches.
    std::int64_t own, other;  ///< Rows of one head.
    std::int64_t columns;     ///< Of the widest result, and at least 1.
};

class AttentionLaunch : public LaunchBuilder {
public:
    /// With no arguments yet.
    AttentionLaunch(std::string_view file, std::string entry, const Attention& attention);
    /// With SHAPE_PARAMETERS.
    AttentionLaunch(std::string_view file, std::string entry, const Attention& attention, Sums sums, int lanes = 1);

    AttentionLaunch& add_terms();
    AttentionLaunch& add_mask();
    /// By default the statistics are those of terms.h.
    AttentionLaunch& add_results(const std::optional<Storage>& statistics = {});
    void add_strides(const std::string& name, Dims strides);
    AttentionLaunch& count(std::string name, std::int64_t value);

private:
    void add_matrix(const std::string& name, Access access = Access::read);

    const Attention& attention_;
    Sums sums_ = Sums::forward;
};

/// A launch of a pass, and the most times that it rounds a term.
struct SummingLaunch {
    backend::Launch launch;
    std::int64_t roundings;
};

/// With a launch for each pass that has something to write.
Plan plan_of_passes(const Attention& attention, const std::function<SummingLaunch(Sums)>& launch_for);

/// Why the kernels for a few queries cannot run it.
Objection decoding_refusal(const Attention& attention);
inline constexpr std::int64_t most_decoded_rows = 8;

/// Why no kernel on matrix units can run it.
Objection matrix_refusal(const Task& task);
inline constexpr int widest_matrix_head = 256;

/// Whether runs of so many features are aligned vectors, in those of the operands that the task has.
bool has_aligned_runs(const Task& task, std::int64_t run, std::initializer_list<std::string_view> names);

SolverPointer make_cpu_attention();
SolverPointer make_cpu_decoding();
SolverPointer make_hopper_attention();
SolverPointer make_mma_attention();
SolverPointer make_tiled_attention();
SolverPointer make_tiled_decoding();
SolverPointer make_plain_attention();

}  // namespace lockstep::solvers::attention
