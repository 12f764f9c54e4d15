// The matrix family on whichever instructions the device has: real, simulated, or emulated by LOCKSTEP_EMULATE.
#include <doctest/doctest.h>

#include <algorithm>

#include "backend/text.hpp"
#include "support.hpp"

namespace lockstep::test {
namespace {

bool is_of_matrix_family(const Explanation::Candidate& candidate) {
    return candidate.applies && candidate.solver.starts_with("mma.");
}

bool matrix_family_takes(const Problem& problem) {
    return device_can_run(problem) && std::ranges::any_of(handle().explain(problem).candidates, is_of_matrix_family);
}

bool skips_without_matrix_units() {
    return skips_unless(matrix_family_takes(Gemm{.m = 8, .n = 8, .k = 8, .type = DataType::f16}), "matrix units");
}

Pick in_tile(const std::string& config) {
    return [config](const Explanation::Candidate& candidate) {
        return is_of_matrix_family(candidate) ? std::vector{config} : std::vector<std::string>{};
    };
}

Pick in_smallest_tile(int slices = 1) { return in_tile(concat("tile_m=64,tile_n=64,slices=", slices)); }

/// In each of these types that the chip has an instruction for.
void check_gemm_in(std::initializer_list<DataType> types, Gemm gemm, const Pick& pick = in_smallest_tile()) {
    int taken = 0;
    for (const DataType type : types) {
        gemm.type = type;
        gemm.allow_tf32 = type == DataType::f32;
        if (!matrix_family_takes(gemm)) continue;
        check_every_solver(gemm, pick);
        ++taken;
    }
    CHECK(taken > 0);
}

TEST_SUITE_BEGIN("matrix");

TEST_CASE("matrix units: a first GEMM") {
    if (skips_without_matrix_units()) return;
    check_gemm_in({DataType::f16}, {.m = 72, .n = 40, .k = 168, .alpha = 2, .beta = -1});
}

TEST_CASE("matrix units: every type, with both factors along the depth and along the rows") {
    if (skips_without_matrix_units()) return;
    using enum DataType;
    check_gemm_in({bf16, i8, f32, f64}, {.m = 80, .n = 35, .k = 144, .trans_a = Transpose::yes});
    check_gemm_in({f16, i8, f32, f64}, {.m = 72, .n = 40, .k = 131, .trans_b = Transpose::yes, .beta = 1});
}

TEST_CASE("matrix units: short and narrow vectors") {
    if (skips_without_matrix_units()) return;
    using enum DataType;
    check_gemm_in({bf16, i8, f32, f64}, {.m = 67, .n = 21, .k = 139, .beta = 1, .lda = 72, .ldb = 144});
    check_gemm_in({f16, i8}, {.m = 68, .n = 21, .k = 140});
    check_gemm_in({f16}, {.m = 67, .n = 21, .k = 75, .trans_b = Transpose::yes});  // Both are packed.
}

TEST_CASE("matrix units: every tile") {
    if (skips_without_matrix_units()) return;
    const Gemm gemm{.m = 264, .n = 260, .k = 72, .type = DataType::f16};
    const auto unsliced = [](const Explanation::Candidate& candidate) {
        std::vector<std::string> configs =
            is_of_matrix_family(candidate) ? candidate.configs : std::vector<std::string>{};
        std::erase_if(configs, [](const std::string& config) { return config.find("slices=1,") == std::string::npos; });
        return configs;
    };
    for_each_result(ops::Inputs(gemm, ops::Data::integers), [](const std::vector<double>&) {}, unsliced);
}

TEST_CASE("matrix units: depths on either side of a round of the main loop, in the widest tile and the narrowest") {
    if (skips_without_matrix_units()) return;
    const auto widest = [](const Explanation::Candidate& candidate) {
        for (const std::string tile : {"tile_m=256,tile_n=128,", "tile_m=128,tile_n=128,"}) {
            const auto is_it = [&](const std::string& config) { return config.starts_with(tile); };
            if (std::ranges::any_of(candidate.configs, is_it)) return in_tile(tile + "slices=1")(candidate);
        }
        return std::vector<std::string>{};
    };
    for (const DataType type : {DataType::f16, DataType::i8}) {
        const auto tile = static_cast<std::int64_t>(64 / size_of(type));
        for (const std::int64_t k : {std::int64_t{1}, 2 * tile, 2 * tile + 1, 3 * tile, 4 * tile, 5 * tile - 1}) {
            // Both factors run along their rows, and B's last vector is short.
            const Gemm gemm{.m = 136, .n = 21, .k = k, .type = type, .trans_b = Transpose::yes, .ldb = 24};
            for (const Pick& pick : {Pick(widest), in_smallest_tile(2)})
                for_each_result(ops::Inputs(gemm, ops::Data::integers), [](const std::vector<double>&) {}, pick);
        }
    }
}

TEST_CASE("matrix units: the largest tile in other types, with short vectors and in slices") {
    if (skips_without_matrix_units()) return;
    const auto has_largest = [](const Explanation::Candidate& candidate) {
        const auto is_largest = [](const std::string& config) { return config.starts_with("tile_m=256,tile_n=128,"); };
        return is_of_matrix_family(candidate) && std::ranges::any_of(candidate.configs, is_largest);
    };
    const Explanation offered = handle().explain(Gemm{.m = 512, .n = 512, .k = 512, .type = DataType::f16});
    if (skips_unless(std::ranges::any_of(offered.candidates, has_largest), "matrix units with room for it")) return;
    for (const DataType type : {DataType::bf16, DataType::f32, DataType::i8}) {
        const Gemm gemm{.m = 260,
                        .n = 132,
                        .k = type == DataType::bf16 ? 284 : 272,
                        .type = type,
                        .trans_a = Transpose::yes,
                        .beta = 1,
                        .allow_tf32 = type == DataType::f32};
        if (!matrix_family_takes(gemm)) continue;
        for_each_result(
            ops::Inputs(gemm, ops::Data::integers), [](const std::vector<double>&) {},
            in_tile("tile_m=256,tile_n=128,slices=3"));
    }
}

TEST_CASE("matrix units: slices, bias, activation and lists of batches") {
    if (skips_without_matrix_units()) return;
    Gemm gemm{.m = 40, .n = 24, .k = 208, .trans_a = Transpose::yes, .beta = 2, .batch = 3};
    gemm.bias = Bias::per_row;
    gemm.activation = {.slope = 2, .low = -9};
    gemm.offsets_a = {16, 0, 160};
    gemm.offsets_b = {32, 32, 0};
    gemm.offsets_c = {1008, 2400, 0};
    for (const int slices : {1, 3}) check_gemm_in({DataType::f16, DataType::i8}, gemm, in_smallest_tile(slices));
}

TEST_CASE("matrix units: an epilogue in the product's kernel") {
    if (skips_without_matrix_units()) return;
    Gemm gemm{.m = 72, .n = 40, .k = 96, .type = DataType::f16, .alpha = 0.25, .bias = Bias::per_row};
    gemm.epilogue = {"silu(y) * gain", {}, {{"gain", 0.5}}};
    CHECK(handle().explain(gemm, {"mma.gemm", "tile_m=64,tile_n=64,slices=1"}).steps.size() == 1);
    check_gemm_in({DataType::f16}, gemm);
}

TEST_CASE("dot products of a GPU: ragged tiles, slices, lists of batches and padding") {
    if (skips_without_matrix_units()) return;
    const auto in_slices = [](const Explanation::Candidate& candidate) {
        const std::string tile = "tile_m=32,tile_n=32,tile_k=8,item_m=4,item_n=4,slices=";
        return candidate.solver.starts_with("tiled.dot_") ? std::vector{tile + "1", tile + "3"}
                                                          : std::vector<std::string>{};
    };
    for (const DataType type : {DataType::i8, DataType::f16}) {
        Gemm gemm{.m = 35, .n = 37, .k = 148, .type = type, .trans_a = Transpose::yes, .beta = 2, .batch = 2};
        // NVIDIA has none for f16.
        if (std::ranges::none_of(handle().explain(gemm).candidates, [&](const Explanation::Candidate& candidate) {
                return candidate.applies && !in_slices(candidate).empty();
            }))
            continue;
        gemm.bias = Bias::per_column;
        gemm.offsets_a = {12, 0};
        check_every_solver(gemm, in_slices);
        check_every_solver(Convolution{.type = type,
                                       .batch = 2,
                                       .in_channels = 16,
                                       .out_channels = 9,
                                       .image = {7, 6},
                                       .filter = {3, 3},
                                       .padding = {1, 1},
                                       .stride = {2, 1},
                                       .layout = Layout::nhwc},
                           in_slices);
    }
}

TEST_CASE("matrix units: complex numbers, where the real ones have an instruction") {
    if (skips_without_matrix_units()) return;
    for (const DataType type : {DataType::cf32, DataType::cf64}) {
        const Gemm gemm{
            .m = 19, .n = 21, .k = 23, .type = type, .trans_a = Transpose::conjugate, .beta = 1, .alpha_imag = 1};
        const DataType real = type == DataType::cf32 ? DataType::f32 : DataType::f64;
        CHECK(matrix_family_takes(gemm) == matrix_family_takes(Gemm{.m = 8, .n = 8, .k = 8, .type = real}));
        if (matrix_family_takes(gemm)) check_every_solver(gemm, in_smallest_tile());
    }
}

TEST_CASE("matrix units: padded convolutions in each direction") {
    if (skips_without_matrix_units()) return;
    using enum Direction;
    Convolution conv{.batch = 2,
                     .in_channels = 16,
                     .out_channels = 24,
                     .image = {7, 6},
                     .filter = {3, 3},
                     .padding = {1, 1},
                     .stride = {2, 1}};
    for (const Direction direction : {forward, backward_data, backward_weights}) {
        conv.direction = direction;
        for (const auto& [type, layout] : {std::pair{DataType::f16, direction == forward ? Layout::nchw : Layout::nhwc},
                                           {DataType::f32, Layout::nchw},
                                           {DataType::i8, Layout::nhwc}}) {
            if (type == DataType::i8 && direction != forward) continue;
            conv.type = type, conv.layout = layout;
            if (type == DataType::f16 || matrix_family_takes(conv)) check_every_solver(conv, in_smallest_tile());
        }
    }
}

TEST_CASE("matrix units: a strided gradient's phases in one launch") {
    if (skips_without_matrix_units()) return;
    for (const std::int64_t side : {3, 1}) {  // With one tap, three of the phases have none.
        const Convolution conv{.direction = Direction::backward_data,
                               .type = DataType::f16,
                               .batch = 2,
                               .in_channels = 64,
                               .out_channels = 40,
                               .image = {5, 6},
                               .filter = {side, side},
                               .padding = {side / 2, side / 2},
                               .stride = {2, 2},
                               .layout = Layout::nhwc,
                               .beta = 1};
        const Explanation chosen = handle().explain(conv, {"mma.conv", "tile_m=64,tile_n=64,slices=1"});
        if (skips_unless(chosen.config.find("fold=") != std::string::npos, "NVIDIA's matrix units")) return;
        CHECK(chosen.steps.size() == 1);
        check_every_solver(conv, in_smallest_tile());
    }
}

TEST_SUITE_END();

}  // namespace
}  // namespace lockstep::test
