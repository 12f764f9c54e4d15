// The family for Hopper's tensor cores: kernels/hopper/contract.cl.
#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/families.hpp"
#include "solvers/hopper/tiles.hpp"
#include "solvers/tensor_cores/family.hpp"

namespace lockstep::solvers {
namespace hopper {
namespace {

class Hopper final : public tensor_cores::TensorCoreFamily {
public:
    [[nodiscard]] std::string name() const override { return "hopper"; }

    [[nodiscard]] Features features() const override {
        Features features = tensor_cores::real_features();
        features.push_back(Feature::int8);
        return features;
    }

    [[nodiscard]] double flops_in_launch(DataType /*input*/, const DeviceInfo& /*device*/) const override {
        return 1.3e9;
    }

    [[nodiscard]] bool can_mend(const Contraction& /*part*/, const DeviceInfo& /*device*/,
                                const Config& config) const override {
        return tile_of(config).can_mend();
    }

private:
    [[nodiscard]] int depth_bytes() const override { return Tile::depth_bytes; }

    [[nodiscard]] Objection device_refusal(const DeviceInfo& device) const override {
        return hopper::device_refusal(device);
    }

    [[nodiscard]] Objection input_refusal(const Contraction& part, const DeviceInfo& device) const override {
        return part.a.storage.type == DataType::i8 ? Objection() : TensorCoreFamily::input_refusal(part, device);
    }

    [[nodiscard]] std::vector<Config> ranked_configs(const Contraction& part, const DeviceInfo& device) const override {
        return Scheduler(part, device).ranked_configs();
    }

    [[nodiscard]] bool joins_slices(const Contraction& part, const DeviceInfo& /*device*/,
                                    const Config& config) const override {
        return !tile_refusal(tile_of(config)) && joins(part, tile_of(config), config["slices"]);
    }

    [[nodiscard]] Plan contract(const Contraction& part, const Slicing& slicing, const DeviceInfo& device,
                                const Config& config) const override {
        const Tile tile = tile_of(config);
        if (const Objection objection = tile_refusal(tile)) fail(ErrorKind::unsupported, *objection);
        if (config["tma"] != 0 && config["tma"] != 1) fail(ErrorKind::unsupported, "tma must be 0 or 1");
        const Schedule schedule = Scheduler(part, device).schedule(tile, config["tma"] == 1, slicing);
        if (schedule.stages < 2) fail(ErrorKind::unsupported, "two stages of the tile do not fit in local memory");
        if (schedule.jobs > largest_size) fail(ErrorKind::unsupported, "there are over 2^31 tiles");
        if (part.allows_tf32 && schedule.gathers()) {
            fail(ErrorKind::unsupported, "only TMA rounds to TF32, and it does not load both inputs");
        }

        LaunchBuilder launch =
            tensor_cores::contraction_launch("hopper/contract.cl", "hopper_contract", part, slicing,
                                             {tile.m, tile.n, schedule.stages, schedule.buffers, tile.chunk()});
        if (tile.residents > 1) launch.limit_registers(tile.registers());
        launch.for_exact_architecture()
            .define("C_MAPPED", schedule.c_is_mapped ? 1 : 0)
            .define("PRODUCERS", schedule.producers);
        if (part.omits_padding && tile.can_mend()) launch.define("MENDS", 1);
        for (const auto& [name, input] : {std::pair{'A', schedule.inputs[0]}, {'B', schedule.inputs[1]}}) {
            launch.define(concat(name, "_MAPPED"), input.is_mapped ? 1 : 0);
            if (input.is_mapped) launch.define(concat(name, "_RAGGED"), 0);
        }
        launch.scalar("batches", static_cast<std::uint32_t>(part.batch))
            .scalar("ring_length", static_cast<std::uint32_t>(schedule.ring_length))
            .scalar("a_stays", static_cast<std::uint32_t>(schedule.inputs[0].stays))
            .scalar("b_stays", static_cast<std::uint32_t>(schedule.inputs[1].stays));
        if (schedule.is_phased) tensor_cores::add_phases(launch, part);
        const Storage parts =
            tensor_cores::add_joining(launch, part, slicing, {tile.m, tile.n}, tile.joined_words(schedule.producers));

        constexpr std::int64_t bytes_of_three_maps = 384;
        const auto groups = static_cast<std::int64_t>(schedule.groups);
        const Storage maps = storage_of(backend::workspace_role, {DataType::i8, {groups * bytes_of_three_maps}});
        if (schedule.has_maps()) launch.buffer("all_maps", maps, Access::write);
        const int threads =
            tile.consumers() * Tile::warpgroup + (schedule.gathers() ? schedule.producers * Tile::warpgroup : 32);
        Plan plan{schedule.has_maps() ? maps.extent : 0, {launch.in_groups(groups, threads)}};
        if (slicing.is_joined) move_to_workspace(plan, partial_role, parts.extent);
        return plan;
    }
};

}  // namespace
}  // namespace hopper

SolverPointer make_hopper_gemm() { return make_gemm_solver(std::make_shared<hopper::Hopper>()); }
SolverPointer make_hopper_conv() { return make_conv_solver(std::make_shared<hopper::Hopper>()); }

}  // namespace lockstep::solvers
