#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/handle.hpp"
#include "backend/index_faults.hpp"
#include "backend/log.hpp"
#include "backend/plan.hpp"
#include "backend/programs.hpp"

namespace lockstep::backend {

/// What changes from one call of a Plan to the next.
struct Bindings {
    std::span<const Range> operands;  ///< By role.
    Range workspace{};
    std::span<const Number> scalars{};  ///< A LibraryGemm takes the first two for alpha and beta.
    Range derived{};
    bool is_derived = false;  ///< Whether an earlier call has filled `derived`, so that those steps are left out.
    /// What the caller calls the operands. If there are none, messages name the kernel's arguments.
    std::span<const std::string> names{};
    std::span<const Range> lists{};  ///< By operand, if they are to stand in for the plan's own.
};

/// A Plan whose kernels are built, checked and loaded with their constant arguments. It keeps no source.
class PreparedPlan {
public:
    [[nodiscard]] const Plan& plan() const { return plan_; }

private:
    friend class Executor;
    // An argument that depends on the Bindings.
    struct PerCall {
        std::size_t index = 0;
        bool carries_offset = false;  // A pointer with no BufferOffset beside it.
    };
    struct PreparedStep {
        std::unique_ptr<Kernel> kernel;  // Null for a LibraryGemm.
        std::vector<PerCall> per_call;
        bool derives = false;
    };
    Plan plan_;
    std::shared_ptr<Memory> list_memory_;  // Null until a call needs the plan's own lists.
    std::vector<Range> lists_;
    std::vector<PreparedStep> steps_;
    std::vector<Role> written_;
    bool checks_indices_ = false;
    bool is_bound_ = false;
};

/// The one place where kernels are launched. Not thread-safe.
class Executor {
public:
    Executor(Handle& handle, Log log);
    /// `programs` may be those of a sibling.
    Executor(Handle& handle, Log log, std::shared_ptr<Programs> programs);

    /// Builds the programs that it has not seen, and compares every launch with its kernel's Signature.
    [[nodiscard]] PreparedPlan prepare(Plan plan);
    /// Checks the buffers of all steps, and only then enqueues the first.
    void run(PreparedPlan& prepared, const Bindings& given);

    /// Checks the buffers and sets every argument, for `replay`. The buffers must outlive the plan or its next `bind`.
    void bind(PreparedPlan& prepared, const Bindings& given);
    /// Only enqueues. The bindings are those of the last `bind`, but for `is_derived`, with no `run` since.
    void replay(PreparedPlan& prepared, const Bindings& bindings);

    [[nodiscard]] std::unique_ptr<Kernel> kernel_for(const Program& program, const std::string& entry);
    /// Checks and enqueues one launch of such a kernel, for callers whose arguments change each time.
    void run(Kernel& kernel, const Launch& launch, const Bindings& bindings);

    /// For after each wait. See IndexFaults::report.
    void report_index_fault() { index_faults_.report(); }
    [[nodiscard]] IndexFaults& index_faults() { return index_faults_; }

private:
    using PerCall = PreparedPlan::PerCall;

    [[nodiscard]] const Range& range_of(Role role, const Bindings& bindings) const;
    [[nodiscard]] Bindings with_lists(PreparedPlan& prepared, Bindings bindings);
    void make_counters();
    void check(const PreparedPlan& prepared, const Bindings& bindings) const;
    std::vector<PerCall> prepare_launch(Kernel& kernel, const Launch& launch) const;
    void check(const Launch& launch, std::span<const PerCall> per_call, const Bindings& bindings) const;
    void check(const LibraryGemm& gemm, const Bindings& bindings) const;
    void enqueue(PreparedPlan& prepared, const Bindings& bindings);
    void enqueue(Kernel& kernel, const Launch& launch, std::span<const PerCall> per_call, const Bindings& bindings);
    void bind(Kernel& kernel, const Launch& launch, std::span<const PerCall> per_call, const Bindings& bindings) const;

    Handle& handle_;
    Log log_;
    std::shared_ptr<Programs> programs_;
    IndexFaults index_faults_{handle_};
    std::shared_ptr<Memory> counter_memory_;
    Range counters_{};
    double job_fullness_ = 0;  // The launches since the last flush, as shares of their JobLimits.
};

}  // namespace lockstep::backend
