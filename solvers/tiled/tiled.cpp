// The family for any GPU: kernels/tiled/contract.cl.
#include "backend/text.hpp"
#include "solvers/contraction/view_arguments.hpp"
#include "solvers/families.hpp"
#include "solvers/tiled/family.hpp"
#include "solvers/tiled/tiles.hpp"

namespace lockstep::solvers {
namespace tiled {
namespace {

using backend::chips::MainLoop;

backend::Launch contract(const Contraction& part, const Tile& tile, const Slicing& slicing, const DeviceInfo& device) {
    const DataType input = part.a.storage.type, real = arithmetic_type(input);
    const Profile profile = profile_of(device);
    LaunchBuilder launch = contraction_launch("tiled/contract.cl", "tiled_contract", part, slicing, device);
    launch.define("A_TILE", tile.m)
        .define("B_TILE", tile.n)
        .define("TILE_K", tile.k)
        .define("ITEM_M", tile.item_m)
        .define("ITEM_N", tile.item_n)
        .define("C_VECTOR", vector_width(part.c, Along::rows))
        .limit_registers(registers_of(tile, real, profile));
    for (const auto& [option, applies] : {
             std::pair{"PIPELINED", profile.main_loop == MainLoop::pipelined},
             {"STAGED", profile.main_loop == MainLoop::staged},
             {"READS_PAIRS", profile.reads_local_in_pairs && size_of(real) == 4},
             {"USE_MUL24", profile.fast_factor_bits == 24 && input == DataType::i8},
             {"USE_MUL16", profile.fast_factor_bits == 16 && input == DataType::i8},
         }) {
        if (applies) launch.define(option, 1);
    }
    return launch.in_grid(launch_size(part, tile.m, tile.n, slicing), tile.threads(), effort_of(tile, slicing.depth),
                          device);
}

class Tiled final : public Family {
public:
    [[nodiscard]] std::string name() const override { return "tiled"; }
    [[nodiscard]] Features features() const override { return all_features(); }
    [[nodiscard]] bool runs_epilogues() const override { return true; }
    [[nodiscard]] bool reads_lists() const override { return true; }

    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const override {
        for (const View* view : {&part.a, &part.b, &part.c}) {
            if (Objection objection = view_refusal(*view)) return objection;
        }
        return tile_refusal(smallest_tile, arithmetic_type(part.a.storage.type), device);
    }

    [[nodiscard]] Objection drawback(const Contraction& part, const DeviceInfo& device) const override {
        if (!profile_of(device).is_simt) return "it is made for GPUs";
        return emptiness(part);
    }

    [[nodiscard]] std::vector<Config> configs(const Contraction& part, const DeviceInfo& device) const override {
        return ranked_configs(part, device);
    }

    [[nodiscard]] Plan plan(const Contraction& part, const DeviceInfo& device, const Config& config) const override {
        const Tile tile = tile_of(config);
        if (const Objection objection = tile_refusal(tile, arithmetic_type(part.a.storage.type), device)) {
            fail(ErrorKind::unsupported, *objection);
        }
        return in_slices(part, config["slices"], tile.k, device,
                         [&](const Contraction& sliced, const Slicing& slicing) {
                             return Plan{.steps = {contract(sliced, tile, slicing, device)},
                                         .numerics = {.roundings = slicing.depth}};
                         });
    }
};

}  // namespace
}  // namespace tiled

std::shared_ptr<const Family> tiled::make_family() { return std::make_shared<tiled::Tiled>(); }

LaunchBuilder tiled::contraction_launch(std::string_view file, std::string entry, const Contraction& part,
                                        const Slicing& slicing, const DeviceInfo& device) {
    LaunchBuilder launch(file, std::move(entry), part.a.storage.type);
    launch.with_tiled_types(part.a.storage.type, part.c.storage.type, device);
    for (const auto& [name, view] : {std::pair{'A', &part.a}, {'B', &part.b}}) {
        const Along along = contiguous_axis(*view);
        launch.define(concat(name, "_ALONG_DEPTH"), along == Along::columns ? 1 : 0)
            .define(concat(name, "_VECTOR"), vector_width(*view, along));
    }
    add_contraction(launch, part, slicing);
    return launch;
}

SolverPointer make_tiled_gemm() { return make_gemm_solver(tiled::make_family()); }
SolverPointer make_tiled_conv() { return make_conv_solver(tiled::make_family()); }

}  // namespace lockstep::solvers
