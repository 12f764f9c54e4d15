// 3x3 convolutions on GPUs with a quarter of the multiplications: kernels/tiled/winograd.cl turns both factors into
// spectra, the tiled family runs 36 matrix products, and a last transform gives the result.
#include "solvers/winograd.hpp"

#include <algorithm>

#include "solvers/arithmetic.hpp"
#include "solvers/problems/problems.hpp"
#include "solvers/roles.hpp"
#include "solvers/solvers.hpp"
#include "solvers/tiled/family.hpp"
#include "solvers/tiled/planes.hpp"

namespace lockstep::solvers {
namespace tiled::spectral {
namespace {

using winograd::positions;

/// A pass takes as many images as have this many values in their spectra, and at least one.
constexpr std::int64_t values_in_pass = std::int64_t{1} << 27;

/// A matrix of tiles by channels for each position, in the order in which the tensor has them.
struct Spectra {
    Role role;
    std::int64_t start;
    Planes planes;
    std::int64_t down = 1, across = 1;
    bool channels_first = down * across == 1 || is_channels_last(planes);

    [[nodiscard]] std::int64_t tiles() const { return planes.items * down * across; }
    [[nodiscard]] std::int64_t tile_stride() const { return channels_first ? round_up(planes.channels, 8) : 1; }
    [[nodiscard]] std::int64_t channel_stride() const { return channels_first ? 1 : round_up(tiles(), 8); }
    [[nodiscard]] std::int64_t position_stride() const {
        return channels_first ? tiles() * tile_stride() : planes.channels * channel_stride();
    }
    [[nodiscard]] std::int64_t end() const { return start + positions * position_stride(); }
    [[nodiscard]] Storage storage() const { return {role, DataType::f32, start, static_cast<std::size_t>(end()) * 4}; }

    /// With its tiles along one axis, and its channels along the other.
    [[nodiscard]] View view(Along of_tiles) const {
        View view{storage(),
                  full_alignment,
                  position_stride(),
                  {{tiles(), tile_stride()}},
                  {{planes.channels, channel_stride()}}};
        if (of_tiles == Along::columns) std::swap(view.rows, view.columns);
        return view;
    }
};

std::int64_t values_of_image(const winograd::Shape& shape) {
    return positions * round_up(shape.tiles_along(0) * shape.tiles_along(1), 8) *
           (round_up(shape.slid.channels, 8) + round_up(shape.tiled.channels, 8));
}

class Planner {
public:
    Planner(const Task& task, const DeviceInfo& device)
        : task_(task),
          device_(device),
          shape_(task),
          of_w_{shape_.writes_w ? spectra_role : backend::derived_role, 0, filters()},
          passes_(ceil_div(shape_.tiled.items, std::max<std::int64_t>(values_in_pass / values_of_image(shape_), 1))) {}

    [[nodiscard]] std::int64_t passes() const { return passes_; }

    [[nodiscard]] Contraction product(std::int64_t pass) const {
        const auto [slid, tiled] = images_of(pass);
        if (shape_.writes_w) {
            return normalised(
                {positions, tiled.view(Along::columns), slid.view(Along::columns), of_w_.view(Along::rows), pass > 0});
        }
        const View filters = of_w_.view(shape_.turns ? Along::columns : Along::rows);
        return normalised({positions, slid.view(Along::rows), filters, tiled.view(Along::rows), false});
    }

    [[nodiscard]] Plan plan(const Config& config) const {
        Plan plan;
        std::size_t extent = 0;
        if (!shape_.writes_w) plan.steps.emplace_back(spread(of_w_, 3));
        for (std::int64_t pass = 0; pass < passes_; ++pass) {
            const auto [slid, tiled] = images_of(pass);
            extent = std::max(extent, tiled.storage().extent);
            plan.steps.emplace_back(spread(slid, 6));
            if (shape_.writes_w) plan.steps.emplace_back(spread(tiled, 4));
            const Contraction part = product(pass);
            Plan products = make_family()->plan(part, device_, config);
            for (backend::Step& step : products.steps) fix_coefficients(std::get<backend::Launch>(step), part.reads_c);
            append(plan, std::move(products));
            if (!shape_.writes_w) plan.steps.emplace_back(collect(tiled, 4));
        }
        if (shape_.writes_w) {
            plan.steps.emplace_back(collect(of_w_, 3));
        } else {
            plan.derived = {shape_.conv.w.region.storage.role, of_w_.storage().extent};
        }
        move_to_workspace(plan, spectra_role, extent);
        return plan;
    }

private:
    [[nodiscard]] Planes filters() const {
        Planes w = shape_.conv.w;
        if (!shape_.turns) return w;
        w.region.storage.start += 2 * (w.strides[0] + w.strides[1]);
        w.strides = {-w.strides[0], -w.strides[1]};
        return w;
    }

    /// The spectra of the slid image and of the tiled one.
    [[nodiscard]] std::pair<Spectra, Spectra> images_of(std::int64_t pass) const {
        const std::int64_t first = shape_.tiled.items * pass / passes_, end = shape_.tiled.items * (pass + 1) / passes_;
        const auto spectra = [&](Planes planes, std::int64_t start) {
            planes.region.storage.start += first * planes.item_stride;
            planes.items = end - first;
            return Spectra{spectra_role, start, planes, shape_.tiles_along(0), shape_.tiles_along(1)};
        };
        const Spectra slid = spectra(shape_.slid, shape_.writes_w ? of_w_.end() : 0);
        return {slid, spectra(shape_.tiled, slid.end())};
    }

    [[nodiscard]] backend::Launch transform(const Spectra& spectra, int side, bool spreads) const {
        const auto& given = std::get<Convolution>(task_.problem);
        const Planes& planes = spectra.planes;
        PlanesLaunch launch("tiled/winograd.cl", spreads ? "winograd_spread" : "winograd_collect", given.type,
                            given.type, std::max(largest_span(shape_.conv), spectra.end()), device_);
        const std::int64_t count =
            launch.add_tiling({planes.items, planes.channels, spectra.down, spectra.across},
                              spectra.channels_first ? TileOrder::channels_first : TileOrder::channels_last);
        const Vectors vectors = has_vectors(task_, planes, Vectors::of_rows) ? Vectors::of_rows : Vectors::none;
        launch.add_planes(spreads ? 'a' : 'c', planes, spreads ? Access::read : Access::write, vectors);
        launch.define("SIDE", side).buffer("spectra", spectra.storage(), spreads ? Access::write : Access::read);
        launch.index("position_stride", spectra.position_stride());
        launch.index("item_stride", spectra.down * spectra.across * spectra.tile_stride());
        launch.index("channel_stride", spectra.channel_stride());
        launch.index("row_stride", spectra.across * spectra.tile_stride());
        launch.index("column_stride", spectra.tile_stride());
        if (spreads) {
            launch.define("TOP", side == 6 ? shape_.origin(0) : 0).define("LEFT", side == 6 ? shape_.origin(1) : 0);
        } else {
            launch.alpha_and_beta();
            launch.add_ending(given);
        }
        return launch.over_items(count, device_, {.instructions = 1024});
    }

    [[nodiscard]] backend::Launch spread(const Spectra& spectra, int side) const {
        return transform(spectra, side, true);
    }
    [[nodiscard]] backend::Launch collect(const Spectra& spectra, int side) const {
        return transform(spectra, side, false);
    }

    const Task& task_;
    const DeviceInfo& device_;
    winograd::Shape shape_;
    Spectra of_w_;
    std::int64_t passes_;
};

class TiledWinograd final : public SolverOf<Convolution> {
public:
    TiledWinograd() : SolverOf("tiled.winograd") {}

    [[nodiscard]] Features features() const override { return plane_features(); }

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        constexpr std::int64_t most_passes = 1024;
        if (Objection objection = winograd::refusal(std::get<Convolution>(task.problem))) return objection;
        const winograd::Shape shape(task);
        if (shape.tiles_along(0) * shape.tiles_along(1) > largest_size || values_of_image(shape) > largest_size) {
            return "the spectra of one image have more than 2^31 values";
        }
        const Planner planner(task, device);
        if (planner.passes() > most_passes) return concat("it would take more than ", most_passes, " passes");
        return make_family()->refusal(planner.product(0), device);
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        if (!profile_of(device).is_simt) return "it is made for GPUs";
        const winograd::Shape shape(task);
        constexpr double cycles_of_launches = 20000, products_in_cycle = 100;
        return winograd::drawback(shape, {50, task.constant == shape.conv.w.region.storage.role ? 20.0 : 50.0,
                                          cycles_of_launches * products_in_cycle * profile_of(device).cores});
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        return make_family()->configs(Planner(task, device).product(0), device);
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        return Planner(task, device).plan(config);
    }
};

}  // namespace
}  // namespace tiled::spectral

SolverPointer make_tiled_winograd() { return std::make_shared<tiled::spectral::TiledWinograd>(); }

}  // namespace lockstep::solvers
