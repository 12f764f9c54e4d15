#include "tools/parity/junit.hpp"

namespace lockstep::tools {
namespace {

/// Keeps to printable ASCII: XML cannot hold control characters, and a user's bytes need not be UTF-8.
std::string escaped(std::string_view text) {
    std::string xml;
    for (const char c : text) {
        if (std::string_view("<>&\"\n").find(c) != std::string_view::npos) {
            xml += fmt::format("&#{};", int{c});
        } else {
            xml += c >= ' ' && c <= '~' ? c : '?';
        }
    }
    return xml;
}

}  // namespace

void JUnit::add(const Result& result) {
    ++tests_;
    const std::string name = result.problem.empty() ? result.command : result.problem;
    cases_ += fmt::format(R"(    <testcase classname="{}" name="{}">)",
                          escaped(result.solver.empty() ? "input" : solvers_of(result)),
                          escaped(name.empty() ? result.message : name));
    const auto add_element = [&](std::string_view tag, std::int64_t& count) {
        ++count;
        cases_ += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", tag, escaped(result.message), escaped(result.command));
    };
    switch (result.status) {
        case Status::ok: cases_ += fmt::format("<system-out>{}</system-out>", escaped(result.message)); break;
        case Status::unsupported: add_element("skipped", skipped_); break;
        case Status::wrong: add_element("failure", failures_); break;
        default: add_element("error", errors_);
    }
    cases_ += "</testcase>\n";
}

void JUnit::add(const readers::Skip& skip) {
    add(Result{.command = fmt::format("{}: {}", skip.origin, skip.operation),
               .status = Status::unsupported,
               .message = fmt::format("{} line(s) are skipped: Lockstep does not run {}", skip.count, skip.operation)});
}

std::string JUnit::xml(std::string_view suite) const {
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="{}" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                       escaped(suite), tests_, failures_, errors_, skipped_, cases_);
}

}  // namespace lockstep::tools
