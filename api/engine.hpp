#pragma once

#include <algorithm>
#include <list>
#include <memory>
#include <span>
#include <unordered_map>

#include "api/aliasing.hpp"
#include "api/selector.hpp"
#include "backend/executor.hpp"

namespace lockstep::api {

/// Runs problems on one device: chooses, prepares and remembers a Plan for each, so that a repeated call is a look-up,
/// the buffer checks and the launches. Not thread-safe.
class Engine {
public:
    /// `programs` are those of a sibling, if it is to share them.
    Engine(std::unique_ptr<backend::Handle> handle, const std::vector<solvers::SolverPointer>& solvers,
           const Settings& settings = Settings::from_environment(),
           std::shared_ptr<backend::Programs> programs = nullptr);

    [[nodiscard]] backend::Handle& handle() const { return *handle_; }
    [[nodiscard]] backend::Executor& executor() { return executor_; }

    [[nodiscard]] Buffer allocate(std::size_t bytes, Access access);
    void run(Problem problem, std::span<const backend::Range> operands, const Options& options);
    void launch(backend::Kernel& kernel, const backend::Launch& launch, std::span<const backend::Range> buffers);
    void prepare(Problem problem, const Options& options);
    [[nodiscard]] std::vector<Timing> tune(Problem problem, const Options& options, std::optional<double> seconds);
    [[nodiscard]] std::size_t workspace_size(Problem problem, const Options& options);
    [[nodiscard]] Explanation explain(Problem problem, const Options& options);
    [[nodiscard]] Numerics numerics(Problem problem, std::span<const backend::Range> operands, const Options& options);

private:
    struct Request {
        solvers::Task task;  // As given, and not yet validated.
        Constraints constraints;

        bool operator==(const Request&) const = default;
    };
    struct RequestHash {
        std::size_t operator()(const Request& request) const;
    };
    struct Ready {
        std::string solver;
        solvers::Config config;
        backend::PreparedPlan plan;
        std::vector<Footprint> footprints;  // Of the operands; empty for one that is not touched.
        std::size_t written = 0;
        std::string recipe{};  // Of what the plan derives.
        Footprint workspace{};
        std::vector<std::string_view> names{};  // Of the operands.
        std::optional<std::chrono::steady_clock::time_point> expiry{};
        std::list<const Request*>::iterator place_by_use{};

        [[nodiscard]] std::size_t steps() const { return std::max<std::size_t>(plan.plan().steps.size(), 1); }
    };
    using Readies = std::unordered_map<Request, Ready, RequestHash>;

    void forget_outdated_choices();
    void forget(Readies::iterator entry);
    Ready& remember(Request&& request, Ready&& ready);
    Ready& ready_for(Request&& request);
    backend::Range workspace_for(const Ready& ready, const Options& options, std::span<const backend::Range> operands);
    Buffer allocate_for(std::size_t bytes, std::string_view purpose);
    void run_guarded(Ready& ready, const Problem& problem, const backend::Bindings& bindings, bool is_forced);

    std::unique_ptr<backend::Handle> handle_;
    backend::Log log_;
    bool guards_;
    Selector selector_;
    backend::Executor executor_;
    Readies ready_;
    std::list<const Request*> by_use_;  // The keys of ready_, the latest last.
    std::size_t ready_steps_ = 0;
    std::size_t revision_ = 0;  // The selector's, when ready_ was last compared with it.
    Buffer workspace_;
};

}  // namespace lockstep::api
