// Depthwise convolutions, other small groups and outputs of few channels, on GPUs: kernels/tiled/direct.cl.
#include <algorithm>
#include <map>

#include "ops/product/product.hpp"
#include "solvers/families.hpp"
#include "solvers/tiled/direct_planner.hpp"

namespace lockstep::solvers {
namespace tiled::direct {
namespace {

constexpr std::int64_t most_taps = 128, most_held = 400, most_padding = 1 << 20;

class TiledDirect final : public SolverOf<Convolution> {
public:
    explicit TiledDirect(bool for_groups)
        : SolverOf(for_groups ? "tiled.grouped" : "tiled.direct"), for_groups_(for_groups) {}

    [[nodiscard]] Features features() const override {
        Features features = line_features();
        features.push_back(Feature::int8);
        return features;
    }

    [[nodiscard]] bool runs_epilogue(const Task& /*task*/) const override { return true; }

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& /*device*/) const override {
        constexpr std::int64_t most_in_group = 16, most_outputs = 4, most_phases = 64;
        const Shape shape(task);
        if ((shape.conv.groups > 1) != for_groups_)
            return for_groups_ ? "it is for several groups" : "it takes no groups";
        if (for_groups_ && std::max(shape.writes, shape.reads) > most_in_group) {
            return concat("a group has more than ", most_in_group, " channels");
        }
        if (!for_groups_ && (shape.writes_w || shape.writes > most_outputs)) {
            return concat("it writes images of up to ", most_outputs, " channels");
        }
        if (shape.taps() > most_taps) return concat("the filter has more than ", most_taps, " taps");
        for (const Coordinates& values : {shape.conv.padding, shape.conv.stride, shape.conv.dilation}) {
            if (std::ranges::max(values) > most_padding) return "the padding, stride or dilation exceeds 2^20";
        }
        if (shape.unit(0) * shape.unit(1) > most_phases || Tile(shape, 1, 1, 1).held(shape) > most_held) {
            return "its smallest tile does not fit in registers";
        }
        if (shape.writes_w && std::max(element_count(shape.tiled.region.tensor) / shape.tiled.channels,
                                       element_count(shape.conv.w.region.tensor)) > largest_size) {
            return "there are more than 2^31 pixels or weights";
        }
        return {};
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        if (!profile_of(device).is_simt) return "it is made for GPUs";
        const Shape shape(task);
        if (for_groups_ && shape.writes * shape.reads > 64) return "its groups are large enough for matrix products";
        if (!for_groups_ && shape.reads > 8 && is_channels_last(shape.patched)) {
            return "it reads one channel at a time, and they lie last";
        }
        if (!for_groups_ && shape.reads * shape.taps() > element_count(shape.tiled.region.tensor) / 16) {
            return "there are too few pixels for the length of their sums";
        }
        return {};
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        constexpr std::size_t most_configs = 10;
        const Shape shape(task);
        // Where even the smallest tile spills, it still beats a matrix product of one row.
        const double room = std::max<double>(profile_of(device).most_held, Tile(shape, 1, 1, 1).held(shape));
        std::multimap<double, Config> by_time;
        for (const int lanes : {1, 2, 3, 4}) {
            if (shape.lane_channels() % lanes != 0) continue;
            // The lanes of a depthwise tile share nothing but their vectors.
            if (shape.is_depthwise && lanes > 1 && (lanes < 4 || !is_channels_last(shape.tiled))) continue;
            for (const int height : {1, 2, 4, 7}) {
                for (const int width : {1, 2, 4}) {
                    const Tile tile(shape, height, width, lanes);
                    if (tile.held(shape) > room) continue;
                    const Planner planner(task, shape, tile, device);
                    by_time.emplace(planner.estimated_time(),
                                    Config{{"height", height},
                                           {"width", width},
                                           {"lanes", lanes},
                                           {share_of(shape), static_cast<int>(planner.usual_share())}});
                }
            }
        }
        std::vector<Config> configs;
        for (const auto& [time, config] : by_time) {
            if (configs.size() < most_configs) configs.push_back(config);
        }
        // For a caller with no workspace.
        if (shape.writes_w && configs[0]["slices"] > 1) configs.push_back(configs[0].changed_by("slices=1"));
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        const Shape shape(task);
        const int height = config["height"], width = config["width"], lanes = config["lanes"];
        const int share = config[share_of(shape)];
        if (std::min({height, width, lanes, share}) < 1 || std::max({height, width, lanes}) > 16) {
            fail(ErrorKind::unsupported, "height, width and lanes must be from 1 to 16, and ", share_of(shape),
                 " at least 1");
        }
        if (shape.lane_channels() % lanes != 0)
            fail(ErrorKind::unsupported, "lanes must divide ", shape.lane_channels());
        const Tile tile(shape, height, width, lanes);
        if (tile.held(shape) > most_held) fail(ErrorKind::unsupported, "the tile does not fit in registers");
        const Planner planner(task, shape, tile, device);
        return shape.writes_w ? planner.weights_plan(share)
                              : planner.image_plan(std::min<std::int64_t>(share, tile.counts.down));
    }

private:
    static const char* share_of(const Shape& shape) { return shape.writes_w ? "slices" : "run"; }

    bool for_groups_;
};

}  // namespace
}  // namespace tiled::direct

SolverPointer make_tiled_grouped() { return std::make_shared<tiled::direct::TiledDirect>(true); }
SolverPointer make_tiled_direct() { return std::make_shared<tiled::direct::TiledDirect>(false); }

}  // namespace lockstep::solvers
