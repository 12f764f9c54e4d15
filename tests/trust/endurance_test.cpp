// The library as users have it, checks and store included, under many threads, many calls and too little memory.
#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <set>
#include <span>
#include <thread>

#include "lockstep/lockstep.hpp"
#include "ops/harness.hpp"
#include "tests/failure.hpp"
#include "tests/scratch.hpp"
#include "tests/skips.hpp"
#include "tests/store/support.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

struct Defaults {
    TemporaryFolder folder;
    Variable cache{"LOCKSTEP_CACHE_DIR", folder.path()}, limit{"LOCKSTEP_CACHE_LIMIT", ""}, prove{"LOCKSTEP_PROVE", ""};
    Variable slow_to_compile{"LOCKSTEP_DISABLE", "tiled,clblast"};
};

bool is_right(Handle& handle, const Problem& problem) {
    const ops::Inputs inputs(problem, ops::Data::integers);
    return judge(ops::Harness(handle, inputs).run(), ops::Reference(inputs)).ok();
}

/// 0 under a sanitizer, which has a heap of its own.
std::size_t heap_in_use() {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

}  // namespace

TEST_CASE_FIXTURE(Defaults, "sixteen threads share an empty cache, with their own handles or with one") {
    std::atomic<int> right = 0;
    const auto warnings = warnings_of([&] {
        Handle shared;
        std::vector<std::jthread> threads(16);
        for (int worker = 0; worker < 16; ++worker) {
            threads[worker] = std::jthread([&, worker] {
                Handle own;
                Handle& handle = worker % 2 == 0 ? own : shared;
                const Gemm gemm{.m = 40 + worker / 4, .n = 33, .k = 20};
                right += is_right(handle, gemm);
                if (worker % 4 < 2) handle.find(gemm);
                static_cast<void>(list_cache());
                right += is_right(handle, gemm);
            });
        }
    });
    CHECK(right == 32);
    CHECK(warnings.empty());
    // One for each problem. Whether the plain solver is timed too depends on how busy the machine is.
    const auto is_fast = [](const CacheEntry& entry) { return entry.solver != "plain.gemm"; };
    CHECK(std::ranges::count_if(list_cache(CacheEntry::Kind::tuning), is_fast) == 4);
}

TEST_CASE_FIXTURE(Defaults, "running out of device memory is a clear error, and the handle goes on") {
    Handle handle;
    const Gemm gemm{.m = 256, .n = 256, .k = 512};
    const ops::Inputs inputs(gemm);
    ops::Harness harness(handle, inputs);
    handle.prepare(gemm);

    std::vector<Buffer> hoard;
    for (const std::size_t size : {64 << 20, 1 << 16}) {
        CHECK(failure_of(ErrorKind::unsupported, [&] {
                  while (true) hoard.push_back(handle.allocate(size));
              }).starts_with("out of device memory: "));
    }
    const Gemm unchecked{.m = 256, .n = 256, .k = 512, .type = DataType::f64};
    CHECK(failure_of(ErrorKind::unsupported, [&] { handle.prepare(unchecked); }).starts_with("out of device memory: "));
    CHECK_THROWS_AS(handle.prepare(unchecked), OutOfMemory);
    CHECK_THROWS_AS(harness.enqueue({.solver = "cpu.gemm", .config = "slices=4"}), OutOfMemory);  // For its workspace.
    CHECK_THROWS_AS(static_cast<void>(handle.allocate(SIZE_MAX / 2)), OutOfMemory);
    CHECK_NOTHROW(harness.enqueue({.workspace_limit = 0}));

    hoard.clear();
    CHECK(handle.memory_use().cached > handle.device().memory / 2);  // The check must take it back.
    CHECK(is_right(handle, unchecked));
    CHECK_FALSE(handle.explain(unchecked).solver.starts_with("plain"));
}

TEST_CASE_FIXTURE(Defaults, "a forked child is told why it cannot use a device, and costs its parent nothing") {
    const Gemm gemm{.m = 40, .n = 33, .k = 20};
    std::optional<Handle> inherited(std::in_place);
    CHECK(is_right(*inherited, gemm));
    const pid_t child = start_process([&] {
        alarm(60);
        const auto is_refused = [](auto call) {
            return failure_of(ErrorKind::unsupported, call).starts_with("this process was forked from one that");
        };
        const bool are_refused = is_refused([] { Handle(); }) && is_refused([] { find_devices(); }) &&
                                 is_refused([&] { inherited->finish(); });
        inherited.reset();
        return are_refused;
    });
    CHECK(end_of(child) == 0);
    CHECK(is_right(*inherited, Gemm{.m = 40, .n = 33, .k = 20, .type = DataType::f64}));
}

TEST_CASE_FIXTURE(Defaults, "ever new shapes take at most two checks for each kernel, and memory that stays flat") {
    Handle handle;
    std::mt19937 random(1);
    const auto size = [&](int most) { return static_cast<std::int64_t>(1 + random() % most); };
    std::vector<std::size_t> heap;
    for (int shape = 1; shape <= 6000; ++shape) {
        handle.prepare(Gemm{.m = size(300),
                            .n = size(300),
                            .k = size(300),
                            .trans_a = Transpose(random() % 2),
                            .trans_b = Transpose(random() % 2)});
        if (shape % 10 == 0) {
            handle.prepare(Convolution{
                .in_channels = 8, .out_channels = 8, .image = {4 + size(60), 4 + size(60)}, .filter = {5, 5}});
        }
        if (shape % 3000 == 0) heap.push_back(heap_in_use());
    }
    std::set<std::string> checks;
    for (const CacheEntry& pass : list_cache(CacheEntry::Kind::verdict)) checks.insert(pass.subject);
    CHECK(checks.size() >= 2);
    CHECK(checks.size() <= 2 * list_cache(CacheEntry::Kind::kernel).size());
    CHECK(heap[1] <= heap[0] + (8 << 20));
    CHECK(heap[1] <= 150 << 20);
}

TEST_CASE_FIXTURE(Defaults, "a soak of 100,000 mixed calls on 50 handles holds its memory flat" *
                                only_if(heap_in_use() > 0, "the heap of glibc")) {
    std::mt19937 random(1);
    std::vector<std::size_t> heap;
    for (int turn = 0; turn < 50; ++turn) {
        {
            Handle handle;
            const Buffer ones = handle.allocate(1 << 16);
            handle.fill({{DataType::f32, {1 << 14}}, 1}, ones);
            for (int call = 0; call < 2000; ++call) {
                const Buffer out = handle.allocate(1 << 14);
                const auto size = static_cast<std::int64_t>(17 + random() % 8);
                const Gemm gemm{.m = size, .n = 20, .k = size, .alpha = static_cast<double>(call + 1)};
                switch (call % 5) {
                    case 0:
                        handle.convolve({.out_channels = size, .image = {8, 8}, .filter = {3, 3}}, ones, ones, out);
                        break;
                    case 1: handle.copy({{DataType::f32, {size}}, {DataType::f32, {size}}}, ones, out); break;
                    case 2: REQUIRE_THROWS_AS(handle.gemm(gemm, ones, ones, out.slice(0, 4)), Error); break;
                    default: handle.gemm(gemm, ones, ones, out);
                }
                if (call % 50 != 49) continue;
                float first = 0;
                handle.read(out, &first, sizeof first);
                REQUIRE(first == gemm.alpha * static_cast<double>(size));
            }
        }
        heap.push_back(heap_in_use());
    }
    // After the first ten handles, which compile and check. A leak of 16 bytes a call would be twice this.
    // PoCL's threads may still be freeing the last context, so each figure is the least of five.
    const auto settled = [&](std::size_t last) { return std::ranges::min(std::span(heap).subspan(last - 4, 5)); };
    CHECK(settled(49) <= settled(9) + 640'000);
}
