#include "backend/memory_pool.hpp"

#include <algorithm>
#include <bit>
#include <list>
#include <mutex>
#include <vector>

#include "backend/os/fork.hpp"

namespace lockstep::backend {
namespace {

constexpr std::size_t classes_per_doubling = 8;
// The largest is a GPU's page, to which its driver rounds anyway.
constexpr std::size_t smallest_class_step = 512, largest_class_step = std::size_t{2} << 20;
// Or a small program that goes through several sizes in turn would never find one cached.
constexpr std::size_t least_cache_limit = std::size_t{16} << 20;
constexpr std::size_t most_earned_peaks = 3, remembered_evictions = 256;

std::size_t size_class_of(std::size_t bytes) {
    const std::size_t step =
        std::clamp(std::bit_floor(bytes) / classes_per_doubling, smallest_class_step, largest_class_step);
    return (bytes + step - 1) / step * step;
}

}  // namespace

/// Blocks are destroyed with the mutex free, since a driver may wait for its queue then.
class MemoryPool::Cache {
public:
    using Block = std::shared_ptr<Memory>;
    using Blocks = std::list<Block>;

    struct Registry {
        std::mutex mutex;
        std::vector<std::shared_ptr<Cache>> caches;
    };
    static Registry& registry() {
        static Registry& all = *new Registry;  // Handles may be destroyed during exit.
        return all;
    }

    /// The smallest block of a size between the two, or null.
    Block take(Access access, std::size_t least, std::size_t most) {
        const std::lock_guard lock(mutex_);
        const auto found = by_size_.lower_bound({access, least});
        if (found == by_size_.end() || found->first > Key{access, most}) return nullptr;
        Blocks taken;
        move_out(found, taken);
        count_in_use(taken.front()->size());
        return std::move(taken.front());
    }

    void note_new(std::size_t bytes) {
        const std::lock_guard lock(mutex_);
        count_in_use(bytes);
    }

    void give_back(const Block& block) {
        block->note_write();
        const std::lock_guard lock(mutex_);
        use_.in_use -= block->size();
        // The caller's own commands on it may be on any queue.
        if (is_closed_ || block->is_exposed()) return;
        const Key key{block->access(), block->size()};
        by_size_.emplace(key, by_age_.insert(by_age_.end(), block));
        use_.cached += block->size();
    }

    /// For before a new allocation. It leaves no more cached than has been in use, and gives the oldest blocks. A loop
    /// over many sizes would then lose each block just before it needs it, so a size that comes back earns more room,
    /// as long as the pool holds no more than `ample` in all.
    Blocks evict_for(std::size_t bytes, std::size_t ample) {
        const std::lock_guard lock(mutex_);
        const std::size_t usual = std::max({use_.peak, use_.in_use + bytes, least_cache_limit});
        if (const auto missed = std::ranges::find(evicted_sizes_, bytes); missed != evicted_sizes_.end()) {
            evicted_sizes_.erase(missed);
            earned_ = std::min(earned_ + bytes, most_earned_peaks * use_.peak);
        }
        const std::size_t spare = ample - std::min(ample, use_.in_use + bytes);
        Blocks evicted = evict_down_to(std::clamp(spare, usual, usual + earned_));
        for (const Block& block : evicted) evicted_sizes_.push_back(block->size());
        while (evicted_sizes_.size() > remembered_evictions) evicted_sizes_.pop_front();
        return evicted;
    }

    Blocks evict_all() {
        const std::lock_guard lock(mutex_);
        return evict_down_to(0);
    }

    void reset_peak() {
        const std::lock_guard lock(mutex_);
        use_.peak = use_.in_use;
        earned_ = 0;
    }

    Blocks close() {
        const std::lock_guard lock(mutex_);
        is_closed_ = true;
        return evict_down_to(0);
    }

    MemoryUse use() {
        const std::lock_guard lock(mutex_);
        return use_;
    }

private:
    using Key = std::pair<Access, std::size_t>;
    using Index = std::multimap<Key, Blocks::iterator>;  // Among equals, the oldest first.

    void count_in_use(std::size_t bytes) {
        use_.in_use += bytes;
        use_.peak = std::max(use_.peak, use_.in_use);
    }

    void move_out(Index::iterator entry, Blocks& to) {
        use_.cached -= entry->first.second;
        to.splice(to.end(), by_age_, entry->second);
        by_size_.erase(entry);
    }

    Blocks evict_down_to(std::size_t limit) {
        Blocks evicted;
        while (use_.cached > limit)
            move_out(by_size_.lower_bound({by_age_.front()->access(), by_age_.front()->size()}), evicted);
        return evicted;
    }

    std::mutex mutex_;
    Blocks by_age_;
    Index by_size_;
    MemoryUse use_;
    std::list<std::size_t> evicted_sizes_;
    std::size_t earned_ = 0;
    bool is_closed_ = false;
};

MemoryPool::MemoryPool(Handle& handle, Sizes sizes)
    : handle_(handle), sizes_(sizes), cache_(std::make_shared<Cache>()) {
    const std::lock_guard lock(Cache::registry().mutex);
    Cache::registry().caches.push_back(cache_);
}

MemoryPool::~MemoryPool() {
    cache_->close();
    const std::lock_guard lock(Cache::registry().mutex);
    std::erase(Cache::registry().caches, cache_);
}

std::shared_ptr<Memory> MemoryPool::allocate_new(std::size_t wanted, std::size_t least, Access access) {
    cache_->evict_for(wanted, handle_.info().memory / 4);
    std::shared_ptr<Memory> block;
    try {
        block = handle_.allocate(wanted, access);
    } catch (const OutOfMemory&) {
        if (wanted == least) throw;
        block = handle_.allocate(least, access);
    }
    cache_->note_new(block->size());
    return block;
}

std::shared_ptr<Memory> MemoryPool::allocate(std::size_t bytes, Access access) {
    const std::size_t least = std::max<std::size_t>(bytes, 1), largest = handle_.info().max_allocation;
    const bool rounds = sizes_ == Sizes::rounded && least <= largest;
    const std::size_t wanted = rounds ? std::min(size_class_of(least), largest) : least;
    Cache::Block block = cache_->take(access, least, rounds ? wanted + wanted / classes_per_doubling : least);
    if (!block) block = allocate_new(wanted, least, access);
    Memory* const memory = block.get();
    return {memory, [cache = cache_, block = std::move(block)](Memory* /*memory*/) {
                if (!os::has_inherited_drivers()) cache->give_back(block);
            }};
}

MemoryUse MemoryPool::use() const { return cache_->use(); }

void MemoryPool::evict_cached() { cache_->evict_all(); }

void MemoryPool::release_cached() {
    evict_cached();
    cache_->reset_peak();
}

bool MemoryPool::release_all_cached() {
    Cache::Blocks evicted;
    const std::lock_guard lock(Cache::registry().mutex);
    for (const auto& cache : Cache::registry().caches) evicted.splice(evicted.end(), cache->evict_all());
    return !evicted.empty();
}

}  // namespace lockstep::backend
