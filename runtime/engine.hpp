#pragma once

#include <memory>
#include <span>

#include "backend/memory_pool.hpp"
#include "runtime/plan_cache.hpp"
#include "runtime/prover.hpp"
#include "runtime/tunings.hpp"

namespace lockstep::runtime {

struct DerivedPlace {
    const backend::Memory* memory = nullptr;
    std::string key{};  ///< In Memory::derived.
};

/// Runs problems on one device: chooses, prepares and remembers a Plan for each, so that a repeated call is a look-up,
/// the buffer checks and the launches. Not thread-safe.
class Engine {
public:
    Engine(std::unique_ptr<backend::Handle> handle, const std::vector<solvers::SolverPointer>& solvers,
           const Settings& settings = Settings::from_environment());

    [[nodiscard]] backend::Handle& handle() const { return *handle_; }
    [[nodiscard]] backend::Executor& executor() { return executor_; }

    [[nodiscard]] Buffer allocate(std::size_t bytes, Access access);
    /// An OutOfMemory names the purpose.
    Buffer allocate_for(std::size_t bytes, std::string_view purpose);
    [[nodiscard]] MemoryUse memory_use() const { return pool_.use(); }
    void release_cached_memory();
    void run(const Problem& problem, std::span<const backend::Range> operands, const Options& options);
    /// `lists` stand in for a GEMM's batch strides, and count from address 0, where `everywhere` starts. So nothing is
    /// known of the operands, and they cannot be checked or guarded.
    void run_at_addresses(const Problem& problem, const backend::Memory& everywhere,
                          std::span<const backend::Range> lists, const Options& options);
    [[nodiscard]] bool guards() const { return guards_; }
    void launch(backend::Kernel& kernel, const backend::Launch& launch, std::span<const backend::Range> buffers);
    /// Of the operands it notes only the alignment.
    void prepare(const Problem& problem, const Options& options, std::span<const backend::Range> operands = {});
    struct Upcoming {
        const Problem& problem;
        const Options& options;
        std::vector<backend::Range> operands;
    };
    /// The same for many calls, whose kernels compile at once.
    void prepare_together(std::span<const Upcoming> calls);
    /// What a call would come to, as far as that is known without compiling.
    [[nodiscard]] Choice foresee(const Problem& problem, const Options& options);
    [[nodiscard]] std::vector<Timing> tune(const Problem& problem, const Options& options,
                                           std::optional<double> seconds);
    [[nodiscard]] std::size_t workspace_size(const Problem& problem, const Options& options);
    [[nodiscard]] Explanation explain(const Problem& problem, const Options& options);
    [[nodiscard]] Numerics numerics(const Problem& problem, std::span<const backend::Range> operands,
                                    const Options& options);

private:
    friend class Recording;  // It makes the steps of `run` at different times.

    /// Fills request_ and scalars_. An operand that is not given is aligned as whole buffers are.
    const Request& request_for(const Problem& problem, const Options& options,
                               std::span<const backend::Range> operands = {});
    /// It changes whenever a request may come to another plan.
    [[nodiscard]] std::size_t revision() { return tunings_.revision() + prover_.set_asides().size(); }
    [[nodiscard]] Ready make_ready(const Request& request);
    Ready* remembered(const Request& request);
    Ready& ready_for(const Request& request);
    backend::Range workspace_for(const Ready& ready, const Options& options, std::span<const backend::Range> operands);
    Buffer allocate_derived(const Ready& ready);
    void log_call(const Ready& ready, const Problem& problem) const;
    static void check_constant(const Ready& ready, std::span<const backend::Range> operands, const Options& options);
    /// Where the plan's Derived is kept from call to call. It has no memory if there is nothing to keep.
    [[nodiscard]] DerivedPlace derived_place(const Ready& ready, std::span<const backend::Range> operands) const;
    void run_guarded(Ready& ready, const Problem& problem, const backend::Bindings& bindings, bool is_forced);

    std::unique_ptr<backend::Handle> handle_;
    backend::Log log_ = backend::Log::from_environment();
    backend::Timeline* timeline_ = nullptr;
    bool guards_;
    backend::MemoryPool pool_;
    std::shared_ptr<store::Records> records_;
    std::shared_ptr<backend::Programs> programs_;
    Selector selector_;
    Tunings tunings_;
    Prover prover_;
    backend::Executor executor_;
    PlanCache plans_;
    std::size_t revision_ = 0;  // Of the tunings and the set-asides, when plans_ was last compared with them.
    Buffer workspace_;
    // Of the present call. They are kept, so that a repeated call allocates nothing.
    Request request_;
    ops::Scalars scalars_;
};

}  // namespace lockstep::runtime
