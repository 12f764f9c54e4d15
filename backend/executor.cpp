#include "backend/executor.hpp"

#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "backend/checks.hpp"

namespace lockstep::backend {
namespace {

/// The caller's name for the role's buffer if there is one, and else the argument.
Site site_of(Role role, const Bindings& bindings, const Site& argument) {
    if (bindings.names.empty() || role < workspace_role || std::cmp_greater_equal(role, bindings.names.size())) {
        return argument;
    }
    return {.kernel = {}, .name = role == workspace_role ? std::string_view("the workspace") : bindings.names[role]};
}

std::size_t alignment_of(const BufferUse& use) {
    return use.role == workspace_role ? workspace_alignment : size_of(use.element);
}

/// Of what a user's pointer points to. Where neither side names a type, it is taken to be a word's.
std::size_t alignment_of(const Parameter& declared, const BufferUse& given) {
    if (declared.type) return size_of(*declared.type) * std::bit_ceil(static_cast<std::size_t>(declared.lanes));
    return given.is_typed ? size_of(given.element) : 4;
}

bool passes_offset(const Launch& launch, Role role) {
    return std::ranges::any_of(launch.arguments, [&](const Argument& argument) {
        const auto* offset = std::get_if<BufferOffset>(&argument.value);
        return offset != nullptr && offset->role == role;
    });
}

/// With a workspace, which may be a part of the caller's buffer.
std::vector<Role> written_roles(const Plan& plan) {
    std::set<Role> roles;
    for (const Step& step : plan.steps) {
        const auto* gemm = std::get_if<LibraryGemm>(&step);
        if (gemm != nullptr) roles.insert(gemm->matrices[2].buffer.role);
        for (const Argument& argument :
             gemm != nullptr ? std::span<const Argument>() : std::get<Launch>(step).arguments) {
            const auto* use = std::get_if<BufferUse>(&argument.value);
            if (use != nullptr && use->access == Access::write) roles.insert(use->role);
        }
    }
    return {roles.lower_bound(workspace_role), roles.end()};
}

const Number& scalar_at(std::size_t index, const Bindings& bindings) {
    if (index < bindings.scalars.size()) return bindings.scalars[index];
    fail(ErrorKind::abi_mismatch, "the plan uses scalar ", index, " of a call with ", bindings.scalars.size());
}

}  // namespace

Executor::Executor(Handle& handle, Log log) : Executor(handle, log, std::make_shared<Programs>(handle, log)) {}

Executor::Executor(Handle& handle, Log log, std::shared_ptr<Programs> programs)
    : handle_(handle), log_(log), programs_(std::move(programs)) {}

const Range& Executor::range_of(Role role, const Bindings& bindings) const {
    if (role == workspace_role) return bindings.workspace;
    if (role == derived_role) return bindings.derived;
    if (role == index_fault_role) return index_faults_.record();
    if (role == counters_role) return counters_;
    if (const Role listed = list_role(0) - role; listed >= 0 && listed < std::ssize(bindings.lists))
        return bindings.lists[listed];
    if (std::cmp_greater_equal(role, bindings.operands.size()) || role < 0) {
        fail(ErrorKind::abi_mismatch, "the plan uses operand ", role, " of a call with ", bindings.operands.size());
    }
    return bindings.operands[static_cast<std::size_t>(role)];
}

Bindings Executor::with_lists(PreparedPlan& prepared, Bindings bindings) {
    const Plan& plan = prepared.plan_;
    if (!bindings.lists.empty()) {
        if (plan.lists.empty() && !plan.steps.empty())
            fail(ErrorKind::abi_mismatch, "the call has lists of batches, and the plan reads none");
        return bindings;
    }
    if (!plan.lists.empty() && !prepared.list_memory_) {
        std::vector<std::uint64_t> all;
        for (const std::vector<std::uint64_t>& list : plan.lists) all.insert(all.end(), list.begin(), list.end());
        prepared.list_memory_ = handle_.allocate_filled(all.data(), std::span(all).size_bytes());
        for (std::size_t start = 0; const std::span list : plan.lists) {
            prepared.lists_.push_back({prepared.list_memory_.get(), start, list.size_bytes()});
            start += list.size_bytes();
        }
    }
    bindings.lists = prepared.lists_;
    return bindings;
}

std::unique_ptr<Kernel> Executor::kernel_for(const Program& program, const std::string& entry) {
    return programs_->module_for(program, entry).kernel(entry, handle_);
}

std::vector<Executor::PerCall> Executor::prepare_launch(Kernel& kernel, const Launch& launch) const {
    check_launch(launch, kernel.signature(), handle_.info());
    std::vector<PerCall> per_call;
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        const auto& value = launch.arguments[i].value;
        if (const auto* scalar = std::get_if<Scalar>(&value)) {
            kernel.set_scalar(i, *scalar);
        } else if (const auto* local = std::get_if<LocalMemory>(&value)) {
            kernel.set_local(i, local->bytes);
        } else {
            const auto* use = std::get_if<BufferUse>(&value);
            per_call.push_back({i, use != nullptr && !passes_offset(launch, use->role)});
        }
    }
    return per_call;
}

void Executor::make_counters() {
    static constexpr std::array<std::uint32_t, counter_count> zeros{};
    std::shared_ptr<Memory> memory = handle_.allocate(sizeof zeros);
    handle_.write_async({memory.get(), 0, sizeof zeros}, zeros.data(), sizeof zeros);
    counter_memory_ = std::move(memory);
    counters_ = {counter_memory_.get(), 0, sizeof zeros};
}

PreparedPlan Executor::prepare(Plan plan) {
    PreparedPlan prepared;
    for (Step& step : plan.steps) {
        PreparedPlan::PreparedStep& ready = prepared.steps_.emplace_back();
        if (auto* launch = std::get_if<Launch>(&step)) {
            ready.kernel = kernel_for(launch->program, launch->entry);
            ready.per_call = prepare_launch(*ready.kernel, *launch);
            ready.derives = derives(step);
            std::string().swap(launch->program.source);  // It is most of a plan's memory.
        }
    }
    prepared.written_ = written_roles(plan);
    prepared.checks_indices_ = touches(plan, index_fault_role);
    if (prepared.checks_indices_) index_faults_.reserve();
    if (!counter_memory_ && touches(plan, counters_role)) make_counters();
    prepared.plan_ = std::move(plan);
    return prepared;
}

void Executor::check(const Launch& launch, std::span<const PerCall> per_call, const Bindings& bindings) const {
    for (const auto [i, carries_offset] : per_call) {
        const Argument& argument = launch.arguments[i];
        if (const auto* use = std::get_if<BufferUse>(&argument.value)) {
            check_buffer(site_of(use->role, bindings, {launch.entry, i, argument.name}), *use,
                         range_of(use->role, bindings), carries_offset ? pointer_alignment : alignment_of(*use),
                         handle_);
        }
    }
}

void Executor::check(const LibraryGemm& gemm, const Bindings& bindings) const {
    for (std::size_t i = 0; i < gemm.matrices.size(); ++i) {
        const BufferUse& use = gemm.matrices[i].buffer;
        check_buffer(site_of(use.role, bindings, {"library_gemm", i, {}}), use, range_of(use.role, bindings),
                     alignment_of(use), handle_);
    }
}

void Executor::bind(Kernel& kernel, const Launch& launch, std::span<const PerCall> per_call,
                    const Bindings& bindings) const {
    for (const auto [i, carries_offset] : per_call) {
        const auto& value = launch.arguments[i].value;
        if (const auto* use = std::get_if<BufferUse>(&value)) {
            const Range& range = range_of(use->role, bindings);
            carries_offset ? kernel.set_slice(i, range, use->access) : kernel.set_memory(i, range.memory, 0);
        } else if (const auto* offset = std::get_if<BufferOffset>(&value)) {
            const std::size_t elements = range_of(offset->role, bindings).offset / size_of(offset->element);
            kernel.set_scalar(i, static_cast<std::int64_t>(elements) + offset->start);
        } else {
            const auto [index, type] = std::get<Coefficient>(value);
            kernel.set_scalar(i, scalar_of(type, scalar_at(index, bindings)));
        }
    }
}

void Executor::enqueue(Kernel& kernel, const Launch& launch, std::span<const PerCall> per_call,
                       const Bindings& bindings) {
    const auto [most_groups, first_group] = launch.job_limit;
    const bool is_split = most_groups > 0 && launch.groups[0] > most_groups;
    GroupCount piece = launch.groups;
    for (std::int64_t first = 0; first < launch.groups[0]; first += piece[0]) {
        if (is_split) {
            piece[0] = std::min(most_groups, launch.groups[0] - first);
            kernel.set_scalar(first_group, static_cast<std::uint32_t>(first));
        }
        // Drivers make one job of all that is flushed together.
        const double share = most_groups > 0 ? static_cast<double>(piece[0]) / static_cast<double>(most_groups) : 0;
        job_fullness_ += share;
        if (job_fullness_ > 1) {
            handle_.flush();
            job_fullness_ = share;
        }
        bind(kernel, launch, per_call, bindings);
        kernel.enqueue(piece, launch.group_size);
    }
}

void Executor::check(const PreparedPlan& prepared, const Bindings& bindings) const {
    const std::vector<Step>& steps = prepared.plan_.steps;
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (const auto* launch = std::get_if<Launch>(&steps[i])) {
            check(*launch, prepared.steps_[i].per_call, bindings);
        } else {
            check(std::get<LibraryGemm>(steps[i]), bindings);
        }
    }
}

void Executor::run(PreparedPlan& prepared, const Bindings& given) {
    const Bindings bindings = with_lists(prepared, given);
    check(prepared, bindings);
    prepared.is_bound_ = false;
    enqueue(prepared, bindings);
}

void Executor::bind(PreparedPlan& prepared, const Bindings& given) {
    prepared.is_bound_ = false;
    const Bindings bindings = with_lists(prepared, given);
    check(prepared, bindings);
    for (std::size_t i = 0; i < prepared.steps_.size(); ++i) {
        const PreparedPlan::PreparedStep& step = prepared.steps_[i];
        if (!step.kernel) continue;
        bind(*step.kernel, std::get<Launch>(prepared.plan_.steps[i]), step.per_call, bindings);
        step.kernel->keep_memory();
    }
    prepared.is_bound_ = true;
}

void Executor::replay(PreparedPlan& prepared, const Bindings& bindings) {
    if (!prepared.is_bound_) fail(ErrorKind::abi_mismatch, "the plan is replayed, and its arguments are not bound");
    enqueue(prepared, bindings);
}

void Executor::enqueue(PreparedPlan& prepared, const Bindings& bindings) {
    const std::vector<Step>& steps = prepared.plan_.steps;
    if (prepared.checks_indices_) index_faults_.note_use();
    for (const Role role : prepared.written_) {
        if (const Memory* memory = range_of(role, bindings).memory) memory->note_write();
    }
    for (std::size_t i = 0; i < steps.size(); ++i) {
        if (bindings.is_derived && prepared.steps_[i].derives) continue;
        if (log_.enabled(LogLevel::trace)) log_.write(LogLevel::trace, name_of(steps[i]), ": ", describe(steps[i]));
        if (const auto* launch = std::get_if<Launch>(&steps[i])) {
            const std::span<const PerCall> per_call = prepared.steps_[i].per_call;
            enqueue(*prepared.steps_[i].kernel, *launch, prepared.is_bound_ ? per_call.first(0) : per_call, bindings);
        } else {
            const auto& gemm = std::get<LibraryGemm>(steps[i]);
            const auto range = [&](std::size_t which) { return range_of(gemm.matrices[which].buffer.role, bindings); };
            const auto scalar = [&](std::size_t index) { return real_of(scalar_at(index, bindings)); };
            handle_.enqueue(gemm, {range(0), range(1), range(2)}, scalar(0), gemm.adds ? 1 : scalar(1));
        }
    }
}

void Executor::run(Kernel& kernel, const Launch& launch, const Bindings& bindings) {
    const std::vector<PerCall> per_call = prepare_launch(kernel, launch);
    for (const PerCall& slot : per_call) {
        const auto* use = std::get_if<BufferUse>(&launch.arguments[slot.index].value);
        if (use == nullptr) continue;
        const Site site{launch.entry, slot.index, {}};
        const Range& range = range_of(use->role, bindings);
        check_buffer(site, *use, range, alignment_of(kernel.signature().parameters[slot.index], *use), handle_);
        if (range.memory == nullptr) mismatch(site, "a buffer", "none");
        range.memory->note_write();  // A kernel that is not ours may cast its constness away.
    }
    if (log_.enabled(LogLevel::trace)) log_.write(LogLevel::trace, launch.entry, ": ", describe(launch));
    enqueue(kernel, launch, per_call, bindings);
}

}  // namespace lockstep::backend
