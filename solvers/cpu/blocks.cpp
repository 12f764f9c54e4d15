#include "solvers/cpu/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"

namespace lockstep::solvers::cpu {
namespace {

/// The most that a group takes of each size.
struct Limits {
    std::int64_t m, n, k, slices;
};

double number(std::int64_t value) { return static_cast<double>(value); }

std::int64_t real_size(const Contraction& part) {
    return static_cast<std::int64_t>(size_of(arithmetic_type(part.a.storage.type)));
}

/// Less what a driver may lose in aligning the three arrays.
std::int64_t usable_bytes(const DeviceInfo& device) { return static_cast<std::int64_t>(device.local_memory) - 1024; }

/// What a group can count on of the second-level cache, if it leaves the rest to the operands on their way through.
std::int64_t cache_bytes(const DeviceInfo& device) { return std::min<std::int64_t>(usable_bytes(device), 1 << 20); }
constexpr double uncrowded = 0.6;

/// The largest of `parts` nearly equal shares, in whole units.
std::int64_t share_of(std::int64_t length, std::int64_t unit, std::int64_t parts) {
    return round_up(ceil_div(length, parts), unit);
}

/// How many loads a vector along the axis takes, on average over its start.
double pieces_of(const Axis& axis, int pitch, int lanes) {
    const std::int64_t count = std::min<std::int64_t>(length_of(axis), 256);
    std::int64_t pieces = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        if (i % lanes == 0 || offset_at(axis, i) != offset_at(axis, i - 1) + pitch) ++pieces;
    }
    return number(pieces) / number(ceil_div(count, lanes));
}

Blocking cut(const Contraction& part, const DeviceInfo& device, const Limits& limits, const Microkernel& microkernel,
             Forms forms) {
    constexpr std::int64_t widest_panel = 64;
    Blocking blocking{};
    blocking.microkernel = microkernel;
    blocking.forms = forms;
    blocking.slicing = slice_depth(part, limits.slices, microkernel.square_depth());
    blocking.blocks_m = ceil_div(part.m(), round_up(limits.m, microkernel.lanes));
    blocking.blocks_n = ceil_div(part.n(), round_up(limits.n, microkernel.columns));
    blocking.rows = share_of(part.m(), microkernel.lanes, blocking.blocks_m);
    blocking.columns = share_of(part.n(), microkernel.columns, blocking.blocks_n);
    blocking.depth = round_up(std::min(limits.k, blocking.slicing.depth), microkernel.square_depth());
    blocking.panel = std::clamp<std::int64_t>(
        static_cast<std::int64_t>(
            std::bit_floor(device.local_memory / 8 / (blocking.lanes_of_depth() * real_size(part)))),
        std::max(microkernel.lanes, microkernel.columns), widest_panel);

    // Adding to C at each step would round a 16-bit type again, and is slow where C is not written in whole vectors.
    const View& c = part.c;
    const bool is_plain =
        c.storage.type == arithmetic_type(c.storage.type) && !is_windowed(c) && c.rows[0].stride == 1 &&
        (c.rows.size() == 1 || c.rows[0].size % microkernel.lanes == 0 || c.rows[0].size / microkernel.lanes >= 8);
    blocking.carries = !is_plain && blocking.slicing.count == 1 && part.k() > blocking.depth;

    const std::int64_t steps = ceil_div(blocking.slicing.depth, blocking.depth);
    const double whole_a = number(steps) * number(blocking.local_elements()[0] * real_size(part));
    const bool has_room =
        forms.a == Form::unpacked && blocking.blocks_n > 1 && whole_a <= uncrowded * number(cache_bytes(device));
    blocking.kept_steps = steps == 1 || has_room ? steps : 0;
    return blocking;
}

std::int64_t local_bytes(const Contraction& part, const Blocking& blocking) {
    const auto [a, b, sums] = blocking.local_elements();
    return (a + b + sums) * real_size(part);
}

/// Estimates in cycles of a core that does one vector's multiply-add in each. Only the order of the results matters.
class Model {
public:
    Model(const Contraction& part, const DeviceInfo& device, const Microkernel& microkernel)
        : part_(part),
          cores_(device.compute_units),
          cache_(cache_bytes(device)),
          is_thin_(thin_reading(part, microkernel)),
          a_(reading_of(part.a, microkernel)),
          b_(reading_of(part.b, microkernel)) {}

    [[nodiscard]] double cycles(const Blocking& blocking) const {
        constexpr double updating = 6, updating_afar = 12, starting_a_step = 300, starting_a_share = 1000,
                         launch = 40000, summing = 6;
        const double lanes = blocking.microkernel.lanes, rows = number(blocking.rows),
                     columns = number(std::min(blocking.columns, part_.n()));
        const double depth = number(blocking.slicing.depth) / blocking.microkernel.interleave;
        const double step = number(blocking.lanes_of_depth()), steps = std::ceil(depth / step);
        const double a_cycles = vector_cycles(part_.a, a_, blocking.forms.a);
        const double b_cycles = vector_cycles(part_.b, b_, blocking.forms.b);
        const double packing_a = is_thin_ ? 0 : depth * rows * a_cycles / lanes;
        const double packing_b = is_thin_ ? 0 : depth * std::max(lanes, columns) * b_cycles / lanes;
        // Blocks that crowd the second-level cache evict one another. A's next arrives during the last columns.
        const double size = number(real_size(part_)) / number(cache_);
        const double of_band = blocking.kept_steps > 0 ? number(part_.n()) : columns;
        const double next = is_thin_ ? 0 : rows * step * size * std::min(1.0, 128 / of_band);
        const double crowding =
            std::max(0.0, number(local_bytes(part_, blocking)) / number(cache_) + next - uncrowded) / 8;
        const double updates = updating + (steps - 1) * (rows * columns * size <= 0.25 ? updating : updating_afar);
        const double share =
            packing_b + rows * columns * (depth * (1.0 / blocking.microkernel.speed + crowding) + updates) / lanes +
            steps * starting_a_step + starting_a_share;
        // Among many cores, one is likely to be slow, and the others can take over only the shares that it has not
        // begun.
        const double straggling = is_thin_ ? 0 : std::pow(1 - 1 / number(cores_), 3);
        const std::int64_t shares = ceil_div(blocking.shares(part_), cores_);
        const std::int64_t bands = blocking.kept_steps > 0 ? ceil_div(shares, blocking.blocks_n) : shares;
        double cycles = (number(shares) + straggling) * share + (number(bands) + straggling) * packing_a;
        if (blocking.slicing.count > 1) {
            const double results = number(part_.batch) * number(part_.m()) * number(part_.n());
            cycles += launch + results * (summing + number(blocking.slicing.count)) / number(cores_);
            cycles *= 1.02;  // A near tie is not worth a workspace.
        }
        return cycles;
    }

private:
    [[nodiscard]] double vector_cycles(const View& factor, const Reading& reading, Form form) const {
        const bool is_far = std::cmp_greater(factor.storage.extent, cache_);
        return form == Form::unpacked ? reading.cycles + (is_far ? 6 : 0) : is_far ? 6 : 3;
    }

    const Contraction& part_;
    std::int64_t cores_, cache_;
    bool is_thin_;
    Reading a_, b_;
};

/// Sizes of block worth trying: each number of blocks near the least, then ever sparser ones.
std::vector<std::int64_t> sizes_for(std::int64_t length, std::int64_t unit, std::int64_t most) {
    std::vector<std::int64_t> sizes;
    for (std::int64_t size = std::min(most, round_up(length, unit)); size >= unit;) {
        sizes.push_back(share_of(length, unit, ceil_div(length, size)));
        size = (sizes.back() - 1 - sizes.back() / 16) / unit * unit;
    }
    return sizes;
}

}  // namespace

Reading reading_of(const View& view, const Microkernel& microkernel) {
    constexpr double moving = 6, transposing = 4;
    Reading best{Along::rows, 1, 0, HUGE_VAL};
    for (const Along along : {Along::rows, Along::columns}) {
        for (const int pitch : {1, 2}) {
            const double pieces = pieces_of(along == Along::rows ? view.rows : view.columns, pitch, microkernel.lanes);
            const double cycles = moving + pieces * 2 * pitch + (along == Along::columns ? transposing : 0);
            if (cycles < best.cycles) best = {along, pitch, pieces, cycles};
        }
    }
    return best;
}

std::optional<Along> thin_reading(const Contraction& part, const Microkernel& microkernel) {
    if (part.n() > thin_columns || microkernel.interleave > 1) return std::nullopt;
    for (const View* view : {&part.a, &part.b, &part.c}) {
        if (view->rows.size() > 1 || view->columns.size() > 1 || is_windowed(*view)) return std::nullopt;
    }
    if (part.a.rows[0].stride == 1 && part.m() >= microkernel.lanes) return Along::rows;
    if (part.a.columns[0].stride == 1 && part.b.columns[0].stride == 1 && part.k() >= microkernel.lanes)
        return Along::columns;
    return std::nullopt;
}

std::array<std::int64_t, 3> Blocking::local_elements() const {
    return {std::max<std::int64_t>(kept_steps, 1) * rows * (lanes_of_depth() + 1), panel * (lanes_of_depth() + 1),
            carries ? rows * columns : 1};
}

Blocking blocking_of(const Contraction& part, const DeviceInfo& device, const Config& config,
                     const Microkernel& microkernel, Forms forms) {
    const Limits limits{config["block_m"], config["block_n"], config["block_k"], config["slices"]};
    const int deepest = longest_runs * microkernel.interleave;
    if (std::min({limits.m, limits.n, limits.k, limits.slices}) < 1 || limits.m > longest_runs || limits.k > deepest) {
        fail(ErrorKind::unsupported, "each size must be at least 1, block_m at most ", longest_runs,
             " and block_k at most ", deepest);
    }
    Blocking blocking = cut(part, device, limits, microkernel, forms);
    // A config is chosen for the deepest part of a problem, and another may need more room to carry its sums.
    for (Limits less = limits; local_bytes(part, blocking) > usable_bytes(device);
         blocking = cut(part, device, less, microkernel, forms)) {
        if (!blocking.carries || blocking.columns == blocking.microkernel.columns) {
            fail(ErrorKind::unsupported, "its blocks need ", local_bytes(part, blocking), " bytes of local memory");
        }
        less.n = blocking.columns / 2;
    }
    return blocking;
}

std::vector<Config> ranked_configs(const Contraction& part, const DeviceInfo& device, const Microkernel& microkernel,
                                   Forms forms) {
    constexpr std::int64_t most_partial_results = std::int64_t{4} << 20, widest_block = 8192;
    const Model model(part, device, microkernel);
    const std::int64_t most_slices = std::min(
        {most_partial_results / part.m() / part.n() / part.batch, part.k() / 128, std::int64_t{device.compute_units}});
    const std::vector<std::int64_t> heights = sizes_for(part.m(), microkernel.lanes, longest_runs);
    const std::vector<std::int64_t> widths = sizes_for(part.n(), microkernel.columns, widest_block);

    std::multimap<double, Config> by_time;
    for (std::int64_t slices = std::max<std::int64_t>(most_slices, 1); slices >= 1; slices /= 2) {
        const Slicing slicing = slice_depth(part, slices, microkernel.square_depth());
        std::int64_t last_depth = 0;
        for (const int lanes : {512, 384, 256, 128, 32}) {
            const std::int64_t most = std::int64_t{std::min(lanes, microkernel.deepest)} * microkernel.interleave;
            const std::int64_t depth =
                share_of(slicing.depth, microkernel.square_depth(), ceil_div(slicing.depth, most));
            if (std::exchange(last_depth, depth) == depth) continue;
            std::pair<double, Config> best{HUGE_VAL, {}};
            for (const std::int64_t m : heights) {
                for (const std::int64_t n : widths) {
                    const Blocking blocking = cut(part, device, {m, n, depth, slicing.count}, microkernel, forms);
                    const double cycles = model.cycles(blocking);
                    if (cycles >= best.first || local_bytes(part, blocking) > usable_bytes(device)) continue;
                    best = {cycles,
                            {{"block_m", static_cast<int>(m)},
                             {"block_n", static_cast<int>(n)},
                             {"block_k", static_cast<int>(depth)},
                             {"slices", static_cast<int>(slicing.count)}}};
                }
            }
            if (best.first == HUGE_VAL) continue;
            by_time.insert(std::move(best));
            if (thin_reading(part, microkernel)) break;  // That kernel takes no steps.
        }
    }
    std::vector<Config> configs;
    for (auto& [cycles, config] : by_time) configs.push_back(std::move(config));
    return configs;
}

}  // namespace lockstep::solvers::cpu
