// The family that runs f32 on Hopper's 16-bit tensor cores: kernels/hopper/split.cl.
#include <algorithm>
#include <cmath>

#include "solvers/contraction/view_arguments.hpp"
#include "solvers/families.hpp"
#include "solvers/hopper/tiles.hpp"
#include "solvers/tensor_cores/family.hpp"

namespace lockstep::solvers {
namespace hopper {
namespace {

class Split final : public Family {
public:
    [[nodiscard]] std::string name() const override { return "split"; }
    [[nodiscard]] Features features() const override { return tensor_cores::real_features(); }
    [[nodiscard]] bool runs_epilogues() const override { return true; }

    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const override {
        if (Objection objection = device_refusal(device)) return objection;
        if (part.a.storage.type != DataType::f32) return "it takes f32";
        if (part.k() < stage_depth) return "in so short a sum its error could exceed that of ordinary f32";
        for (const View* view : {&part.a, &part.b, &part.c}) {
            if (Objection objection = view_refusal(*view)) return objection;
        }
        return {};
    }

    [[nodiscard]] Objection drawback(const Contraction& given, const DeviceInfo& device) const override {
        const Contraction part = upright(given);
        const Profile profile = profile_of(device);
        const Config best = configs(given, device).front();
        const double cycles =
            estimated_cycles(part, best["tile_n"], slice_depth(part, best["slices"], stage_depth), profile);
        // The tiled family's, on an H200.
        constexpr double setting_out = 6000, terms_in_cycle = 85;
        const double terms = job_count(part, 1, 1, {}) * static_cast<double>(part.k());
        if (cycles < setting_out + terms / terms_in_cycle / profile.cores) return {};
        return "it would leave most of its tiles empty, or most cores idle";
    }

    [[nodiscard]] std::vector<Config> configs(const Contraction& given, const DeviceInfo& device) const override {
        const Contraction part = upright(given);
        const Profile profile = profile_of(device);
        Ranking<Config> ranking(part, profile.cores);
        for (const int tile_n : {128, 96, 64, 32}) {
            ranking.add(
                stage_depth, [&](const Slicing& slicing) { return estimated_cycles(part, tile_n, slicing, profile); },
                [&](int slices) { return Config{{"tile_n", tile_n}, {"slices", slices}}; });
        }
        return ranking.in_order();
    }

    [[nodiscard]] Plan plan(const Contraction& part, const DeviceInfo& device, const Config& config) const override {
        const int tile_n = config["tile_n"];
        if (tile_n < 32 || tile_n > 128 || tile_n % 32 != 0)
            fail(ErrorKind::unsupported, "tile_n must be 32, 64, 96 or 128");
        return in_slices(upright(part), config["slices"], stage_depth, device,
                         [&](const Contraction& sliced, const Slicing& slicing) {
                             // docs/verification.md shows that a stage errs no more than a running sum of its depth.
                             return Plan{.steps = {launch_for(sliced, slicing, tile_n, device)},
                                         .numerics = {.roundings = stage_depth + slicing.depth / stage_depth}};
                         });
    }

private:
    static constexpr int tile_m = 128, stage_depth = 32;

    /// Only a tile's columns can be few.
    static Contraction upright(const Contraction& part) {
        const auto waste = [](std::int64_t rows, std::int64_t columns) {
            return static_cast<double>(round_up(rows, tile_m)) * static_cast<double>(round_up(columns, 32));
        };
        return waste(part.m(), part.n()) > 1.25 * waste(part.n(), part.m()) ? transposed(part) : part;
    }

    static double estimated_cycles(const Contraction& part, int tile_n, const Slicing& slicing,
                                   const Profile& profile) {
        constexpr double setting_out = 7000, stage = 1150, stage_column = 12, stored_column = 21;
        const double rounds = std::ceil(job_count(part, tile_m, tile_n, slicing) / profile.cores);
        const double stages = static_cast<double>(slicing.depth) / stage_depth;
        return setting_out + rounds * (stages * (stage + stage_column * tile_n) + stored_column * tile_n) +
               summing_cycles(part, slicing, profile);
    }

    static backend::Launch launch_for(const Contraction& part, const Slicing& slicing, int tile_n,
                                      const DeviceInfo& device) {
        const double jobs = job_count(part, tile_m, tile_n, slicing);
        if (jobs > largest_size) fail(ErrorKind::unsupported, "there are over 2^31 tiles");
        const auto across = [](const View& input) {
            return tensor_cores::Vectors{contiguous_axis(input) == Along::rows ? Along::columns : Along::rows, 1};
        };
        LaunchBuilder launch("hopper/split.cl", "split_contract", DataType::f32);
        tensor_cores::add_shared_parts(launch, part, slicing, {tile_m, tile_n, 4, 0, 0},
                                       {across(part.a), across(part.b)});
        launch.define("TF32", 0).for_exact_architecture().limit_registers(128);
        launch.scalar("batches", static_cast<std::uint32_t>(part.batch));
        const double groups = std::ceil(jobs / std::ceil(jobs / profile_of(device).cores));
        return launch.in_groups(static_cast<std::int64_t>(groups), 4 * Tile::warpgroup);
    }
};

}  // namespace
}  // namespace hopper

SolverPointer make_split_gemm() { return make_gemm_solver(std::make_shared<hopper::Split>()); }
SolverPointer make_split_conv() { return make_conv_solver(std::make_shared<hopper::Split>()); }

}  // namespace lockstep::solvers
