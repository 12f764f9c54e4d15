#include "backend/timeline.hpp"

namespace lockstep::backend {

void Timeline::begin_call(std::string command) {
    const std::lock_guard lock(mutex_);
    call_ = {};
    if (launches_.size() < most_launches) call_ = *calls_.emplace(std::move(command)).first;
}

void Timeline::add(std::string_view kernel, std::unique_ptr<LaunchTimer> timer) {
    constexpr std::size_t launches_between_collections = 64;
    const std::lock_guard lock(mutex_);
    if (added_ == 0) last_start_ = std::chrono::duration<double, std::micro>(Clock::now() - origin_).count();
    pending_.push_back({totals_.try_emplace(std::string(kernel)).first, call_, std::move(timer)});
    if (++added_ % launches_between_collections == 0) collect();
}

void Timeline::collect() {
    for (; !pending_.empty() && pending_.front().timer->has_ended(); pending_.pop_front()) {
        auto& [kernel, call, timer] = pending_.front();
        const std::optional<TimeSpan> span = timer->span_since(last_ ? *last_ : *timer);
        if (!span) continue;
        last_ = std::move(timer);
        last_start_ += span->start;
        ++timed_;
        ++kernel->second.launches;
        kernel->second.microseconds += span->duration;
        if (launches_.size() < most_launches) launches_.push_back({kernel->first, call, {last_start_, span->duration}});
    }
}

void Timeline::close() {
    const std::lock_guard lock(mutex_);
    collect();
    if (pending_.empty()) last_.reset();
}

Timeline::Contents Timeline::contents() {
    const std::lock_guard lock(mutex_);
    collect();
    return {{totals_.begin(), totals_.end()}, launches_, added_ - timed_};
}

}  // namespace lockstep::backend
