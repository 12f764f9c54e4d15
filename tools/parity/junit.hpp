#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tools/output_file.hpp"
#include "tools/report.hpp"

namespace lockstep::tools {

inline constexpr FileKind junit_file{"a report of `lockstep parity`", R"(<testsuite name="lockstep parity)"};

/// A JUnit XML report with a test case for each problem and solver.
class JUnit {
public:
    /// A wrong result is a failure, an unsupported one a skip, and any other that is not ok an error.
    void add(const Result& result);
    void add(const readers::Skip& skip);
    [[nodiscard]] std::string xml(std::string_view suite) const;

private:
    std::string cases_;
    std::int64_t tests_ = 0, failures_ = 0, errors_ = 0, skipped_ = 0;
};

}  // namespace lockstep::tools
