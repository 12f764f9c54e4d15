#include "solvers/hopper/tiles.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/arithmetic.hpp"
#include "solvers/tensor_cores/family.hpp"
#include "solvers/tensor_cores/inputs.hpp"

namespace lockstep::solvers::hopper {
namespace {

constexpr int line_bytes = 128;

constexpr std::array<Tile, 18> candidates{{
    {128, 256, 2},
    {128, 192, 2},
    {192, 128, 2},
    {128, 128, 2},
    {128, 160, 2},
    {128, 96, 2},
    {192, 64, 2},
    {256, 64, 1},
    {64, 256, 4},
    {128, 64, 2},
    {64, 128, 2},
    {64, 64, 2},
    {128, 32, 2},
    {64, 32, 2},
    {64, 16, 2},
    {64, 128, 2, 2},
    {128, 64, 2, 2},
    {128, 32, 2, 2},
}};

double number(std::int64_t value) { return static_cast<double>(value); }

/// Whether an earlier launch of the same call writes it.
bool is_copy(const View& input) { return input.storage.role < 0 && input.storage.role != backend::derived_role; }

Config config_of(const Tile& tile, bool tma, std::int64_t slices) {
    return {{"tile_m", tile.m},        {"tile_n", tile.n},
            {"buffers", tile.buffers}, {"residents", tile.residents},
            {"tma", tma ? 1 : 0},      {"slices", static_cast<int>(slices)}};
}

}  // namespace

Objection device_refusal(const DeviceInfo& device) {
    if (profile_of(device).matrix_units == backend::chips::MatrixUnits::wgmma) return {};
    return "it needs an NVIDIA Hopper GPU (sm_90)";
}

Tile tile_of(const Config& config) {
    return {config["tile_m"], config["tile_n"], config["buffers"], config["residents"]};
}

Objection tile_refusal(const Tile& tile) {
    if (tile.m < 64 || tile.m > 256 || tile.m % 64 != 0) return "tile_m must be 64, 128, 192 or 256";
    if (tile.n < 16 || tile.n > 256 || tile.n % 16 != 0) return "tile_n must be a multiple of 16, up to 256";
    if (tile.buffers < 0 || tile.buffers > 4) return "there may be from 0 to 4 buffers";
    if (tile.residents != 1 && tile.residents != 2) return "residents must be 1 or 2";
    constexpr int registers_besides_sums = 32;
    if (tile.n / 2 + registers_besides_sums > tile.registers()) return "the tile's sums do not fit in registers";
    return {};
}

bool joins(const Contraction& part, const Tile& tile, std::int64_t slices) {
    return tile.joined_words() >= tile.n / 2 &&
           tensor_cores::is_worth_joining(part, tile.m, tile.n, slices, tile.consumers());
}

Scheduler::Scheduler(const Contraction& part, const DeviceInfo& device)
    : part_(part),
      profile_(profile_of(device)),
      inputs_{input_of(part.a), input_of(part.b)},
      tile_depth_(tensor_cores::tile_depth(part, Tile::depth_bytes)),
      c_vector_(tensor_cores::output_vector(part.c)),
      c_is_mappable_(c_vector_ == 8 && tensor_cores::is_mappable(part.c)) {}

Schedule Scheduler::schedule(const Tile& tile, bool tma, const Slicing& slicing) const {
    constexpr int most_stages = 12, alignment_and_barriers = 2048;
    Schedule schedule;
    schedule.buffers = !slicing.needs_summing() && size_of(part_.c.storage.type) == 2 ? tile.buffers : 0;
    schedule.c_is_mapped = tma && schedule.buffers > 0 && !slicing.is_joined && c_is_mappable_;
    schedule.is_phased = part_.phases && slicing.count == 1;
    schedule.jobs = job_count(part_, tile.m, tile.n, slicing);
    if (schedule.is_phased) {
        schedule.jobs = tensor_cores::phased_job_count(part_, tile.m, tile.n);
        tma = schedule.c_is_mapped = false;
    }
    // If the jobs are alike, no more groups than it takes to finish in the fewest rounds.
    const double places = profile_.cores * tile.residents, rounds = std::ceil(schedule.jobs / places);
    schedule.groups = schedule.is_phased ? std::min(schedule.jobs, places) : std::ceil(schedule.jobs / rounds);

    const int room = static_cast<int>(profile_.static_local_memory) / tile.residents - alignment_and_barriers -
                     tile.consumers() * schedule.buffers * tile.chunk() * line_bytes;
    schedule.stages = std::min(
        most_stages, room / tensor_cores::stage_bytes(tile.m, tile.n, inputs_[1].is_along_depth, Tile::depth_bytes));
    const auto even_stages = static_cast<int>(schedule.stages - schedule.stages % (slicing.depth / tile_depth_));
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
        const bool repeats = inputs_[i].is_shared && inputs_[i].rows <= (i == 0 ? tile.m : tile.n);
        schedule.inputs[i] = {tma && inputs_[i].is_mappable,
                              repeats && !schedule.is_phased && slicing.count == 1 && rounds > 2 && even_stages >= 3};
    }
    schedule.ring_length = schedule.inputs[0].stays || schedule.inputs[1].stays ? even_stages : schedule.stages;
    const bool has_registers = tile.can_mend(2) && (!slicing.is_joined || tile.joined_words(2) >= tile.n / 2);
    if ((is_windowed(part_.a) || is_windowed(part_.b)) && tile.residents == 1 && has_registers) schedule.producers = 2;
    return schedule;
}

// The constants from here on were fitted to timings on an H100 and an H200. Only the order of the estimates matters.

Scheduler::Input Scheduler::input_of(const View& view) const {
    const auto [along, width] = *tensor_cores::vectors_of(view);
    const bool is_along_depth = along == Along::columns;
    const auto size = static_cast<std::int64_t>(size_of(view.storage.type));
    const std::int64_t line = length_of(is_along_depth ? view.columns : view.rows);
    const double locating = is_along_depth ? 0 : 0.46 * static_cast<double>(view.columns.size() - 1);
    const double elements = number(length_of(view.rows)) * number(part_.k()) * number(part_.batch);
    return {.rows = length_of(view.rows),
            .is_along_depth = is_along_depth,
            // TMA is slow on lines that are mostly outside the matrix.
            .is_mappable = tensor_cores::is_mappable(view) && (line * size >= line_bytes / 2 || part_.allows_tf32),
            .is_shared = part_.batch == 1 || view.batch_stride == 0,
            .has_whole_lines = (is_along_depth ? view.rows : view.columns)[0].stride * size % line_bytes == 0,
            .gathering = (1.66 + (is_windowed(view) ? 0.56 : 0) + locating) * 16 / number(width * size),
            .bytes = std::min(static_cast<double>(view.storage.extent), elements * number(size))};
}

double Scheduler::step_cycles(const Tile& tile, const Schedule& schedule) const {
    constexpr double mapped_line = 0.88, made_up_line = 2.56, cached_line = 2.13, straddling = 1.63;
    constexpr double latency = 1370, gathering_turn = 70;
    const double rounds = std::ceil(schedule.jobs / schedule.groups), depth = number(std::min(part_.k(), tile_depth_));
    double gathering = 0, mapping = 0, requests = 0;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
        if (schedule.inputs[i].stays) continue;
        const Input& input = inputs_[i];
        const std::int64_t side = i == 0 ? tile.m : tile.n, tiles = ceil_div(input.rows, side);
        const double blocks = number(ceil_div(std::min(side, input.rows), 64));
        const bool is_aligned = input.has_whole_lines && (input.is_along_depth || side % 64 == 0 || tiles == 1);
        const double lines = (input.is_along_depth ? number(std::min(side, input.rows)) : blocks * depth) *
                             (is_aligned ? 1 : straddling);
        const double past_edge = tiles > 1 ? number(tiles * side - input.rows) / std::min(number(tiles), rounds) : 0;
        requests += lines;
        if (schedule.inputs[i].is_mapped) {
            mapping += lines * mapped_line + (input.is_along_depth ? past_edge : blocks * (64 - depth)) * made_up_line;
        } else {
            gathering += number(round_up(side, input.is_along_depth ? 1 : 64)) * input.gathering;
        }
    }
    if (schedule.gathers()) gathering += gathering_turn;
    const double load = schedule.groups / profile_.cores;
    return soft_maximum({std::ceil(load) * soft_maximum({tile.m * tile.n / 32.0, mapping, gathering}),
                         load * requests * cached_line, latency / std::max(schedule.ring_length - 1, 1)});
}

double Scheduler::steps_of_busiest(const Schedule& schedule, const Slicing& slicing) const {
    const double rounds = std::ceil(schedule.jobs / schedule.groups);
    if (!schedule.is_phased) return rounds * number(slicing.depth / tile_depth_);
    const Phases& phases = *part_.phases;
    const std::int64_t in_tap = ceil_div(part_.k() / phases.taps, tile_depth_);
    double all = 0, deepest = 0;
    for (std::int64_t phase = 0; phase < phases.count; ++phase) {
        const double steps = number(std::max<std::int64_t>(phases.taps_of(phase) * in_tap, 1));
        all += steps * schedule.jobs / number(phases.count);
        deepest = std::max(deepest, steps);
    }
    return std::max(deepest, all / schedule.groups + (rounds > 1 ? all / schedule.jobs / 2 : 0));
}

double Scheduler::estimated_cycles(const Tile& tile, bool tma, Slicing slicing) const {
    constexpr double setting_out = 75, ending = 410, writing_maps = 1380, cache_bytes = 40e6;
    constexpr double enqueuing = tensor_cores::enqueuing_cycles, copying = 3000;
    slicing.is_joined = joins(part_, tile, slicing.count);
    const Schedule schedule = this->schedule(tile, tma, slicing);
    const double column = schedule.buffers == 0  ? 10.5
                          : schedule.c_is_mapped ? 3
                          : c_vector_ == 8       ? 3.4
                          : c_vector_ == 4       ? 5.7
                                                 : 11;
    const double storing = tile.n * tile.consumers() * column * std::sqrt(std::ceil(schedule.groups / profile_.cores));
    const double busiest = steps_of_busiest(schedule, slicing) * step_cycles(tile, schedule) +
                           std::ceil(schedule.jobs / schedule.groups) * (storing + ending);
    const double bytes = inputs_[0].bytes + inputs_[1].bytes +
                         job_count(part_, 1, 1, slicing) * (schedule.buffers == 0 || slicing.is_joined ? 4 : 2);
    const double memory = bytes / profile_.cores / (bytes > cache_bytes ? 13.7 : 20);
    const double cycles = soft_maximum({busiest, memory}) + std::ceil(schedule.jobs / profile_.cores) * setting_out +
                          (schedule.has_maps() ? writing_maps : 0) +
                          (slicing.is_joined ? std::ceil(schedule.jobs / schedule.groups) *
                                                   tensor_cores::joining_cycles(tile.m, tile.n, slicing.count)
                                             : summing_cycles(part_, slicing, profile_));
    const double copies = (is_copy(part_.a) ? 1 : 0) + (is_copy(part_.b) ? 1 : 0);
    const double mends = part_.omits_padding && !tile.can_mend() ? 1 : 0;
    return soft_maximum({cycles + copies * copying + mends * enqueuing,
                         (copies + mends + (slicing.needs_summing() ? 2 : 1)) * enqueuing});
}

std::vector<Config> Scheduler::ranked_configs() const {
    const bool can_map = !part_.phases && (inputs_[0].is_mappable || inputs_[1].is_mappable || c_is_mappable_);
    Ranking<Config> ranking(part_, profile_.cores);
    for (Tile tile : candidates) {
        if (part_.phases && !tile.can_mend()) continue;  // A launch that mended would have to read all of C.
        // Where the old values of C are much of the work, it pays to load them further ahead.
        const bool is_short = part_.k() <= 4 * tile_depth_;
        if (part_.reads_c && c_is_mappable_ && is_short && tile.residents == 1) tile.buffers = 4;
        for (const bool tma : {false, true}) {
            if (part_.allows_tf32 ? !tma : tma && !can_map) continue;
            ranking.add(
                tile_depth_, [&](const Slicing& slicing) { return estimated_cycles(tile, tma, slicing); },
                [&](int slices) { return config_of(tile, tma, slices); });
        }
    }
    return ranking.in_order();
}

}  // namespace lockstep::solvers::hopper
