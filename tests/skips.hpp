// How a test case says that it cannot run here. Each skip is a line "skipped: CASE: needs WHAT" of the output, which
// scripts/check-skips compares with allowed_skips.txt.
#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>

namespace lockstep::test {

/// For the body of a case, which then leaves out all or a part of its work:
///     if (skips_unless(is_cpu(), "a CPU")) return;
bool skips_unless(bool is_met, std::string_view what);

/// A decorator, for what is known before main():
///     TEST_CASE("name" * only_if(has_hip, "HIP"))
struct Requirement {
    bool is_met;
    std::string what;

    void fill(doctest::detail::TestCase& test) const;
};

inline Requirement only_if(bool is_met, std::string_view what) { return {is_met, std::string(what)}; }

/// False if the filters of a run matched no case, as a misspelt one does.
bool filters_matched();

}  // namespace lockstep::test
