#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "lockstep/lockstep.hpp"
#include "ops/harness.hpp"
#include "ops/product/product.hpp"
#include "tests/skips.hpp"

namespace lockstep::test {

/// On the device that LOCKSTEP_DEVICE names, else the default one.
Handle& handle();
bool is_cpu();
bool skips_without_cpu_solvers();

/// `count` times LOCKSTEP_TEST_SCALE, which is 1 by default.
int scaled(int count);
/// The numbers below scaled(count). With LOCKSTEP_TEST_SHARD=I/N, only every Nth from I on, so that N processes can
/// share a test case whose name starts with "random".
std::vector<int> numbers_below(int count);

/// Whether the device has the problem's types.
bool device_can_run(const Problem& problem);

bool solver_applies(const std::string& solver, const Problem& problem);

/// A GPU's solver on another device, where each of its kernels takes seconds to compile or to interpret.
bool is_out_of_place(const Explanation::Candidate& candidate);

/// Enough to run the problem again.
std::string describe(const Problem& problem, const Options& options = {}, const verify::Placement& placement = {});

/// Decides which of a solver's configs are run. Each one that is new costs a compile.
using Pick = std::function<std::vector<std::string>(const Explanation::Candidate&)>;

std::vector<std::string> first_config(const Explanation::Candidate& candidate);
std::vector<std::string> every_config(const Explanation::Candidate& candidate);
/// A solver's config number `turn` at first, and for later problems the most similar one, which is likely compiled.
Pick config_in_turn(int turn);

/// The solvers that apply, each with the picked configs.
std::vector<Options> ways_to_run(const Problem& problem, const Pick& pick = first_config);

/// Every solver that applies must be exact on integers, within the bounds on every other kind of data, give the same
/// bits twice, and touch nothing else.
void check_every_solver(const Problem& problem, const Pick& pick = first_config,
                        const verify::Placement& placement = {});

/// Every solver that applies must be within the bounds. `examine` gets each one's values, in logical order.
void for_each_result(const ops::Inputs& inputs, const std::function<void(const std::vector<double>&)>& examine,
                     const Pick& pick = first_config);

/// Every solver that applies must give these values, in logical order.
void check_every_solver_gives(const ops::Inputs& inputs, const std::vector<double>& expected,
                              const Pick& pick = first_config);

}  // namespace lockstep::test
