#include <doctest/doctest.h>

#include "sandbox.hpp"

using namespace lockstep::test;

namespace {

struct Tuning : Sandbox {
    Tuning() { write("work.txt", "lockstep gemm -m 70 -n 60 -k 50\nlockstep gemm -m 70 -n 60 -k 50\n"); }

    /// As users have it, but for the solvers that take PoCL longest to compile.
    [[nodiscard]] Output in(const std::string& cache, const std::string& command) const {
        return run(
            "unset LOCKSTEP_PROVE LOCKSTEP_CACHE_LIMIT; export LOCKSTEP_DISABLE=tiled,clblast LOCKSTEP_CACHE_DIR=" +
            cache + "; " + command);
    }
};

}  // namespace

TEST_CASE_FIXTURE(Tuning, "one machine tunes and compiles for another") {
    const Output tuned = in("first", "lockstep tune work.txt --budget 0.2 --json");
    REQUIRE(tuned.exit_code == 0);
    CHECK(tuned.err.empty());
    auto result = tuned.json().at(0);
    CHECK(result["count"] == "2");
    CHECK(std::stod(result["seconds"]) <= std::stod(result["untuned_seconds"]));
    CHECK(has(in("first", "lockstep cache export fleet.sqlite").out, " entries exported"));

    CHECK(in("second", "lockstep cache list --json").out.empty());
    CHECK(in("second", "lockstep cache import fleet.sqlite").exit_code == 0);
    CHECK(in("second", "lockstep cache list --json").out == in("first", "lockstep cache list --json").out);
    const Output ran = in("second", "POCL_CACHE_DIR=$PWD/driver LOCKSTEP_LOG=debug lockstep run work.txt --json");
    CHECK(ran.json().at(0).at("status") == "ok");
    CHECK(ran.json().at(0).at("config") == result["config"]);
    CHECK(has(ran.err, " from the cache"));
    CHECK_FALSE(has(ran.err, "built "));
    CHECK_FALSE(has(ran.err, "checking "));

    const std::string is_tuned = "the fastest of those that were timed";
    CHECK(has(in("second", "lockstep explain work.txt").out, is_tuned));
    const std::string other_device = result["device"] == "ocl:0" ? "ocl:1" : "ocl:0";
    CHECK_FALSE(has(in("second", "lockstep explain work.txt --device " + other_device).out, is_tuned));
    CHECK_FALSE(has(in("second", "lockstep cache clear --only tunings && lockstep explain work.txt").out, is_tuned));
    CHECK(has(in("second", "lockstep cache list").out, "passed its check"));
}

// MIOpen 600: a tuned config gave wrong weight gradients.
TEST_CASE_FIXTURE(Tuning, "a weight gradient is right after tuning") {
    write("work.txt", "lockstep conv -n 16 -c 64 -H 32 -W 32 -k 256 -y 3 -x 3 -F 4\n");
    REQUIRE(in("cache", "lockstep tune work.txt --budget 1").exit_code == 0);
    CHECK(in("cache", "lockstep run work.txt -i 0 --json").json().at(0).at("status") == "ok");
}

TEST_CASE_FIXTURE(Tuning, "processes that start together on one empty cache all run the fast solver") {
    const Output output = in("cache", "for i in 1 2 3 4; do lockstep run work.txt -i 0 --json & done; wait");
    const auto results = output.json();
    REQUIRE(results.size() == 4);
    for (const auto& result : results) CHECK(result.at("status") + ' ' + result.at("solver") == "ok cpu.gemm");
    CHECK(output.err == "");
}

TEST_CASE_FIXTURE(Tuning, "processes that are ended or paused in their first check change nothing for the next") {
    write("ends.sh", R"(mkfifo log
for signal in INT TERM KILL STOP; do
    LOCKSTEP_LOG=debug env --default-signal lockstep run work.txt >/dev/null 2>log &
    exec 3<log
    grep -q 'checking ' <&3
    kill -s $signal $!
    test $signal = STOP || { wait $!; echo $?; } >>ends 2>/dev/null
done
lockstep run work.txt -i 0 --json
kill -s KILL $!
)");
    const Output output = in("cache", "sh ends.sh");
    CHECK(run("cat ends").out == "130\n143\n137\n");
    CHECK(output.err == "");
    REQUIRE(output.json().size() == 1);
    CHECK(output.json().at(0).at("solver") == "cpu.gemm");
}

TEST_CASE_FIXTURE(Tuning, "every kind of call passes its first-use check and its guard") {
    write("work.txt",
          "lockstep gemm -m 33 -n 2 -k 9000 --transposeA T --beta 2 --ldc 40\n"
          "lockstep gemm -m 30 -n 40 -k 50 --batch_count 3 --stride_a 0 --row_major\n"
          "lockstep conv -n 3 -c 8 -H 15 -W 14 -k 12 -y 3 -x 2 -p 1 -u 2 -j 2 -g 2\n"
          "lockstep conv -n 2 -c 16 -H 9 -W 9 -k 24 -y 1 -x 1 --in_layout NHWC --fil_layout NHWC --out_layout NHWC\n");
    const Output output = in("cache", "LOCKSTEP_GUARD=1 lockstep run work.txt -i 1 --json");
    CHECK(output.exit_code == 0);
    CHECK(output.err.empty());
    CHECK(output.json().size() == 8);
    for (const auto& result : output.json()) CHECK(result.at("solver").starts_with("cpu."));
}

TEST_CASE_FIXTURE(Tuning, "a name that switches no solver off gets a warning") {
    CHECK(has(in("cache", "LOCKSTEP_DISABLE=cpu.gem,tiled,CPU lockstep explain work.txt").err, "with cpu.gem, CPU"));
    CHECK(in("cache", "lockstep explain work.txt").err == "");
}

TEST_CASE_FIXTURE(Tuning, "tune and cache name what is wrong with their input") {
    const std::map<std::string, std::string> causes{
        {"lockstep tune work.txt --mode best", "--mode is"},
        {"lockstep tune work.txt --budget soon", "--budget is"},
        {"lockstep tune work.txt --budget 3 --mode find", "--budget is for --mode search"},
        {"lockstep tune work.txt --solver none", "there is no solver 'none'"},
        {"lockstep cache", "needs list | clear"},
        {"lockstep cache empty", "cache has no action"},
        {"lockstep cache export", "takes one file"},
        {"lockstep cache clear tunings", "takes no file"},
        {"lockstep cache list --only all", "--only is"},
        {"lockstep cache import work.txt", "cannot import work.txt: file is not a database"},
        {"lockstep cache export work.txt", "it exists, and is not an export"},
        {"lockstep cache export store.sqlite", "that name is for a store's own file"},
        {"export LOCKSTEP_CACHE_DIR=typo; lockstep cache export a.db && lockstep cache export a.db",
         "nothing to export"},
        {"LOCKSTEP_CACHE_DIR=/dev/null/x lockstep tune work.txt", "could not be stored"},
        {"LOCKSTEP_GUARD=yes lockstep run work.txt", "LOCKSTEP_GUARD is 'yes'; it must be 0 or 1"}};
    for (const auto& [command, cause] : causes) {
        const Output output = in("cache", command);
        INFO(command, ": ", output.err);
        CHECK(output.exit_code == 2);
        CHECK(has(output.err, cause));
    }
}
