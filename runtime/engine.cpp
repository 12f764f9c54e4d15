#include "runtime/engine.hpp"

#include <bit>
#include <tuple>
#include <utility>

#include "backend/digest.hpp"
#include "backend/timeline.hpp"
#include "kernels/source.hpp"
#include "runtime/buffer_access.hpp"
#include "runtime/guard.hpp"
#include "runtime/profile.hpp"
#include "runtime/tuner.hpp"
#include "verify/guarded_buffer.hpp"

namespace lockstep::runtime {
namespace {

using backend::LogLevel;

constexpr std::size_t large_workspace = std::size_t{16} << 20;

std::string edition() { return concat(LOCKSTEP_VERSION, '-', backend::digest_of(kernels::all_source()).substr(0, 12)); }

/// Offsets in place of the strides give the same problem kernels that read lists, and first-use checks of those.
void list_batches(Gemm& gemm) {
    for (const auto& [stride, offsets] :
         {std::tie(gemm.stride_a, gemm.offsets_a), std::tie(gemm.stride_b, gemm.offsets_b),
          std::tie(gemm.stride_c, gemm.offsets_c), std::tie(gemm.stride_d, gemm.offsets_d)}) {
        if (!stride) continue;
        for (std::int64_t i = 0; i < gemm.batch; ++i) offsets.push_back(i * *stride);
        stride = 0;
    }
}

solvers::Task validated(solvers::Task task) {
    task.problem = ops::validate(task.problem);
    if (task.brings_lists) list_batches(std::get<Gemm>(task.problem));
    if (!task.constant) return task;
    const std::vector<ops::Operand> operands = ops::operands(task.problem);
    if (*task.constant >= operands.size()) {
        fail(ErrorKind::invalid, "constant_operand is ", *task.constant, ", and the problem has no such operand");
    }
    if (operands[*task.constant].is_written()) {
        fail(ErrorKind::invalid, "constant_operand is ", *task.constant, ", which the problem writes");
    }
    return task;
}

backend::MemoryPool::Sizes sizes_for(const Device& device, bool guards) {
    using enum backend::MemoryPool::Sizes;
    return guards || verify::reports_overruns(device) ? exact : rounded;
}

/// Plans with the same recipe derive the same bytes from the same operand.
std::string recipe_of(const backend::Plan& plan) {
    std::string steps;
    for (const backend::Step& step : plan.steps) {
        if (derives(step)) steps += concat(name_of(step), ' ', describe(step), '\n');
    }
    if (!plan.lists.empty()) steps += join(plan.lists.at(plan.derived.from), ",");
    return backend::digest_of(steps);
}

/// A driver that works on a copy of borrowed memory aligns the copy, so the offset counts by itself too.
std::size_t alignment_of(const backend::Range& range) {
    return std::size_t{1} << std::countr_zero(range.offset | range.start() | solvers::full_alignment);
}

}  // namespace

Engine::Engine(std::unique_ptr<backend::Handle> handle, const std::vector<solvers::SolverPointer>& solvers,
               const Settings& settings)
    : handle_(std::move(handle)),
      guards_(settings.guards),
      pool_(*handle_, sizes_for(handle_->info(), guards_)),
      records_(std::make_shared<store::Records>(settings.store, handle_->info(), edition())),
      programs_(std::make_shared<backend::Programs>(*handle_, log_, records_)),
      selector_(solvers, handle_->info(), settings.disabled, &programs_->misfits()),
      tunings_(records_),
      prover_(*handle_, selector_, programs_, records_, log_, settings),
      executor_(*handle_, log_, programs_) {
    if (!settings.profile.empty()) timeline_ = &add_to_profile(*handle_, settings.profile);
    if (const std::vector<std::string> names = selector_.unknown_disabled(); !names.empty())
        log_.write(LogLevel::warning, "LOCKSTEP_DISABLE names no solver or family with ", join(names, ", "));
}

Buffer Engine::allocate(std::size_t bytes, Access access) {
    return guards_ ? allocate_between_bands(pool_, bytes, access)
                   : BufferAccess::whole(pool_.allocate(bytes, access), bytes);
}

void Engine::release_cached_memory() {
    workspace_ = {};
    pool_.release_cached();
}

const Request& Engine::request_for(const Problem& problem, const Options& options,
                                   std::span<const backend::Range> operands) {
    auto& [task, constraints] = request_;
    task.problem = problem;
    ops::take_scalars(task.problem, scalars_);
    task.alignment.clear();
    for (std::size_t i = 0; i < operands.size(); ++i) task.set_alignment(i, alignment_of(operands[i]));
    task.constant = options.constant_operand;
    task.brings_lists = false;
    constraints.solver = options.solver;
    constraints.config = options.config;
    constraints.workspace_limit =
        std::min(options.workspace ? options.workspace->size() : SIZE_MAX, options.workspace_limit.value_or(SIZE_MAX));
    return request_;
}

Ready* Engine::remembered(const Request& request) {
    // Or `explain` would name one solver, and a call run another.
    if (const std::size_t present = revision(); std::exchange(revision_, present) != present) plans_.clear();
    return plans_.find(request);
}

Ready Engine::make_ready(const Request& request) {
    const solvers::Task task = validated(request.task);
    return backend::retry_with_empty_caches([&] {
        Choice choice = prover_.settle(task, request.constraints, tunings_.of(task));
        Aliasing aliasing(ops::operands(task.problem), choice.plan);
        std::string recipe = choice.plan.derived.bytes > 0 ? recipe_of(choice.plan) : "";
        return Ready{choice.solver,     choice.config, std::move(aliasing), executor_.prepare(std::move(choice.plan)),
                     std::move(recipe), choice.expiry};
    });
}

Ready& Engine::ready_for(const Request& request) {
    if (Ready* ready = remembered(request)) return *ready;
    Ready ready = make_ready(request);
    static_cast<void>(remembered(request));  // A solver may have been set aside.
    return plans_.keep(request, std::move(ready));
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
    const std::size_t needed = ready.plan().workspace;
    if (needed == 0) return {};
    if (options.workspace) {
        const backend::Range supplied = BufferAccess::range_of(*options.workspace);
        ready.aliasing.check_workspace(supplied, operands);
        return supplied;
    }
    if (workspace_.size() < needed) {
        // Outgrown workspaces are the largest blocks of all, and nothing asks for their sizes again.
        const bool is_large = workspace_.size() > large_workspace;
        workspace_ = {};
        if (is_large) pool_.evict_cached();
        workspace_ =
            allocate_for(needed, concat("the workspace of ", ready.solver, ", which workspace_limit can lower"));
    }
    return BufferAccess::range_of(workspace_.slice(0, needed));
}

void Engine::run_guarded(Ready& ready, const Problem& problem, const backend::Bindings& bindings, bool is_forced) {
    const backend::Plan& plan = ready.plan();
    const std::string found =
        fault_of_call(*handle_, problem, ready.solver, plan, bindings, [&](const backend::Bindings& given) {
            executor_.run(ready.prepared, given);
            executor_.report_index_fault();
        });
    if (found.empty()) return;

    std::set<std::string> kernels;
    for (const backend::Step& step : plan.steps) kernels.insert(name_of(step));
    const Fault fault = Fault::of(Fault::Kind::wrong, problem, {ready.solver, ready.config, {}}, handle_->info(),
                                  "under guard, " + found);
    if (!is_forced) prover_.set_aside(fault);
    fail(ErrorKind::device_error, "solver ", ready.solver, " (", join(kernels, ", "), ") is wrong: ", fault.text());
}

Buffer Engine::allocate_derived(const Ready& ready) {
    return allocate_for(ready.plan().derived.bytes, concat("the constant operand, as ", ready.solver, " keeps it"));
}

void Engine::log_call(const Ready& ready, const Problem& problem) const {
    if (!log_.enabled(LogLevel::info) && timeline_ == nullptr) return;
    std::string command = ops::command(ops::validate(problem));
    log_.write(LogLevel::info, "solver ", ready.solver, ": ", command);
    if (timeline_ != nullptr) timeline_->begin_call(std::move(command));
}

// Asked whether or not the solver makes use of it, so that a program that runs on one device runs on all.
void Engine::check_constant(const Ready& ready, std::span<const backend::Range> operands, const Options& options) {
    if (!options.constant_operand) return;
    const backend::Memory* memory = operands[*options.constant_operand].memory;
    if (memory == nullptr || memory->is_tracked()) return;
    fail(ErrorKind::invalid, ready.aliasing.names()[*options.constant_operand],
         " is not known to be constant: its buffer must be from Handle::allocate, ",
         "and its memory must not have been handed out");
}

DerivedPlace Engine::derived_place(const Ready& ready, std::span<const backend::Range> operands) const {
    const backend::Derived& derived = ready.plan().derived;
    const backend::Range source = derived.bytes > 0 ? operands[derived.from] : backend::Range{};
    if (source.memory == nullptr || !source.memory->belongs_to(*handle_)) return {};
    return {source.memory, ready.recipe + std::to_string(source.offset)};
}

void Engine::run(const Problem& problem, std::span<const backend::Range> operands, const Options& options) {
    Ready& ready = ready_for(request_for(problem, options, operands));
    ready.aliasing.check(operands);
    log_call(ready, problem);
    check_constant(ready, operands, options);

    backend::Bindings bindings{operands, workspace_for(ready, options, operands), scalars_};
    bindings.names = ready.aliasing.names();
    const auto execute = [&] {
        guards_ ? run_guarded(ready, ops::validate(problem), bindings, !options.solver.empty())
                : executor_.run(ready.prepared, bindings);
    };

    DerivedPlace place = derived_place(ready, operands);
    if (place.memory == nullptr) return execute();
    // It is kept only after a call that has filled it.
    std::map<std::string, Buffer>& kept = place.memory->derived();
    const auto found = kept.find(place.key);
    bindings.is_derived = found != kept.end();
    Buffer buffer = bindings.is_derived ? found->second : allocate_derived(ready);
    bindings.derived = BufferAccess::range_of(buffer);
    execute();
    kept.try_emplace(std::move(place.key), std::move(buffer));
}

void Engine::run_at_addresses(const Problem& problem, const backend::Memory& everywhere,
                              std::span<const backend::Range> lists, const Options& options) {
    static_cast<void>(request_for(problem, options));
    const auto& gemm = std::get<Gemm>(problem);
    const DataType output = gemm.output_type.value_or(gemm.type == DataType::i8 ? DataType::i32 : gemm.type);
    for (std::size_t i = 0; i < lists.size(); ++i) request_.task.set_alignment(i, size_of(i < 2 ? gemm.type : output));
    request_.task.brings_lists = true;
    Ready& ready = ready_for(request_);
    log_call(ready, problem);
    const std::vector<backend::Range> operands(lists.size(), {&everywhere, 0, everywhere.size()});
    executor_.run(
        ready.prepared,
        {.operands = operands, .workspace = workspace_for(ready, options, {}), .scalars = scalars_, .lists = lists});
}

void Engine::launch(backend::Kernel& kernel, const backend::Launch& launch, std::span<const backend::Range> buffers) {
    if (timeline_ != nullptr) timeline_->begin_call({});
    if (!guards_) return executor_.run(kernel, launch, {buffers});
    const std::string found =
        fault_of_launch(*handle_, launch, buffers, [&] { executor_.run(kernel, launch, {buffers}); });
    if (!found.empty()) fail(ErrorKind::device_error, "kernel '", launch.entry, "' is wrong: under guard, ", found);
}

void Engine::prepare(const Problem& problem, const Options& options, std::span<const backend::Range> operands) {
    ready_for(request_for(problem, options, operands));
}

void Engine::prepare_together(std::span<const Upcoming> calls) {
    std::vector<std::pair<solvers::Task, Choice>> unknown;
    std::set<std::string> keys;
    for (const auto& [problem, options, operands] : calls) {
        const Request& request = request_for(problem, options, operands);
        if (remembered(request) != nullptr || !keys.insert(ops::key(problem)).second) continue;
        const solvers::Task task = validated(request.task);
        unknown.emplace_back(task, selector_.choose(task, request.constraints,
                                                    prover_.foresee(task, request.constraints, tunings_.of(task))));
    }
    prover_.compile_ahead(unknown);
    for (const auto& [problem, options, operands] : calls) prepare(problem, options, operands);
}

Choice Engine::foresee(const Problem& problem, const Options& options) {
    const auto& [given, constraints] = request_for(problem, options);
    const solvers::Task task = validated(given);
    return selector_.choose(task, constraints, prover_.foresee(task, constraints, tunings_.of(task)));
}

std::vector<Timing> Engine::tune(const Problem& problem, const Options& options, std::optional<double> seconds) {
    if (seconds && !(*seconds >= 0)) fail(ErrorKind::invalid, "the time for a search is ", *seconds, " s");
    const auto& [task, constraints] = request_for(problem, options);
    return Tuner{*handle_, programs_, selector_, prover_, tunings_}.tune(validated(task), constraints, seconds);
}

std::size_t Engine::workspace_size(const Problem& problem, const Options& options) {
    const Ready* ready = remembered(request_for(problem, options));
    return ready != nullptr ? ready->plan().workspace : foresee(problem, options).plan.workspace;
}

Numerics Engine::numerics(const Problem& problem, std::span<const backend::Range> operands, const Options& options) {
    return ready_for(request_for(problem, options, operands)).plan().numerics;
}

Explanation Engine::explain(const Problem& problem, const Options& options) {
    const auto& [given, constraints] = request_for(problem, options);
    const solvers::Task task = validated(given);
    return selector_.explain(task, constraints, prover_.foresee(task, constraints, tunings_.of(task)));
}

}  // namespace lockstep::runtime
