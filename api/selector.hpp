#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "api/chooser.hpp"
#include "api/prover.hpp"
#include "api/settings.hpp"

namespace lockstep::api {

/// Which solver runs a task on one device, given all that is stored about it and all that checks find. Not thread-safe.
class Selector {
public:
    /// `programs` are those of a sibling, if it is to share them.
    Selector(backend::Handle& handle, const std::vector<solvers::SolverPointer>& solvers, const Settings& settings,
             backend::Log log, std::shared_ptr<backend::Programs> programs);

    /// A choice whose kernels have passed their check and are stored. Those that fail on the way are set aside.
    [[nodiscard]] Choice settle(const solvers::Task& task, const Constraints& constraints);
    // What `settle` would give if nothing failed. They touch no device.
    [[nodiscard]] Choice foresee(const solvers::Task& task, const Constraints& constraints);
    [[nodiscard]] Explanation explain(const solvers::Task& task, const Constraints& constraints);

    [[nodiscard]] Knowledge knowledge_of(const solvers::Task& task);
    void store_tunings(const solvers::Task& task, const std::vector<store::Tuning>& measured,
                       const std::vector<store::Tuning>& kept);
    /// Changes whenever an earlier choice may no longer be the one.
    [[nodiscard]] std::size_t revision() { return tunings_stored_ + prover_.set_asides().size(); }

    [[nodiscard]] const backend::DeviceInfo& device() const { return device_; }
    [[nodiscard]] const Chooser& chooser() const { return chooser_; }
    [[nodiscard]] Prover& prover() { return prover_; }
    [[nodiscard]] const std::shared_ptr<backend::Programs>& programs() const { return programs_; }

private:
    [[nodiscard]] Choice foresee(const solvers::Task& task, const Constraints& constraints, Knowledge& knowledge);
    [[nodiscard]] Choice settle_unchecked(const solvers::Task& task, const Constraints& constraints);
    void warn_of_set_aside(const solvers::Task& task, const Constraints& constraints, const Choice& choice);

    const backend::DeviceInfo& device_;
    backend::Log log_;
    std::shared_ptr<store::Records> records_;
    bool owns_programs_;  // What a sibling builds is still on trial, and is not stored.
    std::shared_ptr<backend::Programs> programs_;
    Chooser chooser_;
    Prover prover_;
    std::optional<std::set<std::string>> tuned_problems_;  // Read once, so that a new shape does not open the store.
    std::map<std::string, std::vector<store::Tuning>> tunings_;  // By problem, so that its choice holds still.
    std::size_t tunings_stored_ = 0;
};

}  // namespace lockstep::api
