#include "api/engine.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "api/buffer_access.hpp"
#include "api/guard.hpp"
#include "api/tuner.hpp"
#include "backend/digest.hpp"
#include "backend/overloaded.hpp"
#include "solvers/launch_builder.hpp"
#include "solvers/problems/problems.hpp"
#include "verify/inputs.hpp"

namespace lockstep::api {
namespace {

using backend::LogLevel;

constexpr std::size_t most_remembered_steps = 2048;  // Each has a kernel object, and takes some 40 KB.

/// Rounds to odd, so that the kernel's rounding to 16 bits gives the value nearest to the caller's.
double float_for_second_rounding(double value) {
    const auto nearest = static_cast<float>(value);
    if (nearest == value || std::isnan(value)) return nearest;
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(nearest) - (std::abs(nearest) > std::abs(value))) | 1U);
}

/// Moves the values that a Plan does not depend on into the bindings, and leaves only whether they are 0.
backend::Bindings take_coefficients(Problem& problem) {
    backend::Bindings bindings;
    const auto take = [](std::string_view name, double& coefficient, DataType type) {
        solvers::require_coefficient(name, coefficient, type);
        const bool is_f32 = solvers::arithmetic_type(type) == DataType::f32;
        const double value = is_f32 ? static_cast<float>(coefficient) : coefficient;
        coefficient = value != 0 ? 1 : 0;
        return value;
    };
    const auto take_all = [&](auto& kind) {
        if constexpr (requires { kind.alpha_imag; }) {
            bindings.alpha_imag = take("alpha_imag", kind.alpha_imag, kind.type);
            bindings.beta_imag = take("beta_imag", kind.beta_imag, kind.type);
        }
        if constexpr (requires { kind.alpha; }) {
            bindings.alpha = take("alpha", kind.alpha, kind.type);
            bindings.beta = take("beta", kind.beta, kind.type);
        } else if constexpr (requires { kind.value; }) {
            bindings.alpha = size_of(kind.tensor.type) == 2 ? float_for_second_rounding(kind.value) : kind.value;
            kind.value = 0;
        }
    };
    std::visit(take_all, problem);
    return bindings;
}

/// Not yet validated, and with the operands aligned as whole buffers are.
solvers::Task task_of(Problem problem, const Options& options) {
    take_coefficients(problem);
    return {.problem = std::move(problem), .constant = options.constant_operand};
}

solvers::Task validated(solvers::Task task) {
    task.problem = lockstep::validated(task.problem);
    if (!task.constant) return task;
    if (*task.constant >= solvers::operands(task.problem).size()) {
        fail(ErrorKind::invalid, "constant_operand is ", *task.constant, ", and the problem has no such operand");
    }
    if (std::cmp_equal(*task.constant, solvers::written_operand(task.problem))) {
        fail(ErrorKind::invalid, "constant_operand is ", *task.constant, ", which the problem writes");
    }
    return task;
}

/// Asked whether or not the solver makes use of it, so that a program that runs on one device runs on all.
void require_sealed(const backend::Range& range, std::string_view name) {
    if (range.memory == nullptr || range.memory->is_sealed()) return;
    fail(ErrorKind::invalid, name, " is not known to be constant: its buffer must be allocated with ",
         "read access, and its memory must not have been handed out");
}

/// Plans with the same recipe derive the same bytes from the same operand.
std::string recipe_of(const backend::Plan& plan) {
    std::string steps;
    for (const backend::Step& step : plan.steps) {
        if (derives(step)) steps += concat(name_of(step), ' ', describe(step), '\n');
    }
    return backend::digest_of(steps);
}

/// A driver that works on a copy of borrowed memory aligns the copy, so the offset counts by itself too.
std::size_t alignment_of(const backend::Range& range) {
    return std::size_t{1} << std::countr_zero(range.offset | range.start() | solvers::full_alignment);
}

solvers::Task aligned_as(std::span<const backend::Range> operands, solvers::Task task) {
    for (std::size_t i = 0; i < std::min(operands.size(), task.alignment.size()); ++i) {
        task.alignment[i] = alignment_of(operands[i]);
    }
    return task;
}

Constraints constraints_of(const Options& options) {
    const std::size_t supplied = options.workspace ? options.workspace->size() : SIZE_MAX;
    return {options.solver, options.config, std::min(supplied, options.workspace_limit.value_or(SIZE_MAX))};
}

std::size_t mix(std::size_t hash, std::int64_t value) {
    return (hash ^ static_cast<std::size_t>(value)) * 0x100000001b3U;
}

std::size_t mix(std::size_t hash, const Dims& values) {
    for (const std::int64_t value : values) hash = mix(hash, value);
    return hash;
}

}  // namespace

// Enough of the request to spread them out. Equality sees all of it.
std::size_t Engine::RequestHash::operator()(const Request& request) const {
    const Overloaded hash{[](const Gemm& gemm) { return mix(mix(mix(mix(1, gemm.m), gemm.n), gemm.k), gemm.batch); },
                          [](const Convolution& conv) {
                              return mix(mix(mix(mix(2, conv.batch), conv.in_channels), conv.out_channels), conv.image);
                          },
                          [](const Fill& fill) { return mix(3, fill.tensor.shape); },
                          [](const auto& from_and_to) { return mix(4, from_and_to.from.shape); }};
    return std::visit(hash, request.task.problem);
}

Engine::Engine(std::unique_ptr<backend::Handle> handle, const std::vector<solvers::SolverPointer>& solvers,
               const Settings& settings, std::shared_ptr<backend::Programs> programs)
    : handle_(std::move(handle)),
      log_(programs ? backend::Log(LogLevel::warning) : backend::Log::from_environment()),  // Probes are not calls.
      guards_(settings.guards),
      selector_(*handle_, solvers, settings, log_, std::move(programs)),
      executor_(*handle_, log_, selector_.programs()) {}

Buffer Engine::allocate(std::size_t bytes, Access access) {
    return guards_ ? allocate_between_bands(*handle_, bytes, access)
                   : BufferAccess::whole(handle_->allocate(bytes, access), bytes);
}

// Or `explain` would name one solver, and a call run another.
void Engine::forget_outdated_choices() {
    const std::size_t revision = selector_.revision();
    if (std::exchange(revision_, revision) == revision) return;
    while (!ready_.empty()) forget(ready_.begin());
}

void Engine::forget(Readies::iterator entry) {
    ready_steps_ -= entry->second.steps();
    by_use_.erase(entry->second.place_by_use);
    ready_.erase(entry);
}

// The programs stay built, so a plan that is needed again costs little.
Engine::Ready& Engine::remember(Request&& request, Ready&& ready) {
    while (ready_steps_ + ready.steps() > most_remembered_steps && !ready_.empty())
        forget(ready_.find(*by_use_.front()));
    auto& [key, kept] = *ready_.emplace(std::move(request), std::move(ready)).first;
    kept.place_by_use = by_use_.insert(by_use_.end(), &key);
    ready_steps_ += kept.steps();
    return kept;
}

Engine::Ready& Engine::ready_for(Request&& request) {
    forget_outdated_choices();
    if (const auto found = ready_.find(request); found != ready_.end()) {
        Ready& ready = found->second;
        by_use_.splice(by_use_.end(), by_use_, ready.place_by_use);
        if (!ready.expiry || std::chrono::steady_clock::now() < *ready.expiry) return ready;
        forget(found);
    }

    const solvers::Task task = validated(request.task);
    Choice choice = selector_.settle(task, request.constraints);
    forget_outdated_choices();
    Ready ready{choice.solver,
                choice.config,
                executor_.prepare(std::move(choice.plan)),
                {},
                static_cast<std::size_t>(solvers::written_operand(task.problem))};
    ready.names = verify::formula_of(task.problem).names;
    ready.expiry = choice.expiry;
    if (ready.plan.plan().derived.bytes > 0) ready.recipe = recipe_of(ready.plan.plan());
    for (const Tensor& tensor : solvers::operands(task.problem)) {
        const auto role = static_cast<backend::Role>(ready.footprints.size());
        ready.footprints.push_back(touches(ready.plan.plan(), role) ? footprint_of(tensor) : Footprint{});
    }
    ready.workspace = footprint_of({DataType::i8, {static_cast<std::int64_t>(ready.plan.plan().workspace)}, {1}});
    return remember(std::move(request), std::move(ready));
}

Buffer Engine::allocate_for(std::size_t bytes, std::string_view purpose) {
    try {
        return allocate(bytes, Access::write);
    } catch (const OutOfMemory& error) {
        throw OutOfMemory(concat(error.what(), ". That is ", purpose));
    }
}

backend::Range Engine::workspace_for(const Ready& ready, const Options& options,
                                     std::span<const backend::Range> operands) {
    const std::size_t needed = ready.plan.plan().workspace;
    if (needed == 0) return {};
    if (options.workspace) {
        const backend::Range supplied = BufferAccess::range_of(*options.workspace);
        for (std::size_t i = 0; i < operands.size(); ++i) {
            if (clash(supplied, ready.workspace, operands[i], ready.footprints[i])) {
                fail(ErrorKind::invalid, "the workspace overlaps ", ready.names[i]);
            }
        }
        return supplied;
    }
    if (workspace_.size() < needed) {
        workspace_ = {};
        workspace_ =
            allocate_for(needed, concat("the workspace of ", ready.solver, ", which workspace_limit can lower"));
    }
    return BufferAccess::range_of(workspace_.slice(0, needed));
}

void Engine::run_guarded(Ready& ready, const Problem& problem, const backend::Bindings& bindings, bool is_forced) {
    const backend::Plan& plan = ready.plan.plan();
    const std::string found = fault_of_call(*handle_, problem, ready.solver, plan, bindings,
                                            [&](const backend::Bindings& given) { executor_.run(ready.plan, given); });
    if (found.empty()) return;

    std::set<std::string> kernels;
    for (const backend::Step& step : plan.steps) kernels.insert(name_of(step));
    const Fault fault = Fault::of(Fault::Kind::wrong, problem, {ready.solver, ready.config, {}}, handle_->info(),
                                  "under guard, " + found);
    if (!is_forced) selector_.prover().set_aside(fault);
    fail(ErrorKind::device_error, "solver ", ready.solver, " (", join(kernels, ", "), ") is wrong: ", fault.text());
}

void Engine::run(Problem problem, std::span<const backend::Range> operands, const Options& options) {
    std::string logged;
    if (log_.enabled(LogLevel::info)) {
        logged = command_of(problem);
        if (logged.empty()) logged = key_of(problem);
    }

    std::optional<Problem> guarded;
    if (guards_) guarded = lockstep::validated(problem);

    backend::Bindings bindings = take_coefficients(problem);
    solvers::Task task{.problem = std::move(problem), .constant = options.constant_operand};
    Ready& ready = ready_for({aligned_as(operands, std::move(task)), constraints_of(options)});
    if (operands.size() != ready.footprints.size()) {
        fail(ErrorKind::invalid, "expected the operands {", join(ready.names, ", "), "}, given a list of ",
             operands.size());
    }
    if (!logged.empty()) log_.write(LogLevel::info, "solver ", ready.solver, ": ", logged);

    for (std::size_t i = 0; i < operands.size(); ++i) {
        if (i != ready.written &&
            clash(operands[i], ready.footprints[i], operands[ready.written], ready.footprints[ready.written])) {
            fail(ErrorKind::invalid, ready.names[ready.written], " is written, and overlaps ", ready.names[i]);
        }
    }
    if (const auto constant = options.constant_operand) require_sealed(operands[*constant], ready.names[*constant]);
    bindings.operands = operands;
    bindings.names = ready.names;
    bindings.workspace = workspace_for(ready, options, operands);
    const auto execute = [&] {
        guarded ? run_guarded(ready, *guarded, bindings, !options.solver.empty()) : executor_.run(ready.plan, bindings);
    };

    const backend::Derived& derived = ready.plan.plan().derived;
    const backend::Range source = derived.bytes > 0 ? operands[derived.from] : backend::Range{};
    if (source.memory == nullptr || !source.memory->belongs_to(*handle_)) return execute();
    // It is kept only after a call that has filled it.
    std::map<std::string, Buffer>& kept = source.memory->derived();
    std::string key = ready.recipe + std::to_string(source.offset);
    const auto found = kept.find(key);
    bindings.is_derived = found != kept.end();
    Buffer buffer = bindings.is_derived
                        ? found->second
                        : allocate_for(derived.bytes, concat("the constant operand, as ", ready.solver, " keeps it"));
    bindings.derived = BufferAccess::range_of(buffer);
    execute();
    kept.try_emplace(std::move(key), std::move(buffer));
}

void Engine::launch(backend::Kernel& kernel, const backend::Launch& launch, std::span<const backend::Range> buffers) {
    if (!guards_) return executor_.run(kernel, launch, {buffers});
    const std::string found =
        fault_of_launch(*handle_, launch, buffers, [&] { executor_.run(kernel, launch, {buffers}); });
    if (!found.empty()) fail(ErrorKind::device_error, "kernel '", launch.entry, "' is wrong: under guard, ", found);
}

void Engine::prepare(Problem problem, const Options& options) {
    ready_for({task_of(std::move(problem), options), constraints_of(options)});
}

std::vector<Timing> Engine::tune(Problem problem, const Options& options, std::optional<double> seconds) {
    if (seconds && !(*seconds >= 0)) fail(ErrorKind::invalid, "the time for a search is ", *seconds, " s");
    return api::tune(selector_, validated(task_of(std::move(problem), options)), constraints_of(options), seconds);
}

std::size_t Engine::workspace_size(Problem problem, const Options& options) {
    const Request request{task_of(std::move(problem), options), constraints_of(options)};
    forget_outdated_choices();
    if (const auto found = ready_.find(request); found != ready_.end()) return found->second.plan.plan().workspace;
    return selector_.foresee(validated(request.task), request.constraints).plan.workspace;
}

Numerics Engine::numerics(Problem problem, std::span<const backend::Range> operands, const Options& options) {
    solvers::Task task = aligned_as(operands, task_of(std::move(problem), options));
    return ready_for({std::move(task), constraints_of(options)}).plan.plan().numerics;
}

Explanation Engine::explain(Problem problem, const Options& options) {
    return selector_.explain(validated(task_of(std::move(problem), options)), constraints_of(options));
}

}  // namespace lockstep::api
