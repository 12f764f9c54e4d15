#include "skips.hpp"

#include <cstdio>
#include <set>

namespace lockstep::test {
namespace {

const doctest::TestCaseData* running_case = nullptr;
std::set<std::string> reasons_given;  // By the running case.
bool matched = true;

void report_skip(const doctest::TestCaseData& test, const std::string& reason) {
    std::printf("skipped: %s: %s\n", test.m_name, reason.c_str());
    std::fflush(stdout);
}

/// Reports the skips that nobody declared, too.
struct SkipListener : doctest::IReporter {
    explicit SkipListener(const doctest::ContextOptions& given) : options(given) {}

    void test_case_start(const doctest::TestCaseData& test) override {
        running_case = &test;
        reasons_given.clear();
    }
    void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
        if (stats.numAssertsCurrentTest == 0 && stats.testCaseSuccess && reasons_given.empty()) {
            report_skip(*running_case, "it ended without an assertion");
        }
    }
    void test_case_skipped(const doctest::TestCaseData& test) override {
        if (test.m_skip && !options.no_skip) report_skip(test, "it is switched off");
    }
    void test_run_end(const doctest::TestRunStats& stats) override {
        matched = stats.numTestCasesPassingFilters > 0;
        if (matched && stats.numAsserts == 0 && stats.numTestCasesFailed == 0) std::puts("Every case was skipped.");
    }

    void report_query(const doctest::QueryData&) override {}
    void test_run_start() override {}
    void test_case_reenter(const doctest::TestCaseData&) override {}
    void test_case_exception(const doctest::TestCaseException&) override {}
    void subcase_start(const doctest::SubcaseSignature&) override {}
    void subcase_end() override {}
    void log_assert(const doctest::AssertData&) override {}
    void log_message(const doctest::MessageData&) override {}

    const doctest::ContextOptions& options;
};

REGISTER_LISTENER("skips", 1, SkipListener);

}  // namespace

bool skips_unless(bool is_met, std::string_view what) {
    if (is_met) return false;
    const auto [reason, is_new] = reasons_given.insert("needs " + std::string(what));
    if (is_new) report_skip(*running_case, *reason);
    return true;
}

// With doctest's own skip, a listener could not tell whether the filters had chosen the case. So its body is replaced.
void Requirement::fill(doctest::detail::TestCase& test) const {
    if (is_met) return;
    static std::set<std::string> descriptions;
    test.m_description = descriptions.insert(what).first->c_str();
    test.m_test = [] { skips_unless(false, running_case->m_description); };
}

bool filters_matched() { return matched; }

}  // namespace lockstep::test
