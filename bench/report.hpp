#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "bench/contest.hpp"
#include "bench/host_overhead.hpp"
#include "bench/service.hpp"
#include "bench/summary.hpp"

namespace lockstep::bench {

/// Prints to standard output as results come, so that a run which is cut short loses none.
class Report {
public:
    virtual ~Report() = default;
    virtual void begin(const Device& device, const std::vector<Contest::Introduction>& peers,
                       const std::vector<Problem>& problems) = 0;
    virtual void add(const Result& result) = 0;
    virtual void end(const std::vector<Standing>& standings) = 0;
    virtual void add(const Device& device, const HostOverhead& overhead) = 0;
    virtual void add(const Service& service) = 0;
};

std::unique_ptr<Report> text_report();
std::unique_ptr<Report> json_report();

constexpr const char* name_of(Status status) {
    constexpr std::array names{"ok", "wrong", "unsupported", "broken"};
    return names[static_cast<std::size_t>(status)];
}

}  // namespace lockstep::bench
