#include "solvers/matrix/kernel.hpp"

#include <algorithm>
#include <cmath>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "solvers/common/roles.hpp"

namespace lockstep::solvers::matrix {
namespace {

using tensor_cores::Vectors;

constexpr int joined_words = 64;

constexpr std::array<Tile, 9> tiles{
    {{256, 128}, {128, 256}, {128, 128}, {256, 64}, {64, 256}, {128, 64}, {64, 128}, {128, 32}, {64, 64}}};

/// Whether cp.async can copy it as it lies. It transposes nothing, and fragments of i8 cannot be read across their
/// lines.
bool suits_async(const Instruction& instruction, Vectors input) {
    return instruction.unit->has_ptx &&
           (instruction.input != DataType::i8 || (input.along == Along::columns && input.width == 16));
}

/// The option LINEAR of kernels/matrix/through_registers.h.
bool is_linear(const View& view) {
    const auto size = static_cast<std::int64_t>(size_of(view.storage.type));
    if (is_windowed(view) || view.columns.size() > 1 || length_of(view.columns) <= stage_depth_bytes / size * 2)
        return false;
    const auto goes_back = [](const Mode& mode) { return mode.stride < 0; };
    return std::ranges::none_of(view.rows, goes_back) && std::ranges::none_of(view.columns, goes_back) &&
           reach_of(view) < UINT32_MAX / size;
}

void define_register_loader(LaunchBuilder& launch, char name, const View& view, Vectors input) {
    const bool is_turned = input.along == Along::rows;
    const bool is_ragged = length_of(view.rows) % input.width != 0;
    // What follows a short vector reaches no stored result, and is inside the operand if a later column is.
    const bool ends_at_last_column =
        !is_windowed(view) && std::ranges::all_of(view.columns, [](const Mode& mode) { return mode.stride > 0; });
    launch.define(concat(name, "_ALONG_DEPTH"), 1)
        .define(concat(name, "_TURNED"), is_turned ? 1 : 0)
        .define(concat(name, "_LINEAR"), is_linear(view) ? 1 : 0)
        .define(concat(name, "_OVERREADS"), !is_turned || !is_ragged || ends_at_last_column ? 1 : 0);
}

}  // namespace

bool is_short(const Instruction& instruction) {
    return size_of(instruction.input) == 2 || (instruction.input == DataType::f32 && instruction.unit->rounds_f32);
}

std::optional<Vectors> vectors_for(const Instruction& instruction, const View& input) {
    if (is_short(instruction)) return tensor_cores::vectors_of(input);
    constexpr std::int64_t word = 4, most_turned = 8;
    const auto size = static_cast<std::int64_t>(size_of(instruction.input));
    for (std::int64_t width = 16 / size; width > 1 && width * size >= word; width /= 2) {
        if (length_of(input.columns) % width == 0 && has_vectors(input, Along::columns, width)) {
            return Vectors{Along::columns, width};
        }
        if (width <= most_turned && length_of(input.rows) % width == 0 && has_vectors(input, Along::rows, width)) {
            return Vectors{Along::rows, width};
        }
    }
    if (size >= word) return Vectors{contiguous_axis(input), 1};
    for (const Along along : {Along::columns, Along::rows}) {  // The last vector is short.
        if (has_vectors(input, along, word)) return Vectors{along, word};
    }
    return std::nullopt;
}

Kernel::Kernel(const Instruction& instruction, const Contraction& part, const DeviceInfo& device)
    : instruction_(instruction),
      part_(part),
      device_(device),
      profile_(profile_of(device)),
      inputs_{vectors_for(instruction, part.a).value(), vectors_for(instruction, part.b).value()},
      tile_depth_(tensor_cores::tile_depth(part, stage_depth_bytes)),
      is_async_(suits_async(instruction, inputs_[0]) && suits_async(instruction, inputs_[1])) {}

bool Kernel::is_phased(const Slicing& slicing) const { return is_async_ && part_.phases && slicing.count == 1; }

/// A group then has twice the waves. With cp.async it also has stages of twice the depth, and a core to itself.
bool Kernel::is_double(const Tile& tile) const {
    if (instruction_.unit->has_ptx)
        return is_async_ && instruction_.input != DataType::f64 && tile.m * tile.n > 128 * 128;
    return instruction_.unit->threads == 128 && tile.m * tile.n > 128 * 64;
}

int Kernel::threads(const Tile& tile) const { return instruction_.unit->threads * (is_double(tile) ? 2 : 1); }
int Kernel::depth_bytes(const Tile& tile) const { return stage_depth_bytes * (is_async_ && is_double(tile) ? 2 : 1); }

int Kernel::sum_registers(const Tile& tile) const {
    return tile.m * tile.n / threads(tile) * (instruction_.input == DataType::f64 ? 2 : 1);
}

/// A limit on NVIDIA's chips, and elsewhere an estimate.
int Kernel::registers(const Tile& tile) const {
    const int sums = sum_registers(tile);
    if (!instruction_.unit->has_ptx) return sums + 64;
    return sums == 128 || !is_async_ ? 255 : sums == 64 ? 168 : 128;
}

int Kernel::stages(const Tile& tile) const {
    const int room = local_room(device_, profile_, threads(tile), is_double(tile) ? 1 : 3);
    const bool b_is_along_depth = !is_async_ || inputs_[1].along == Along::columns;
    const int most_async = is_double(tile) ? 3 : 4;
    return std::min(is_async_ ? most_async : 2,
                    room / tensor_cores::stage_bytes(tile.m, tile.n, b_is_along_depth, depth_bytes(tile)));
}

int Kernel::residents(const Tile& tile) const {
    const int by_registers = profile_.register_file / threads(tile) / registers(tile);
    const int by_memory = instruction_.unit->core_kibibytes * 1024 / (2 * (tile.m + tile.n) * stage_depth_bytes);
    return std::max(by_memory > 0 ? std::min(by_registers, by_memory) : by_registers, 1);
}

Objection Kernel::tile_refusal(const Tile& tile) const {
    if (std::ranges::count(tiles, tile) == 0) return "it has no tile of that size";
    // The other loaders need more registers for their addresses.
    const bool loads_lightly = instruction_.unit->has_ptx || (is_linear(part_.a) && is_linear(part_.b));
    if (sum_registers(tile) > (loads_lightly ? instruction_.unit->most_sums : 64))
        return "the tile's sums do not fit in registers";
    if (stages(tile) < 2) return "two stages of the tile do not fit in local memory";
    return {};
}

bool Kernel::joins(const Tile& tile, std::int64_t slices) const {
    return is_async_ && !is_emulated(profile_) && instruction_.input != DataType::f64 && !tile_refusal(tile) &&
           sum_registers(tile) <= joined_words &&
           tensor_cores::is_worth_joining(part_, tile.m, tile.n, slices, threads(tile) / instruction_.unit->wave);
}

double Kernel::jobs(const Tile& tile, const Slicing& slicing) const {
    return is_phased(slicing) ? tensor_cores::phased_job_count(part_, tile.m, tile.n)
                              : job_count(part_, tile.m, tile.n, slicing);
}

/// Of the deepest job. Tiles that pass through registers go in pairs.
std::int64_t Kernel::steps(const Slicing& slicing) const {
    if (is_phased(slicing)) return part_.phases->taps * ceil_div(part_.k() / part_.phases->taps, tile_depth_);
    return round_up(slicing.depth / tile_depth_, is_async_ ? 1 : 2);
}

/// A step is a stage. 64 instructions of NVIDIA's tensor cores take as long as some 500 others.
Effort Kernel::effort(const Tile& tile, std::int64_t steps) const {
    Effort effort{.steps = static_cast<double>(steps), .instructions = std::max(512.0, 4096 / instruction_.rate)};
    if (is_emulated(profile_)) {
        effort.loop_rounds = 4.0 * sum_registers(tile) * static_cast<double>(tile_depth_);
        effort.instructions = 8 * effort.loop_rounds;
    }
    return effort;
}

/// Only the order of the results matters. The figures for cp.async were fitted to an H200.
double Kernel::estimated_cycles(const Tile& tile, Slicing slicing) const {
    slicing.is_joined = joins(tile, slicing.count);
    const double groups = std::ceil(jobs(tile, slicing) / profile_.cores);
    const double rounds = std::ceil(groups / residents(tile));
    const auto deepest = static_cast<double>(steps(slicing));
    const double mean = is_phased(slicing) ? deepest * part_.phases->real_share() : deepest;
    const Unit& unit = *instruction_.unit;
    // Each wave reads the sides of its own part. NVIDIA's rates include that.
    const double reading =
        unit.has_ptx ? 0 : unit.factor_copies * std::sqrt(1.0 * tile.m * tile.n * threads(tile) / unit.wave);
    const double step = tile.m * tile.n / instruction_.rate + (tile.m + tile.n) * (is_async_ ? 1.3 : 0.5) + reading;
    // No other group multiplies while a double one starts and stores.
    const double store = tile.m * tile.n / (is_async_ && is_double(tile) ? 4.8 : 8);
    // cp.async runs far enough ahead that only a job's start waits for memory.
    const double waiting = rounds * (is_async_ ? 5000 : (mean + 5) * 400);
    const double cycles = std::hypot(std::max(groups * mean, deepest) * step + groups * store, waiting) +
                          (slicing.is_joined ? tensor_cores::joining_cycles(tile.m, tile.n, slicing.count)
                                             : summing_cycles(part_, slicing, profile_));
    return soft_maximum({cycles, (slicing.needs_summing() ? 2 : 1) * tensor_cores::enqueuing_cycles});
}

std::vector<Config> Kernel::ranked_configs() const {
    Ranking<Config> ranking(part_, std::int64_t{profile_.cores} * 4);
    for (const Tile& tile : tiles) {
        if (tile_refusal(tile) && tile != tiles.back()) continue;  // The last stays, so that its Plan can say why not.
        ranking.add(
            tile_depth_, [&](const Slicing& slicing) { return estimated_cycles(tile, slicing); },
            [&](int slices) { return Config{{"tile_m", tile.m}, {"tile_n", tile.n}, {"slices", slices}}; },
            most_steps(effort(tile, 1), threads(tile), profile_));
    }
    return ranking.in_order();
}

Plan Kernel::plan(const Tile& tile, const Slicing& slicing) const {
    if (const Objection objection = tile_refusal(tile)) fail(ErrorKind::unsupported, *objection);
    const Unit& unit = *instruction_.unit;
    LaunchBuilder launch("matrix/contract.cl", "mma_contract", instruction_.input);
    add_instruction(launch, instruction_, profile_);
    // Each of NVIDIA's warps has 64 rows.
    const int buffers = unit.has_ptx && size_of(part_.c.storage.type) == 2 ? 2 : 0;
    const tensor_cores::Shape shape{tile.m, tile.n, stages(tile), buffers,
                                    std::min(tile.m / 64 * tile.n / (threads(tile) / unit.wave), 32)};
    tensor_cores::add_shared_parts(launch, part_, slicing, shape, inputs_);

    launch.define("DEPTH_BYTES", depth_bytes(tile))
        .define("THREADS", threads(tile))
        .define("ASYNC", is_async_ ? 1 : 0)
        .limit_registers(registers(tile));
    if (!is_async_) {
        define_register_loader(launch, 'A', part_.a, inputs_[0]);
        define_register_loader(launch, 'B', part_.b, inputs_[1]);
    }
    if (unit.sum_run >= 4 && tensor_cores::output_vector(part_.c) >= 4) launch.define("C_VECTOR", 4);
    if (part_.omits_padding && can_mend()) launch.define("MENDS", 1);
    launch.scalar("batches", static_cast<std::uint32_t>(part_.batch));
    if (is_phased(slicing)) tensor_cores::add_phases(launch, part_);
    const Storage parts = tensor_cores::add_joining(launch, part_, slicing, {tile.m, tile.n}, joined_words);
    const auto groups = static_cast<std::int64_t>(std::min(jobs(tile, slicing), 0x1p62));
    Plan plan{0, {launch.in_grid(groups, threads(tile), effort(tile, steps(slicing)), device_)}};
    if (slicing.is_joined) move_to_workspace(plan, partial_role, parts.extent);
    return plan;
}

}  // namespace lockstep::solvers::matrix
