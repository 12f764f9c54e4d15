// The caching allocator.
#include <thread>

#include "backend/memory_pool.hpp"
#include "lockstep/hip.hpp"
#include "lockstep/opencl.hpp"
#include "runtime/buffer_access.hpp"
#include "runtime/devices.hpp"
#include "support.hpp"
#include "tests/scratch.hpp"
#include "verify/guarded_buffer.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

constexpr std::size_t mib = 1 << 20;

struct Pool {
    std::unique_ptr<backend::Handle> handle = runtime::open_device({});
    backend::MemoryPool pool{*handle, backend::MemoryPool::Sizes::rounded};

    std::shared_ptr<backend::Memory> allocate(std::size_t bytes) { return pool.allocate(bytes, Access::write); }
};

}  // namespace

TEST_CASE_FIXTURE(Pool, "like sizes share memory, and a size class wastes little") {
    const backend::Memory* const first = allocate(100'000).get();
    CHECK(pool.use().cached == 106'496);
    const auto again = allocate(99'000);
    CHECK(again.get() == first);
    CHECK(allocate(99'000).get() != first);
    CHECK(pool.allocate(99'000, Access::read)->access() == Access::read);
    CHECK(allocate(50'000)->size() == 53'248);
    CHECK(allocate(0)->size() == 512);
    CHECK(allocate(100 * mib + 1)->size() == 102 * mib);
    CHECK(pool.use().in_use == 106'496);
    CHECK(pool.use().peak == 106'496 + 102 * mib);

    pool.release_cached();
    CHECK(pool.use().cached == 0);
    CHECK(pool.use().peak == 106'496);
}

TEST_CASE_FIXTURE(Pool, "ever larger buffers leave no more cached than twice the peak") {
    for (std::size_t bytes = 8 * mib; bytes < 64 * mib; bytes += 4 * mib) static_cast<void>(allocate(bytes));
    CHECK(pool.use().cached > pool.use().peak);
    CHECK(pool.use().cached <= 2 * pool.use().peak);
}

TEST_CASE_FIXTURE(Pool, "a loop over many sizes comes to find each of them cached") {
    const auto loop = [&] {
        std::size_t misses = 0;
        for (const std::size_t mebibytes : {32, 24, 20, 16, 12}) {
            const std::size_t cached = pool.use().cached;
            const auto memory = allocate(mebibytes * mib);
            misses += pool.use().cached + memory->size() != cached;
        }
        return misses;
    };
    CHECK(loop() == 5);
    CHECK(loop() > 0);
    for (int round = 0; round < 3; ++round) loop();
    CHECK(loop() == 0);
}

TEST_CASE_FIXTURE(Pool, "threads may free memory while another allocates, and after the pool has gone") {
    std::vector<std::jthread> threads;
    threads.reserve(16);
    for (int i = 0; i < 16; ++i) threads.emplace_back([memory = allocate(4096)]() mutable { memory.reset(); });
    threads.clear();
    CHECK(pool.use().in_use == 0);
    const auto orphan = backend::MemoryPool(*handle, backend::MemoryPool::Sizes::exact).allocate(5, Access::write);
    CHECK(orphan->size() == 5);
}

TEST_CASE("sizes are exact under guard and where the device reports overruns") {
    Handle handle;
    const Buffer buffer = handle.allocate(100);
    CHECK(handle.memory_use().in_use == (verify::reports_overruns(handle.device()) ? 100 : 512));

    const Variable guard("LOCKSTEP_GUARD", "1");
    Handle guarded;
    const Buffer between_bands = guarded.allocate(100);
    CHECK(guarded.memory_use().in_use % 4096 == 100);
}

TEST_CASE("memory that is used again while work on it is queued spoils no result") {
    Handle handle;
    const Buffer identity = upload(handle, {1, 0, 0, 1}), sum = upload(handle, {0, 0, 0, 0});
    for (int term = 1; term <= 20; ++term) {
        const Buffer scaled = handle.allocate(16);
        handle.gemm(two_by_two(term), identity, identity, scaled, plainly());
        handle.gemm(two_by_two(1, 1), scaled, identity, sum, plainly());
    }
    CHECK(download(handle, sum) == Floats{210, 0, 0, 210});
    const MemoryUse use = handle.memory_use();
    CHECK(2 * use.cached == use.in_use);
}

TEST_CASE("memory that the caller has been handed is not used again") {
    Handle handle;
    {
        const Buffer buffer = handle.allocate(64).slice(8);
        const bool is_hip = handle.device().id.starts_with("hip");
        CHECK((is_hip ? hip::address_of(buffer) : opencl::location_of(buffer).memory) != nullptr);
    }
    CHECK(handle.memory_use().in_use == 0);
    CHECK(handle.memory_use().cached == 0);
}

TEST_CASE("what is derived from a buffer is freed with it") {
    Handle handle;
    {
        const Buffer constant = handle.allocate(512, Access::read);
        BufferAccess::range_of(constant).memory->derived().emplace("packed", handle.allocate(1024));
    }
    CHECK(handle.memory_use().in_use == 0);
    CHECK(handle.memory_use().cached == 1536);
    handle.release_cached_memory();
    CHECK(handle.memory_use().cached == 0);
}
