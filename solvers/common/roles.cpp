#include "solvers/common/roles.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "backend/arithmetic.hpp"

namespace lockstep::solvers {
namespace {

std::size_t aligned(std::size_t bytes) {
    return static_cast<std::size_t>(round_up(static_cast<std::int64_t>(bytes), backend::workspace_alignment));
}

/// What the plan does with `from`, it will do `start` bytes into `to`.
void relocate(backend::Plan& plan, backend::Role from, backend::Role to, std::size_t start) {
    for (backend::Step& step : plan.steps) {
        for (backend::Argument& argument : std::get<backend::Launch>(step).arguments) {
            if (auto* use = std::get_if<backend::BufferUse>(&argument.value); use != nullptr && use->role == from) {
                use->role = to;
                use->extent += start;
            }
            if (auto* offset = std::get_if<backend::BufferOffset>(&argument.value);
                offset != nullptr && offset->role == from) {
                offset->role = to;
                offset->start += static_cast<std::int64_t>(start / size_of(offset->element));
            }
        }
    }
}

}  // namespace

void move_to_workspace(backend::Plan& plan, backend::Role role, std::size_t bytes) {
    const std::size_t start = aligned(plan.workspace);
    relocate(plan, role, backend::workspace_role, start);
    plan.workspace = start + bytes;
}

void derive_in_workspace(backend::Plan& plan) {
    if (plan.derived.bytes > 0) move_to_workspace(plan, backend::derived_role, std::exchange(plan.derived, {}).bytes);
}

void append(backend::Plan& plan, backend::Plan next) {
    if (next.derived.bytes > 0) {
        const std::size_t start = aligned(plan.derived.bytes);
        relocate(next, backend::derived_role, backend::derived_role, start);
        plan.derived = {next.derived.from, start + next.derived.bytes};
    }
    plan.workspace = std::max(plan.workspace, next.workspace);
    plan.numerics.roundings = std::max(plan.numerics.roundings, next.numerics.roundings);
    plan.numerics.uses_matrix_units |= next.numerics.uses_matrix_units;
    plan.numerics.uses_tf32 |= next.numerics.uses_tf32;
    plan.numerics.flushes_subnormals |= next.numerics.flushes_subnormals;
    std::ranges::move(next.steps, std::back_inserter(plan.steps));
}

}  // namespace lockstep::solvers
