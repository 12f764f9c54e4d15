// 3x3 convolutions on CPUs with a quarter of the multiplications: kernels/cpu/winograd.cl turns both factors into
// spectra, a matrix product for each position sums over the channels, and a last transform gives the result.
#include <algorithm>

#include "backend/arithmetic.hpp"
#include "ops/product/product.hpp"
#include "solvers/common/winograd.hpp"
#include "solvers/cpu/lanes.hpp"
#include "solvers/cpu/launches.hpp"
#include "solvers/families.hpp"

namespace lockstep::solvers {
namespace cpu::spectral {
namespace {

using winograd::positions;

constexpr std::int64_t most_passes = 64, taps = 9;

/// A matrix for each position, in strips of channels that the products read in place: a vector for each tile.
struct Spectra {
    Role role;
    std::int64_t start, tiles, channels, lanes;

    [[nodiscard]] std::int64_t strips() const { return ceil_div(channels, lanes); }
    [[nodiscard]] std::int64_t strip() const { return strip_size(tiles, lanes); }
    // With an odd number of cache lines between them, a tile's values do not fall into one set of the cache.
    [[nodiscard]] std::int64_t position_stride() const { return (strips() | 1) * strip(); }
    [[nodiscard]] std::int64_t end() const { return start + positions * position_stride(); }
    [[nodiscard]] Storage storage() const { return {role, DataType::f32, start, static_cast<std::size_t>(end()) * 4}; }

    /// Its first `count` tiles.
    [[nodiscard]] View view(Form form, std::int64_t count) const {
        View view{storage(), full_alignment, position_stride(), strips_of(channels, lanes, strip()), {{count, lanes}}};
        if (form == Form::depth_strips) std::swap(view.rows, view.columns);
        return view;
    }
};

/// Items are cut into tiles, and rows of tiles into bands.
struct Tiling {
    std::int64_t items, down = 1, across = 1, band_tiles = 1;

    [[nodiscard]] std::int64_t bands() const { return ceil_div(down, band_tiles); }
    [[nodiscard]] std::int64_t tiles_before(std::int64_t band) const {
        return (band / bands() * down + band % bands() * band_tiles) * across;
    }
};

struct Pass {
    std::int64_t first_band, bands, tiles;
};

struct Shape : winograd::Shape {
    /// Their channels are the rows of the products.
    Planes filters = turns ? conv.w : with_items_as_channels(conv.w);

    using winograd::Shape::Shape;

    [[nodiscard]] Tiling tiling(std::int64_t band_tiles) const {
        return {tiled.items, tiles_along(0), tiles_along(1), std::min(band_tiles, tiles_along(0))};
    }
    /// The most rows of tiles whose pixels fit.
    [[nodiscard]] std::int64_t band_tiles_within(std::int64_t pixels) const {
        return std::min((pixels / slid.sizes[1] - 2) / 4, (pixels - taps) / (8 * tiled.sizes[1] + 2 * tiles_along(1)));
    }
};

class Planner {
public:
    Planner(const Task& task, const DeviceInfo& device, const Config& config)
        : given_(std::get<Convolution>(task.problem)),
          device_(device),
          shape_(task),
          tiling_(shape_.tiling(config["band"])) {
        const std::int64_t all_bands = tiling_.items * tiling_.bands();
        const std::int64_t passes = std::min({ceil_div(shape_.tiles(), config["tiles"]), all_bands, most_passes});
        std::int64_t most_tiles = 0;
        for (std::int64_t i = 0; i < passes; ++i) {
            const std::int64_t first = all_bands * i / passes, end = all_bands * (i + 1) / passes;
            passes_.push_back({first, end - first, tiling_.tiles_before(end) - tiling_.tiles_before(first)});
            most_tiles = std::max(most_tiles, passes_.back().tiles);
        }
        const Planes& w = shape_.filters;
        of_slid_ = {backend::workspace_role, 0, most_tiles, shape_.slid.channels, lanes_};
        of_tiled_ = {backend::workspace_role, of_slid_.end(), most_tiles, shape_.tiled.channels, lanes_};
        of_w_ = {backend::derived_role, 0, w.items, w.channels, lanes_};
    }

    Plan plan() {
        const Planes& w = shape_.filters;
        spread(w, 3, {w.items}, {0, w.items, w.items}, of_w_);
        for (const Pass& pass : passes_) {
            spread(shape_.slid, 6, tiling_, pass, of_slid_);
            collect(pass, multiply(pass));
        }
        return {of_tiled_.storage().extent,
                std::move(steps_),
                {w.region.storage.role, of_w_.storage().extent},
                shape_.numerics()};
    }

private:
    /// Filters are so small that a work-group takes several.
    static std::int64_t bands_at_once(int side) { return side == 3 ? 8 : 1; }

    [[nodiscard]] LaunchBuilder transform(std::string entry, int side, const Tiling& tiling, const Pass& pass,
                                          const Spectra& spectra) const {
        LaunchBuilder launch = lanes_launch("cpu/winograd.cl", std::move(entry), given_.type, given_.type, device_);
        const auto count = [&](const char* name, std::int64_t value) {
            launch.scalar(name, static_cast<std::uint32_t>(value));
        };
        count("channels", spectra.channels);
        count("tiles_down", tiling.down);
        count("tiles_across", tiling.across);
        count("bands", tiling.bands());
        count("band_tiles", tiling.band_tiles);
        launch.scalar("first_band", pass.first_band);
        count("band_count", pass.bands);
        count("bands_at_once", bands_at_once(side));
        return launch.scalar("position_stride", spectra.position_stride()).scalar("strip", spectra.strip());
    }

    void add(const LaunchBuilder& launch, int side, const Pass& pass, const Spectra& spectra) {
        steps_.emplace_back(launch.in_groups(spectra.strips() * ceil_div(pass.bands, bands_at_once(side)), 1));
    }

    [[nodiscard]] std::int64_t band_elements(const Planes& planes, int side, const Tiling& tiling) const {
        return std::min(4 * (tiling.band_tiles - 1) + side, planes.sizes[0]) * planes.sizes[1] * lanes_;
    }

    void spread(const Planes& planes, int side, const Tiling& tiling, const Pass& pass, const Spectra& spectra) {
        const auto origin = [&](std::size_t axis) { return side == 6 ? shape_.origin(axis) : 0; };
        LaunchBuilder launch = transform("winograd_spread", side, tiling, pass, spectra);
        launch.scalar("top", origin(0)).scalar("left", origin(1)).scalar("turns", shape_.turns ? 1U : 0U);
        launch.scalar("side", static_cast<std::uint32_t>(side))
            .scalar("height", static_cast<std::uint32_t>(side == 6 ? shape_.tiled.sizes[0] : 1))
            .scalar("width", static_cast<std::uint32_t>(side == 6 ? shape_.tiled.sizes[1] : 1));
        add_planes(launch, "image", planes, Access::read);
        launch.buffer("spectra", spectra.storage(), Access::write)
            .local_reals("pixels", band_elements(planes, side, tiling));
        add(launch, side, pass, spectra);
    }

    void collect(const Pass& pass, std::int64_t roundings_of_products) {
        LaunchBuilder launch = transform("winograd_collect", 4, tiling_, pass, of_tiled_);
        launch.scalar("top", shape_.origin(0)).scalar("left", shape_.origin(1)).scalar("turns", shape_.turns ? 1U : 0U);
        launch.scalar("slid_channels", static_cast<std::uint32_t>(shape_.slid.channels))
            .real("weight", winograd::weight_of_products(roundings_of_products));
        add_planes(launch.alpha_and_beta(), "image", shape_.tiled, Access::write);
        add_planes(launch, "slid", shape_.slid, Access::read);
        add_planes(launch, "w", shape_.filters, Access::read);
        launch.buffer("spectra", of_tiled_.storage(), Access::read);
        for (const char* name : {"pixels", "spare"}) launch.local_reals(name, band_elements(shape_.tiled, 4, tiling_));
        launch.local_reals("doubts", 2 * tiling_.band_tiles * tiling_.across * lanes_);
        add_ending(launch.local_reals("taps", taps * lanes_), given_);
        add(launch, 4, pass, of_tiled_);
    }

    /// Returns the roundings of its sums.
    std::int64_t multiply(const Pass& pass) {
        const Forms forms{Form::row_strips, Form::depth_strips};
        const Contraction part{positions, of_w_.view(forms.a, shape_.filters.items), of_slid_.view(forms.b, pass.tiles),
                               of_tiled_.view(Form::row_strips, pass.tiles), false};
        // The workspace is taken, so the sum cannot be cut into slices. With so many products it need not be.
        const Microkernel microkernel = ordinary_microkernel(DataType::f32, device_);
        const std::vector<Config> configs = ranked_configs(part, device_, microkernel, forms);
        const Config whole = *std::ranges::find(configs, 1, [](const Config& config) { return config["slices"]; });
        const Blocking blocking = blocking_of(part, device_, whole, microkernel, forms);
        backend::Launch launch = contract(part, blocking, device_);
        fix_coefficients(launch, false);
        steps_.emplace_back(std::move(launch));
        return blocking.depth + part.k() / blocking.depth;
    }

    const Convolution& given_;
    const DeviceInfo& device_;
    Shape shape_;
    Tiling tiling_;
    std::int64_t lanes_ = lanes_for(device_);
    std::vector<Pass> passes_;
    Spectra of_w_{}, of_slid_{}, of_tiled_{};
    std::vector<backend::Step> steps_;
};

class CpuWinograd final : public SolverOf<Convolution> {
public:
    CpuWinograd() : SolverOf("cpu.winograd") {}

    [[nodiscard]] Features features() const override { return plane_features(); }

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        if (Objection objection = device_refusal(device)) return objection;
        if (Objection objection = winograd::refusal(std::get<Convolution>(task.problem))) return objection;
        const Shape shape(task);
        if (shape.band_tiles_within(room_in_pixels(device)) < 1) {
            return "a row of tiles does not fit in local memory";
        }
        if (shape.tiled.items * shape.tiling(1).down > largest_size / shape.tiling(1).across)
            return "there are more than 2^31 tiles";
        return {};
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& /*device*/) const override {
        const Shape shape(task);
        return winograd::drawback(shape, {40, task.constant == shape.conv.w.region.storage.role ? 15.0 : 70.0});
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        const Shape shape(task);
        const std::int64_t room = std::min<std::int64_t>(room_in_pixels(device), 32768 / lanes_for(device));
        const std::int64_t down = shape.tiling(1).down;
        const std::int64_t band =
            ceil_div(down, ceil_div(down, std::max<std::int64_t>(shape.band_tiles_within(room), 1)));
        // A pass should stay in the last cache, and yet have tiles enough to pay for packing the filters again.
        const std::int64_t tile_bytes = positions * 4 * (shape.slid.channels + shape.tiled.channels);
        const std::int64_t in_cache =
            std::max<std::int64_t>((std::int64_t{2} << 20) * device.compute_units / tile_bytes, 128);
        std::vector<Config> configs;
        for (const std::int64_t tiles : {in_cache, in_cache * 4, in_cache / 4}) {
            const Config config{{"tiles", static_cast<int>(std::min(tiles, shape.tiles()))},
                                {"band", static_cast<int>(band)}};
            if (std::ranges::find(configs, config) == configs.end()) configs.push_back(config);
        }
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        const std::int64_t most = Shape(task).band_tiles_within(room_in_pixels(device));
        if (config["tiles"] < 1 || config["band"] < 1 || config["band"] > most) {
            fail(ErrorKind::unsupported, "tiles must be at least 1, and band from 1 to ", most);
        }
        return Planner(task, device, config).plan();
    }
};

}  // namespace
}  // namespace cpu::spectral

SolverPointer make_cpu_winograd() { return std::make_shared<cpu::spectral::CpuWinograd>(); }

}  // namespace lockstep::solvers
