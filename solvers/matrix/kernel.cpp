#include "solvers/matrix/kernel.hpp"

#include <algorithm>
#include <cmath>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"

namespace lockstep::solvers::matrix {
namespace {

using tensor_cores::Vectors;

constexpr std::array<Tile, 9> tiles{
    {{256, 128}, {128, 256}, {128, 128}, {256, 64}, {64, 256}, {128, 64}, {64, 128}, {128, 32}, {64, 64}}};

/// Whether cp.async can copy it as it lies. It transposes nothing, and fragments of i8 cannot be read across their
/// lines.
bool suits_async(const Instruction& instruction, Vectors input) {
    return instruction.unit->has_ptx &&
           (instruction.input != DataType::i8 || (input.along == Along::columns && input.width == 16));
}

void define_register_loader(LaunchBuilder& launch, char name, const View& view, Vectors input) {
    const bool is_turned = input.along == Along::rows;
    const bool is_ragged = length_of(view.rows) % input.width != 0;
    // What follows a short vector reaches no stored result, and is inside the operand if a later column is.
    const bool ends_at_last_column =
        !is_windowed(view) && std::ranges::all_of(view.columns, [](const Mode& mode) { return mode.stride > 0; });
    launch.define(concat(name, "_ALONG_DEPTH"), 1)
        .define(concat(name, "_TURNED"), is_turned ? 1 : 0)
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

/// A group then has twice the warps, stages of twice the depth, and a core to itself.
bool Kernel::is_double(const Tile& tile) const {
    return is_async_ && instruction_.input != DataType::f64 && tile.m * tile.n > 128 * 128;
}

int Kernel::threads(const Tile& tile) const { return instruction_.unit->threads * (is_double(tile) ? 2 : 1); }
int Kernel::depth_bytes(const Tile& tile) const { return stage_depth_bytes * (is_double(tile) ? 2 : 1); }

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
    return std::min(is_async_ ? 4 : 2,
                    room / tensor_cores::stage_bytes(tile.m, tile.n, b_is_along_depth, depth_bytes(tile)));
}

Objection Kernel::tile_refusal(const Tile& tile) const {
    if (std::ranges::count(tiles, tile) == 0) return "it has no tile of that size";
    if (sum_registers(tile) > instruction_.unit->most_sums) return "the tile's sums do not fit in registers";
    if (stages(tile) < 2) return "two stages of the tile do not fit in local memory";
    return {};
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

/// Only the order of the results matters.
double Kernel::estimated_cycles(const Tile& tile, const Slicing& slicing) const {
    const double groups = std::ceil(job_count(part_, tile.m, tile.n, slicing) / profile_.cores);
    const double resident =
        std::clamp(std::floor(1.0 * profile_.register_file / threads(tile) / registers(tile)), 1.0, groups);
    const auto steps = static_cast<double>(ceil_div(slicing.depth, tile_depth_));
    const double step = tile.m * tile.n / instruction_.rate + (tile.m + tile.n) / 2.0, store = tile.m * tile.n / 8.0;
    const double waiting = std::ceil(groups / resident) * (steps + 5) * 400;
    const double alone = is_double(tile) ? 1.5 * store : 0;  // No other group multiplies while it starts and stores.
    return std::hypot(groups * (steps * step + store + alone), waiting) + summing_cycles(part_, slicing, profile_);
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

backend::Launch Kernel::launch(const Tile& tile, const Slicing& slicing) const {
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
    return launch.in_grid(launch_size(part_, tile.m, tile.n, slicing), threads(tile),
                          effort(tile, slicing.depth / tile_depth_), device_);
}

}  // namespace lockstep::solvers::matrix
