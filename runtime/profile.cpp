#include "runtime/profile.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "backend/log.hpp"
#include "backend/os/fork.hpp"
#include "backend/printable.hpp"
#include "backend/timeline.hpp"

namespace lockstep::runtime {
namespace {

using backend::Timeline;

/// One handle's launches.
struct Track {
    std::string id, name;  // Of its device.
    Timeline::Contents contents;
};

std::string table_of(const std::vector<Track>& tracks, const std::string& device) {
    std::map<std::string_view, Timeline::Total> totals;
    std::string name;
    std::size_t untimed = 0;
    Timeline::Total all;
    for (const Track& track : tracks) {
        if (track.id != device) continue;
        name = track.name;
        untimed += track.contents.untimed;
        for (const auto& [kernel, total] : track.contents.totals) {
            for (Timeline::Total* sum : {&totals[kernel], &all}) {
                sum->launches += total.launches;
                sum->microseconds += total.microseconds;
            }
        }
    }
    std::vector<std::pair<std::string_view, Timeline::Total>> rows(totals.begin(), totals.end());
    std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second.microseconds; });
    rows.emplace_back("(all)", all);

    std::ostringstream text;
    text.imbue(std::locale::classic());
    text << std::fixed << "lockstep: profile of " << device << ", " << name << '\n'
         << "    total ms   share    launches     mean us  kernel\n";
    for (const auto& [kernel, total] : rows) {
        const auto& [launches, microseconds] = total;
        if (launches == 0) continue;
        text << std::setprecision(3) << std::setw(12) << microseconds / 1e3 << std::setprecision(1) << std::setw(7)
             << (all.microseconds > 0 ? 100 * microseconds / all.microseconds : 0) << '%' << std::setw(12) << launches
             << std::setw(12) << microseconds / static_cast<double>(launches) << "  " << printable(kernel) << '\n';
    }
    if (untimed > 0) text << "Launches that failed or had not ended, and are left out: " << untimed << '\n';
    return text.str();
}

void write_trace(const std::vector<Track>& tracks, std::ostream& out) {
    const char* separator = "";
    // One at a time, since a million would take a gigabyte as one value.
    const auto write = [&](const nlohmann::json& event) {
        out << std::exchange(separator, ",\n") << event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    };
    const int process = os::process_id();
    int thread = 0;
    out << "{\"traceEvents\": [\n";
    for (const auto& [id, name, contents] : tracks) {
        const nlohmann::json label{{"name", concat(id, ", ", name)}};
        write({{"ph", "M"}, {"name", "thread_name"}, {"pid", process}, {"tid", ++thread}, {"args", label}});
        for (const auto& [kernel, call, span] : contents.launches) {
            write({{"ph", "X"},
                   {"cat", "kernel"},
                   {"name", kernel},
                   {"pid", process},
                   {"tid", thread},
                   {"ts", span.start},
                   {"dur", span.duration},
                   {"args", {{"call", call}}}});
        }
    }
    out << "\n]}\n";
}

class ProcessProfile {
public:
    explicit ProcessProfile(const std::string& file) : file_(std::filesystem::absolute(file)) {
        if (std::ofstream(file_, std::ios::app)) return;
        fail(ErrorKind::invalid, "LOCKSTEP_PROFILE is '", file,
             "', which cannot be written: ", std::generic_category().message(errno));
    }

    Timeline& timeline_for(const Device& device) {
        const std::lock_guard lock(mutex_);
        handles_.push_back({device.id, device.name, std::make_unique<Timeline>(origin_)});
        return *handles_.back().timeline;
    }

    void report() {
        const std::lock_guard lock(mutex_);
        std::vector<Track> tracks;
        std::vector<std::string> devices;
        for (const auto& [id, name, timeline] : handles_) {
            Timeline::Contents contents = timeline->contents();
            if (contents.totals.empty()) continue;
            tracks.push_back({id, name, std::move(contents)});
            if (std::ranges::count(devices, id) == 0) devices.push_back(id);
        }
        for (const std::string& device : devices) std::cerr << table_of(tracks, device);
        std::ofstream out(file_);
        write_trace(tracks, out);
        if (!out.flush()) fail(ErrorKind::invalid, "cannot write ", file_.string());
    }

private:
    struct Profiled {
        std::string id, name;
        std::unique_ptr<Timeline> timeline;
    };
    std::filesystem::path file_;
    Timeline::Clock::time_point origin_ = Timeline::Clock::now();
    std::mutex mutex_;
    std::vector<Profiled> handles_;
};

}  // namespace

Timeline& add_to_profile(backend::Handle& handle, const std::string& file) {
    static ProcessProfile& profile = *new ProcessProfile(file);  // Handles may be destroyed during exit.
    // The driver's own exit handlers were registered earlier, and so run later.
    [[maybe_unused]] static const int registered = std::atexit([] {
        try {
            if (!os::has_inherited_drivers()) profile.report();
        } catch (const std::exception& error) {
            backend::Log(backend::LogLevel::error).write(backend::LogLevel::error, "LOCKSTEP_PROFILE: ", error.what());
        }
    });
    Timeline& timeline = profile.timeline_for(handle.info());
    handle.time_launches(timeline);
    return timeline;
}

}  // namespace lockstep::runtime
