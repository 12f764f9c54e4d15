// Convolutions in groups of 4, 8, 16 or 32 channels on NVIDIA's matrix units: kernels/matrix/grouped.cl.
#include <algorithm>
#include <map>
#include <ranges>

#include "solvers/contraction/slices.hpp"
#include "solvers/families.hpp"
#include "solvers/matrix/instructions.hpp"
#include "solvers/tiled/patches.hpp"

namespace lockstep::solvers {
namespace matrix::grouped {
namespace {

using tiled::direct::Reach;
using tiled::direct::Shape;

constexpr int team = 128, slab = 64, cells_in_step = 16, most_cells = 512;
constexpr std::int64_t pixel_bytes = 128, gap = 16;  // In local memory.

/// A group's size and local memory, and how many are to share a core.
struct Room {
    int teams, groups_on_core, bytes, stages;

    [[nodiscard]] int threads() const { return teams * team; }
};

/// Each group of a weights gradient leaves a slice to be summed, so they are few and large, and load further ahead.
Room room_for(const Shape& shape, const DeviceInfo& device) {
    constexpr int ample_bytes = 192 << 10;
    const Profile profile = profile_of(device);
    if (!shape.writes_w) return {1, 3, local_room(device, profile, team, 3), 2};
    const int bytes = local_room(device, profile, 2 * team, 1);
    return bytes >= ample_bytes ? Room{2, 1, bytes, 3} : Room{2, 2, bytes, 2};
}

/// Whether its channels lie last, in aligned runs of 8.
bool has_runs(const Task& task, const Planes& planes) {
    const auto is_aligned = [](const Mode& mode) { return mode.size == 1 || mode.stride % 8 == 0; };
    return planes.vector_stride == 1 && planes.channels % 8 == 0 &&
           task.alignment_of(planes.region.storage.role) % 16 == 0 && is_aligned({planes.items, planes.item_stride}) &&
           is_aligned({planes.sizes[0], planes.strides[0]}) && is_aligned({planes.sizes[1], planes.strides[1]});
}

/// Its height and width count cells.
struct Tile {
    std::int64_t height, width;
    Reach down, across;
    tiled::TileCounts counts;

    Tile(const Shape& shape, std::int64_t its_height, std::int64_t its_width)
        : height(its_height),
          width(its_width),
          down(shape.conv, 0, height * shape.unit(0)),
          across(shape.conv, 1, width * shape.unit(1)),
          counts{shape.tiled.items, 1, ceil_div(shape.tiled.sizes[0], down.tile),
                 ceil_div(shape.tiled.sizes[1], across.tile)} {}

    [[nodiscard]] std::int64_t cells() const { return round_up(height * width, cells_in_step); }
    [[nodiscard]] std::int64_t count() const { return counts.items * counts.down * counts.across; }
    /// Of the patch, with what makes the banks of the next row of cells follow on from those of this one.
    [[nodiscard]] std::int64_t row_bytes() const {
        constexpr std::int64_t banks = pixel_bytes / gap;
        const std::int64_t least = across.span() * banks + (across.span() - 1) / across.pixel_move;
        const auto misfit = [&](std::int64_t vectors) {
            return ((vectors * down.pixel_move - width) % banks + banks) % banks;
        };
        return std::ranges::min(std::views::iota(least, least + banks), {}, misfit) * gap;
    }
    [[nodiscard]] std::int64_t stage_bytes(const Shape& shape) const {
        return down.span() * row_bytes() + (shape.writes_w ? height * width * (pixel_bytes + gap) : 0);
    }
};

class Planner {
public:
    Planner(const Task& task, const DeviceInfo& device)
        : task_(task),
          given_(std::get<Convolution>(task.problem)),
          shape_(task),
          device_(device),
          profile_(profile_of(device)),
          room_(room_for(shape_, device)),
          slabs_(ceil_div(shape_.tiled.channels, slab)) {}

    [[nodiscard]] std::vector<Config> configs() const {
        constexpr std::size_t most_tiles = 4;
        std::vector<Config> configs;
        std::vector<Tile> tiles = ranked_tiles();
        tiles.erase(tiles.begin() + static_cast<std::ptrdiff_t>(std::min(tiles.size(), most_tiles)), tiles.end());
        for (const int groups_on_core :
             {room_.groups_on_core, std::max(room_.groups_on_core - 1, 1), 2 * room_.groups_on_core}) {
            for (const Tile& tile : tiles) {
                const std::int64_t slices = slices_for(tile, groups_on_core);
                const Config config{{"height", static_cast<int>(tile.height)},
                                    {"width", static_cast<int>(tile.width)},
                                    {"slices", static_cast<int>(slices)}};
                if (std::ranges::count(configs, config) == 0) configs.push_back(config);
            }
        }
        // For a caller with no workspace.
        if (shape_.writes_w && configs[0]["slices"] > 1) configs.push_back(configs[0].changed_by("slices=1"));
        return configs;
    }

    [[nodiscard]] Plan plan(const Instruction& instruction, const Config& config) const {
        const int height = config["height"], width = config["width"];
        if (std::min({height, width, config["slices"]}) < 1)
            fail(ErrorKind::unsupported, "height, width and slices must be at least 1");
        if (std::max(height, width) > most_cells || !fits(Tile(shape_, height, width)))
            fail(ErrorKind::unsupported, "the tile does not fit in local memory");
        const Tile tile(shape_, height, width);
        const std::int64_t slice_tiles = ceil_div(tile.count(), config["slices"]);
        const Slicing slicing{ceil_div(tile.count(), slice_tiles), slice_tiles};
        return shape_.writes_w ? weights_plan(instruction, tile, slicing) : image_plan(instruction, tile, slicing);
    }

    [[nodiscard]] bool fits(const Tile& tile) const {
        const std::int64_t zeros = shape_.writes_w ? tile.row_bytes() : 0;
        return tile.cells() <= most_cells && room_.stages * tile.stage_bytes(shape_) + zeros <= room_.bytes;
    }

private:
    [[nodiscard]] std::int64_t slices_to_fill(int groups_on_core) const {
        return std::max<std::int64_t>(std::int64_t{groups_on_core} * profile_.cores / slabs_, 1);
    }

    /// Of those that cut the image evenly, from the least work.
    [[nodiscard]] std::vector<Tile> ranked_tiles() const {
        const auto sides = [&](std::size_t axis) {
            const std::int64_t cells = ceil_div(shape_.tiled.sizes.at(axis), shape_.unit(axis));
            std::vector<std::int64_t> even;
            for (std::int64_t side = 1; side <= std::min<std::int64_t>(cells, most_cells); ++side) {
                if (ceil_div(cells, ceil_div(cells, side)) == side) even.push_back(side);
            }
            return even;
        };
        // In the time that it takes to copy a pixel. A weights gradient has no other group to hide its waits.
        const double waiting = shape_.writes_w ? 300 : 48, of_cell = shape_.reads == 32 ? 5 : 3;
        const std::int64_t slices = slices_to_fill(room_.groups_on_core);
        std::multimap<double, Tile> by_work;
        for (const std::int64_t height : sides(0)) {
            for (const std::int64_t width : sides(1)) {
                const Tile tile(shape_, height, width);
                if (!fits(tile)) break;
                const auto in_slice = static_cast<double>(ceil_div(tile.count(), slices)),
                           held = static_cast<double>(tile.stage_bytes(shape_)) / pixel_bytes;
                // Nothing hides the loads of the first tile.
                by_work.emplace(in_slice * (held + of_cell * static_cast<double>(tile.cells()) + waiting) + held, tile);
            }
        }
        std::vector<Tile> tiles;
        for (const auto& [work, tile] : by_work) tiles.push_back(tile);
        return tiles;
    }

    [[nodiscard]] std::int64_t slices_for(const Tile& tile, int groups_on_core) const {
        double most_tiles = most_steps(effort_of(tile, 1), room_.threads(), profile_);
        if (shape_.writes_w) {
            const std::int64_t accurate = longest_running_sum(shape_.conv.w.region.storage.type, true) / tile.cells();
            most_tiles = std::min(most_tiles, static_cast<double>(accurate));
        }
        const std::int64_t wanted = ceil_div(tile.count(), slices_to_fill(groups_on_core));
        return ceil_div(tile.count(),
                        static_cast<std::int64_t>(std::clamp(most_tiles, 1.0, static_cast<double>(wanted))));
    }

    /// A step is a tile.
    [[nodiscard]] Effort effort_of(const Tile& tile, std::int64_t steps) const {
        const std::int64_t pixels = tile.stage_bytes(shape_) / pixel_bytes;
        const auto rounds = static_cast<double>(tile.cells() + pixels) / cells_in_step;
        const double in_round = static_cast<double>(shape_.taps()) * (is_emulated(profile_) ? 1536 : 32);
        return {.steps = static_cast<double>(steps),
                .instructions = rounds * (in_round + 128),
                .loop_rounds = rounds * (is_emulated(profile_) ? in_round : 1)};
    }

    void start(tiled::PlanesLaunch& launch, const Instruction& instruction, const Tile& tile,
               const Slicing& slicing) const {
        add_instruction(launch, instruction, profile_);
        launch.define("GROUP_CHANNELS", shape_.reads)
            .define("ROOM", room_.bytes)
            .define("STAGES", room_.stages)
            .define("TEAMS", room_.teams);
        launch.limit_registers(168);
        tile.down.define_in(launch, "_H");
        tile.across.define_in(launch, "_W");
        for (const auto& [name, value] : {std::pair{"channels", shape_.tiled.channels},
                                          {"height", tile.height},
                                          {"width", tile.width},
                                          {"patch_height", tile.down.span()},
                                          {"patch_width", tile.across.span()},
                                          {"row_bytes", tile.row_bytes()},
                                          {"stage_bytes", tile.stage_bytes(shape_)},
                                          {"slice_tiles", slicing.depth}})
            launch.scalar(name, static_cast<std::uint32_t>(value));
        if (shape_.writes_w && slicing.count > 1) {
            launch.real("alpha", 1).real("beta", 0);
        } else {
            launch.alpha_and_beta();
        }
        launch.add_tiling(tile.counts, tiled::TileOrder::items_last);
        launch.add_planes('a', shape_.patched, Access::read, tiled::Vectors::of_channels);
    }

    [[nodiscard]] Plan image_plan(const Instruction& instruction, const Tile& tile, const Slicing& slicing) const {
        tiled::PlanesLaunch launch("matrix/grouped.cl", "mma_grouped", given_.type, given_.type,
                                   tiled::largest_span(shape_.conv), device_);
        start(launch, instruction, tile, slicing);
        const Planes& w = shape_.conv.w;
        const bool has_pairs = tiled::has_vectors(task_, w, tiled::Vectors::of_channels);
        launch.define("W_PAIRS", has_pairs ? 1 : 0).define("DATA_GRADIENT", shape_.writes_x ? 1 : 0);
        launch.add_filters(shape_.conv);
        launch.add_planes('c', shape_.tiled, Access::write, tiled::Vectors::of_channels);
        launch.add_ending(given_, task_.epilogue);
        return {
            .steps = {launch.in_grid(slabs_ * slicing.count, room_.threads(), effort_of(tile, slicing.depth), device_)},
            .numerics = {.roundings = shape_.reads * shape_.taps(), .uses_matrix_units = true}};
    }

    [[nodiscard]] Plan weights_plan(const Instruction& instruction, const Tile& tile, const Slicing& slicing) const {
        const Planes written = slicing.count > 1 ? partial_filters(shape_.conv.w, slicing) : shape_.conv.w;
        tiled::PlanesLaunch launch("matrix/grouped.cl", "mma_grouped_weights", given_.type, written.region.storage.type,
                                   tiled::largest_span(shape_.conv), device_);
        start(launch, instruction, tile, slicing);
        launch.define("WEIGHTS_GRADIENT", 1);
        launch.add_planes('b', shape_.tiled, Access::read, tiled::Vectors::of_channels);
        const bool has_vectors = slicing.count > 1 ? written.vector_stride == 1
                                                   : tiled::has_vectors(task_, written, tiled::Vectors::of_channels);
        launch.add_planes('c', written, Access::write,
                          has_vectors ? tiled::Vectors::of_channels : tiled::Vectors::none);
        launch.scalar("c_slice", slicing.count > 1 ? written.item_stride * written.items : 0);
        Plan plan{
            .steps = {launch.in_grid(slabs_ * slicing.count, room_.threads(), effort_of(tile, slicing.depth), device_)},
            .numerics = {.roundings = slicing.depth * tile.cells() + slicing.count, .uses_matrix_units = true}};
        if (slicing.count > 1) {
            plan.workspace = written.region.storage.extent;
            plan.steps.emplace_back(sum_filters(shape_.conv.w, slicing, device_));
        }
        return plan;
    }

    const Task& task_;
    const Convolution& given_;
    Shape shape_;
    const DeviceInfo& device_;
    Profile profile_;
    Room room_;
    std::int64_t slabs_;
};

/// Groups of 32 half fill a tile of wgmma's. That loses only where reading a patch once repays the time that this
/// kernel takes to load its weights, or to store its slices.
bool suits_wgmma(const Shape& shape, const Profile& profile) {
    if (shape.reads < 32 || profile.matrix_units != backend::chips::MatrixUnits::wgmma) return false;
    const std::int64_t on_core = element_count(shape.conv.y.region.tensor) / profile.cores;
    if (!shape.writes_w) return on_core < 36000;
    return on_core < 60000 || std::ranges::max(shape.conv.stride) > 1;
}

class MatrixGrouped final : public SolverOf<Convolution> {
public:
    MatrixGrouped() : SolverOf("mma.grouped") {}

    [[nodiscard]] Features features() const override { return line_features(); }
    [[nodiscard]] bool runs_epilogue(const Task& /*task*/) const override { return true; }

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        constexpr std::int64_t most_taps = 9, most_phases = 4, most_padding = 1 << 20;
        constexpr std::array<std::int64_t, 4> group_sizes{4, 8, 16, 32};
        if (Objection objection = units_.refusal(device)) return objection;
        const Shape shape(task);
        const DataType type = shape.patched.region.storage.type;
        const Instruction* instruction = units_.instruction(device, type);
        if (size_of(type) != 2 || instruction == nullptr || !instruction->unit->has_ptx)
            return "it takes f16 and bf16, on NVIDIA's chips";
        if (shape.conv.groups == 1 || shape.reads != shape.writes || std::ranges::count(group_sizes, shape.reads) == 0)
            return "it takes several groups, each of 4, 8, 16 or 32 channels on both sides";
        if (!has_runs(task, shape.tiled) || !has_runs(task, shape.patched))
            return "it needs channels that lie last, in aligned runs of 8";
        if (shape.taps() > most_taps) return concat("the filter has more than ", most_taps, " taps");
        for (const Coordinates& values : {shape.conv.padding, shape.conv.stride, shape.conv.dilation}) {
            if (std::ranges::max(values) > most_padding) return "the padding, stride or dilation exceeds 2^20";
        }
        if (shape.unit(0) * shape.unit(1) > most_phases)
            return concat("the stride makes more than ", most_phases, " phases");
        if (!Planner(task, device).fits({shape, 1, 1})) return "its smallest tile does not fit in local memory";
        if (std::max(element_count(shape.tiled.region.tensor) / shape.tiled.channels,
                     element_count(shape.conv.w.region.tensor)) > largest_size)
            return "there are more than 2^31 pixels or weights";
        return {};
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        const Shape shape(task);
        if (Objection objection = units_.drawback(device, shape.patched.region.storage.type)) return objection;
        if (suits_wgmma(shape, profile_of(device))) return "wgmma is quicker on such a layer";
        constexpr std::int64_t widest_dilation = 4;
        if (std::ranges::max(shape.conv.dilation) > widest_dilation)
            return "most of a patch would lie between its taps";
        if (shape.conv.y.sizes[0] * shape.conv.y.sizes[1] < cells_in_step / 2) return "its tiles would be nearly empty";
        return {};
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        return Planner(task, device).configs();
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        return Planner(task, device)
            .plan(*units_.instruction(device, std::get<Convolution>(task.problem).type), config);
    }

private:
    Units units_;
};

}  // namespace
}  // namespace matrix::grouped

SolverPointer make_mma_grouped() { return std::make_shared<matrix::grouped::MatrixGrouped>(); }

}  // namespace lockstep::solvers
