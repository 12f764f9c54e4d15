// The families for matrix units, on problems that are too large for the solvers that any device runs.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "random_problems.hpp"
#include "support.hpp"

namespace lockstep::test {
namespace {

bool uses_tensor_cores(const Explanation::Candidate& candidate) {
    return candidate.applies && (candidate.solver.starts_with("hopper.") || candidate.solver.starts_with("mma.") ||
                                 candidate.solver.starts_with("split."));
}

bool has_tensor_cores_for(const Problem& problem) {
    return std::ranges::any_of(handle().explain(problem).candidates, uses_tensor_cores);
}

bool skips_without_tensor_cores() {
    const Gemm gemm{.m = 8, .n = 8, .k = 8, .type = DataType::f16};
    return skips_unless(has_tensor_cores_for(gemm), "matrix units");
}

/// Each family with another config.
template <class Make>
void check_families(int families, Make family_of) {
    if (skips_without_tensor_cores()) return;
    for (const int number : numbers_below(families)) {
        Family family = family_of(number);
        if (std::ranges::any_of(family.placement.offsets, [](std::int64_t offset) { return offset != 0; })) {
            family.placement.spare_workspace = std::size_t{64} << 20;
        }
        const Pick in_turn = config_in_turn(number * 7);
        const auto pick = [&](const Explanation::Candidate& candidate) {
            return uses_tensor_cores(candidate) ? in_turn(candidate) : std::vector<std::string>{};
        };
        for (const Problem& problem : family.problems) {
            if (has_tensor_cores_for(problem)) check_every_solver(problem, pick, family.placement);
        }
    }
}

template <class Kind, class Change>
Family changed(Family family, Change change) {
    for (Problem& problem : family.problems) change(std::get<Kind>(problem));
    return family;
}

constexpr std::int64_t reach = 800;  // In a batch, several tiles for each compute unit.

TEST_SUITE_BEGIN("tensor_cores");

TEST_CASE("random wide GEMMs") {
    check_families(20, [](int number) { return wide_gemm_family(number, 3, reach); });
}

TEST_CASE("random wide convolutions") {
    check_families(21, [](int number) { return wide_convolution_family(number, 2, reach); });
}

TEST_CASE("random GEMMs in TF32") {
    check_families(8, [](int number) {
        return changed<Gemm>(wide_gemm_family(number, 2, reach), [](Gemm& gemm) {
            gemm.output_type = gemm.type = DataType::f32;
            gemm.allow_tf32 = true;
        });
    });
}

TEST_CASE("random 16-bit GEMMs with every feature") {
    check_families(3, [](int number) {
        return changed<Gemm>(rich_gemm_family(number, 4, 300), [](Gemm& gemm) {
            gemm.output_type = gemm.type = DataType::f16;
            gemm.alpha = -2;
            gemm.beta = gemm.beta == 0 ? 0 : 0.5;
            gemm.alpha_imag = gemm.beta_imag = 0;
        });
    });
}

TEST_CASE("random 16-bit convolutions with every feature") {
    check_families(6, [](int number) {
        return changed<Convolution>(rich_convolution_family(number, 3, 200), [](Convolution& conv) {
            conv.type = DataType::bf16;
            conv.alpha = -2;
            conv.beta = conv.beta == 0 ? 0 : 0.5;
        });
    });
}

TEST_CASE("random products in f32 and i8") {
    check_families(12, [](int number) {
        const DataType type = number % 3 == 0 ? DataType::i8 : DataType::f32;
        if (number % 2 == 0)
            return changed<Gemm>(wide_gemm_family(number, 2, 300), [&](Gemm& gemm) {
                gemm.type = type, gemm.output_type.reset(), gemm.alpha = -2, gemm.beta = gemm.beta == 0 ? 0 : 3;
            });
        return changed<Convolution>(wide_convolution_family(number, 2, 300), [&](Convolution& conv) {
            conv.type = type, conv.alpha = -2, conv.beta = conv.beta == 0 ? 0 : 3;
            if (type == DataType::i8) conv.direction = Direction::forward;
        });
    });
}

TEST_CASE("f32 in three parts keeps every bit of every number, and one that has no parts spoils no other sum") {
    const Gemm gemm{.m = 8, .n = 1, .k = 64, .order = Order::row_major};
    if (skips_unless(handle().explain(Gemm{.m = 4096, .n = 4096, .k = 4096}).solver == "split.gemm",
                     "an NVIDIA GPU of sm_90"))
        return;
    const std::vector<double> numbers{0x1.fffffep0, -0x1.010102p-3, 0x1.000002p-110, 0x1.fffffep-120,
                                      0x1p-149,     0x1.fffffep127, HUGE_VAL,        0x1.7f8002p9};
    std::vector<double> a(gemm.m * gemm.k), b(gemm.k);
    for (std::size_t row = 0; row < numbers.size(); ++row) a[row * gemm.k + 5 * row] = numbers[row];
    std::ranges::fill(b, 1);
    ops::Inputs inputs(gemm);
    inputs.load(0, a), inputs.load(1, b);
    check_every_solver_gives(inputs, numbers, [](const Explanation::Candidate& candidate) {
        return candidate.solver == "split.gemm" ? candidate.configs : std::vector<std::string>{};
    });
}

TEST_CASE("a small factor that stays in local memory serves every job") {
    if (skips_without_tensor_cores()) return;
    const auto both_loaders = [](const Explanation::Candidate& candidate) -> std::vector<std::string> {
        if (!candidate.applies || candidate.solver != "hopper.gemm") return {};
        const std::string tile = "tile_m=64,tile_n=64,buffers=2,residents=1,slices=1";
        return {tile + ",tma=0", tile + ",tma=1"};
    };
    const DataType type = DataType::f16;
    for (const Gemm& gemm : {Gemm{.m = 24, .n = 40001, .k = 16, .type = type, .trans_a = Transpose::yes},
                             Gemm{.m = 40, .n = 40001, .k = 136, .type = type, .beta = 1},
                             Gemm{.m = 3000, .n = 24, .k = 264, .type = type, .batch = 13, .stride_b = 0}}) {
        if (skips_unless(handle().explain(gemm).solver == "hopper.gemm", "an NVIDIA GPU of sm_90")) continue;
        check_every_solver(gemm, both_loaders);
    }
}

TEST_CASE("slices that one launch adds up give the same bits each time, however many jobs a group has") {
    for (const DataType type : {DataType::bf16, DataType::i8}) {
        const Gemm gemm{.m = 328, .n = 200, .k = 1424, .type = type, .trans_a = Transpose::yes, .beta = 1, .batch = 3};
        if (skips_unless(handle().explain(gemm).solver == "hopper.gemm", "an NVIDIA GPU of sm_90")) return;
        check_every_solver(gemm, [](const Explanation::Candidate& candidate) {
            if (candidate.solver == "mma.gemm")
                return std::vector<std::string>{"tile_m=64,tile_n=64,slices=5", "tile_m=128,tile_n=64,slices=3"};
            return candidate.solver != "hopper.gemm"
                       ? std::vector<std::string>{}
                       : std::vector<std::string>{"tile_m=64,tile_n=16,residents=1,slices=11",
                                                  "tile_m=64,tile_n=64,residents=1,slices=5",
                                                  "tile_m=128,tile_n=96,residents=1,slices=2,tma=0"};
        });
    }
}

TEST_CASE("a data gradient keeps its errors local in one launch, with its phases folded or apart") {
    for (const std::int64_t stride : {1, 2}) {
        const Convolution conv{.direction = Direction::backward_data,
                               .type = DataType::f16,
                               .batch = 2,
                               .in_channels = 64,
                               .out_channels = 72,
                               .image = {9, 11},
                               .filter = {3, 3},
                               .padding = {1, 1},
                               .stride = {stride, stride},
                               .layout = Layout::nhwc,
                               .beta = stride == 1 ? 1.0 : 0.0};
        if (skips_unless(handle().explain(conv).solver == "hopper.conv", "an NVIDIA GPU of sm_90")) return;
        std::vector<std::string> configs{"tile_m=64,tile_n=64,slices=1", "tile_m=64,tile_n=64,slices=2",
                                         "tile_m=128,tile_n=192,slices=1", "tile_m=128,tile_n=256,slices=1"};
        if (stride > 1) configs.emplace_back("tile_m=64,tile_n=64,slices=1,fold=0");
        std::vector<std::string> of_mma = configs;
        of_mma[2] = "tile_m=128,tile_n=128,slices=1";
        check_every_solver(conv, [&](const Explanation::Candidate& candidate) {
            if (candidate.solver == "mma.conv") return of_mma;
            return candidate.solver == "hopper.conv" ? configs : std::vector<std::string>{};
        });
    }
}

TEST_CASE("each phase of a strided gradient meets only its own taps, in one launch") {
    struct Layer {
        std::int64_t in, out, groups;
        std::vector<std::int64_t> image, filter, padding, stride;
    };
    for (const auto& [in, out, groups, image, filter, padding, stride] : {
             Layer{136, 200, 1, {41, 38}, {3, 3}, {1, 1}, {2, 2}},  // Several rounds of jobs.
             Layer{64, 64, 1, {9, 12}, {1, 1}, {0, 0}, {2, 2}},     // Phases with no taps.
             Layer{128, 48, 2, {10, 7}, {7, 7}, {3, 5}, {2, 2}},
             Layer{64, 8, 1, {11, 13}, {4, 1}, {0, 0}, {3, 2}},
             Layer{64, 72, 1, {5, 6, 7}, {3, 3, 3}, {1, 1, 1}, {2, 2, 2}},
         }) {
        Convolution conv{.direction = Direction::backward_data,
                         .type = DataType::bf16,
                         .batch = 3,
                         .in_channels = in,
                         .out_channels = out,
                         .groups = groups,
                         .layout = Layout::nhwc,
                         .beta = groups == 1 && out != 64 ? 0.0 : -1.0};
        conv.image = image, conv.filter = filter, conv.padding = padding, conv.stride = stride;
        if (skips_unless(solver_applies("hopper.conv", conv), "an NVIDIA GPU of sm_90")) return;
        check_every_solver(conv, [&](const Explanation::Candidate& candidate) {
            if (candidate.solver == "mma.conv")
                return std::vector<std::string>{"tile_m=64,tile_n=64,slices=1,fold=1",
                                                "tile_m=256,tile_n=128,slices=1,fold=1"};
            if (candidate.solver != "hopper.conv") return std::vector<std::string>{};
            return std::vector<std::string>{"tile_m=64,tile_n=32,residents=1,slices=1,fold=1",
                                            "tile_m=128,tile_n=192,residents=1,slices=1,fold=1"};
        });
    }
}

TEST_CASE("TF32 rounds each factor to the nearest, and only when it is allowed") {
    Gemm gemm{.m = 2, .n = 1, .k = 4, .trans_a = Transpose::yes};
    const auto uses_tf32 = [&](const Explanation::Candidate& candidate) {
        return candidate.applies && handle().explain(gemm, {candidate.solver}).numerics.uses_tf32;
    };
    CHECK(std::ranges::none_of(handle().explain(gemm).candidates, uses_tf32));
    gemm.allow_tf32 = true;
    if (skips_unless(std::ranges::any_of(handle().explain(gemm).candidates, uses_tf32), "matrix units for TF32"))
        return;
    ops::Inputs inputs(gemm);
    inputs.load(0, std::vector<double>{1 + 0x3p-12, -1 - 0x1p-12, 0, 0, 0, 0, 0, 0});
    inputs.load(1, std::vector<double>{1, 0, 0, 0});
    check_every_solver_gives(inputs, {1 + 0x1p-10, -1}, [](const Explanation::Candidate& candidate) {
        return uses_tensor_cores(candidate) ? first_config(candidate) : std::vector<std::string>{};
    });
}

TEST_SUITE_END();

}  // namespace
}  // namespace lockstep::test
