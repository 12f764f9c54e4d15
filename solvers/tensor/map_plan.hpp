#pragma once

#include <vector>

#include "ops/map/expression.hpp"
#include "ops/map/stage.hpp"
#include "solvers/tensor/form.hpp"

// The launches of kernels/tensor/map.cl.
namespace lockstep::solvers::tensor {

/// The operand whose order in memory the kernel follows.
std::size_t leader_of(const Expression& expression);
/// Whether the leader's fastest axis runs along a row.
bool has_lines_in_rows(const Expression& expression);

/// Beside the form's keys, `slices` is the number that each row is cut into, or 0 for as many as fill the device,
/// and `registers` limits those of a work-item where the compiler allows that.
std::vector<Config> map_configs(Style style, const Stages& stages, const DeviceInfo& device);
Plan plan_of(const Stage& stage, const Task& task, Style style, const Config& config, const DeviceInfo& device);

/// A copy within one type moves integers, which no device flushes or quiets.
Expression expression_to_run(Map map);
/// Of one step of a work-item.
Effort effort_of(const Expression& expression, const Form& form);

}  // namespace lockstep::solvers::tensor
