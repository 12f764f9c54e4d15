#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::backend {

/// In microseconds.
struct TimeSpan {
    double start = 0, duration = 0;
};

/// What a driver knows of the time of one launch. Neither function waits or throws.
class LaunchTimer {
public:
    virtual ~LaunchTimer() = default;
    [[nodiscard]] virtual bool has_ended() const = 0;
    /// Its start counts from that of `earlier`, a timer of the same handle. Empty if the launch has failed.
    [[nodiscard]] virtual std::optional<TimeSpan> span_since(const LaunchTimer& earlier) const = 0;
};

/// The device time of one handle's launches. Thread-safe.
class Timeline {
public:
    using Clock = std::chrono::steady_clock;
    /// Later ones count only in the totals.
    static constexpr std::size_t most_launches = 1'000'000;

    struct Total {
        std::size_t launches = 0;
        double microseconds = 0;
    };
    struct Launch {
        std::string_view kernel, call;
        TimeSpan span;
    };
    struct Contents {
        std::map<std::string_view, Total> totals;  ///< By kernel.
        std::vector<Launch> launches;
        std::size_t untimed = 0;  ///< Launches that have failed, or have not ended.
    };

    /// The first launch is taken to start when it is added, and starts are counted from `origin`.
    explicit Timeline(Clock::time_point origin) : origin_(origin) {}

    /// The launches from now on belong to the call that this line replays, or to none if it is empty.
    void begin_call(std::string command);
    void add(std::string_view kernel, std::unique_ptr<LaunchTimer> timer);
    /// For when the handle goes: lets go of the driver's objects, but for launches that have not ended.
    void close();
    /// Its names last as long as the timeline.
    [[nodiscard]] Contents contents();

private:
    using Totals = std::map<std::string, Total, std::less<>>;
    struct Pending {
        Totals::iterator kernel;
        std::string_view call;
        std::unique_ptr<LaunchTimer> timer;
    };
    void collect();

    std::mutex mutex_;
    Clock::time_point origin_;
    Totals totals_;
    std::set<std::string> calls_;
    std::string_view call_;
    std::vector<Launch> launches_;
    std::deque<Pending> pending_;
    std::unique_ptr<LaunchTimer> last_;  // Some drivers give only differences, as floats, so each counts from the last.
    double last_start_ = 0;
    std::size_t added_ = 0, timed_ = 0;
};

}  // namespace lockstep::backend
