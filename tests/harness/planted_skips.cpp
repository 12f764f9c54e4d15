// Each way to skip a case, for skips_test.sh.
#include "tests/skips.hpp"

using namespace lockstep::test;

TEST_CASE("whole" * only_if(true, "nothing")) { CHECK_FALSE(skips_unless(true, "nothing")); }

TEST_CASE("decorated" * only_if(false, "a tool") * only_if(true, "nothing")) { FAIL("it ran"); }

TEST_CASE("partial") {
    for (int call = 0; call < 2; ++call) CHECK(skips_unless(false, "a type"));
}

TEST_CASE("silent") {}

TEST_CASE("off" * doctest::skip()) { FAIL("it ran"); }
