#include "runtime/helper/helper.hpp"

#include <map>

#include "backend/os/parallel.hpp"
#include "runtime/helper/remote.hpp"

namespace lockstep::helper {

std::shared_ptr<Helper> Helper::of(const backend::DeviceInfo& device, const Settings& settings) {
    // Never destroyed, since a static Handle may be opened while the process exits.
    static auto& helpers = *new std::map<std::pair<std::string, Settings>, std::weak_ptr<Helper>>;
    static std::mutex of_helpers;
    const std::lock_guard lock(of_helpers);
    std::erase_if(helpers, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Helper>& shared = helpers[{device.id, settings}];
    std::shared_ptr<Helper> helper = shared.lock();
    if (!helper) shared = helper = std::make_shared<Helper>(settings);
    return helper;
}

std::unique_ptr<backend::Handle> Helper::open(const backend::Handle& home, const backend::Log& log) {
    constexpr std::chrono::minutes rest_after_failure{1};  // Or each layer of a network would start a driver in vain.
    if (connection_) {
        try {
            return open_remote(connection_, home);
        } catch (const Error&) {
            discard();  // It has left, having been idle.
        }
    }
    if (settings_.program.empty() || std::chrono::steady_clock::now() < next_start_) return nullptr;
    try {
        connection_ = std::make_shared<Connection>(settings_);
        return open_remote(connection_, home);
    } catch (const Error& error) {
        discard();
        const auto* ended = dynamic_cast<const os::ProcessEnded*>(&error);
        if (ended != nullptr && ended->ending().cause == os::Ending::Cause::outside) throw;
        next_start_ = std::chrono::steady_clock::now() + rest_after_failure;
        log.write(std::exchange(has_warned_, true) ? backend::LogLevel::debug : backend::LogLevel::warning,
                  "kernels are compiled and checked in this process, since lockstep-helper cannot use ", home.info().id,
                  ": ", error.what());
        return nullptr;
    }
}

void Helper::build_ahead(const std::vector<backend::Program>& programs) {
    // A few for each core at a time, since each request has the same timeout.
    for (auto first = programs.begin(); first != programs.end();) {
        const auto last = first + std::min<std::ptrdiff_t>(programs.end() - first, 4 * os::core_count());
        connection_->ask(Request::build_ahead,
                         backend::archive::words_of(std::vector(std::exchange(first, last), last)));
    }
}

std::jthread Helper::fill_driver_cache(const backend::Handle& home,
                                       const std::vector<backend::Program>& programs) const {
    constexpr std::size_t most_processes = 4;
    const std::size_t cores = std::max(home.info().compute_units, 1);
    const std::size_t count = std::min({programs.size(), cores - 1, most_processes});
    const auto work = [this, &home, &programs, count](const std::stop_token& stop, std::size_t first) {
        try {
            const auto remote = open_remote(std::make_shared<Connection>(settings_, stop), home);
            // From the last, since the session starts with the first.
            for (std::size_t i = first; i < programs.size(); i += count)
                static_cast<void>(remote->build(programs[programs.size() - 1 - i])->saved());
        } catch (const std::exception&) {
            return;  // The session will find out why.
        }
    };
    return std::jthread([work, count](const std::stop_token& stop) {
        os::parallel_for(static_cast<std::int64_t>(count), [&](std::int64_t first) { work(stop, first); });
    });
}

}  // namespace lockstep::helper
