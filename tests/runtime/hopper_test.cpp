// The choices and Plans for NVIDIA's tensor cores, on a device that is not here.
#include <doctest/doctest.h>

#include <algorithm>

#include "runtime/selector.hpp"
#include "tests/devices.hpp"
#include "tests/failure.hpp"
#include "tests/solvers.hpp"

using namespace lockstep;
using backend::Launch;

namespace {

runtime::Selector selector(const std::string& architecture = "sm_90") {
    return {ops::all_solvers(), test::described_gpu(architecture), {}};
}

runtime::Choice choose_on_hopper(const Problem& problem, runtime::Constraints constraints = {}) {
    if (constraints.solver.empty())
        constraints.solver = std::holds_alternative<Gemm>(problem) ? "hopper.gemm" : "hopper.conv";
    return selector().choose({validated(problem)}, constraints);
}

std::string reason_against(const Gemm& gemm, const std::string& architecture = "sm_90") {
    return selector(architecture).explain({validated(gemm)}, {}).candidates.at(0).reason;
}

std::string default_for(const Problem& problem, const std::string& architecture = "sm_90") {
    return selector(architecture).choose({validated(problem)}, {}).solver;
}

std::string kernels_of(const runtime::Choice& choice) {
    std::string names;
    for (const backend::Step& step : choice.plan.steps) names += (names.empty() ? "" : " ") + backend::name_of(step);
    return names;
}

/// The options of A, B and C that end in `suffix`, in the last launch that multiplies them.
std::string options_of(const runtime::Choice& choice, const std::string& suffix) {
    std::string values;
    const auto last = choice.plan.steps.rbegin();
    const backend::Step& step = last[backend::name_of(*last) == "mend_data_gradient" ? 1 : 0];
    for (const auto& [name, value] : std::get<Launch>(step).program.defines) {
        if (name.ends_with(suffix)) values += value;
    }
    return values;
}

const Gemm cube{.m = 4096, .n = 4096, .k = 4096, .type = DataType::f16};

const Convolution layer{.type = DataType::bf16,
                        .batch = 32,
                        .in_channels = 128,
                        .out_channels = 256,
                        .image = {28, 28},
                        .filter = {3, 3},
                        .padding = {1, 1},
                        .layout = Layout::nhwc};

int bytes_of_stages(const runtime::Choice& choice) {
    const auto& options = std::get<Launch>(choice.plan.steps[0]).program.defines;
    return std::stoi(options.at("STAGES")) * (std::stoi(options.at("A_TILE")) + std::stoi(options.at("B_TILE"))) * 64;
}

}  // namespace

TEST_CASE("16-bit types go to the newest tensor cores that a device has, and f32 as TF32 or in parts") {
    Convolution pointwise = layer;
    pointwise.filter = {1, 1}, pointwise.padding = {0, 0};
    Gemm singles{.m = 4096, .n = 4096, .k = 4096};
    for (const auto& [architecture, family] : std::map<std::string, std::string>{
             {"sm_75", "tiled"}, {"sm_80", "mma"}, {"sm_90", "hopper"}, {"sm_120", "mma"}, {"gfx900", "tiled"}}) {
        CHECK(default_for(cube, architecture) == family + ".gemm");
        CHECK(default_for(layer, architecture) == (family == "tiled" ? "tiled.winograd" : family + ".conv"));
        CHECK(default_for(pointwise, architecture) == family + ".conv1x1");
        singles.allow_tf32 = true;
        CHECK(default_for(singles, architecture) == family + ".gemm");
        singles.allow_tf32 = false;
        CHECK(default_for(singles, architecture) == (family == "hopper" ? "split.gemm" : "tiled.gemm"));
    }
    CHECK(reason_against(singles) == "it takes f16 and bf16, and f32 only as TF32");
    CHECK(reason_against(cube, "sm_100") == "it needs an NVIDIA Hopper GPU (sm_90)");
}

TEST_CASE("if a driver refuses Hopper's kernels, the other tensor cores run") {
    const runtime::Choice choice =
        selector().choose({validated(cube)}, {}, {.set_aside = {{"hopper.gemm", "refused"}}});
    REQUIRE(kernels_of(choice) == "mma_contract");
    const backend::Program& program = std::get<Launch>(choice.plan.steps[0]).program;
    CHECK_FALSE(program.exact_architecture);
    CHECK(bytes_of_stages(choice) <= 227 * 1024);
    // All but the largest tiles leave room for three groups on a core.
    const runtime::Choice shared = choose_on_hopper(cube, {.solver = "mma.gemm", .config = "tile_m=128,tile_n=128"});
    CHECK(bytes_of_stages(shared) <= 227 * 1024 / 3);
}

TEST_CASE("on other NVIDIA cards the stages fit in the local memory that the driver reports") {
    for (const char* architecture : {"sm_80", "sm_86", "sm_120"})
        CHECK(bytes_of_stages(selector(architecture).choose({validated(cube)}, {})) <= 48 * 1024);
}

TEST_CASE("a large GEMM is one persistent launch on Hopper, whatever its transposes") {
    for (const std::string along_depth : {"00", "01", "10", "11"}) {
        Gemm gemm = cube;
        gemm.trans_a = along_depth[0] == '1' ? Transpose::yes : Transpose::no;
        gemm.trans_b = along_depth[1] == '1' ? Transpose::no : Transpose::yes;
        const runtime::Choice choice = choose_on_hopper(gemm);
        REQUIRE(kernels_of(choice) == "hopper_contract");
        const auto& launch = std::get<Launch>(choice.plan.steps[0]);
        CHECK(launch.program.exact_architecture);
        CHECK(launch.groups[0] <= 132);
        CHECK(options_of(choice, "_ALONG_DEPTH") == along_depth);
        CHECK(options_of(choice, "_MAPPED") == "111");
        CHECK(options_of(choice, "_READ") == "0");
        gemm.beta = 0.5;
        CHECK(options_of(choose_on_hopper(gemm), "_READ") == "1");
    }
}

TEST_CASE("with no workspace Hopper does without tensor maps and slices") {
    const Gemm deep{.m = 256, .n = 256, .k = 1 << 15, .type = DataType::f16};
    CHECK(choose_on_hopper(deep).config["slices"] > 1);
    for (const Problem& problem : {Problem{cube}, Problem{deep}, Problem{layer}}) {
        const runtime::Choice choice = choose_on_hopper(problem, {.solver = {}, .config = {}, .workspace_limit = 0});
        CHECK(kernels_of(choice) == "hopper_contract");
        CHECK(options_of(choice, "_MAPPED") == "000");
    }
    Gemm deeper = deep;
    deeper.k = 1 << 20;
    CHECK(failure_of(ErrorKind::unsupported, [&] {
              choose_on_hopper(deeper, {.solver = {}, .config = {}, .workspace_limit = 0});
          }).ends_with("times in a row, and may be 33280 times"));
}

TEST_CASE("Hopper packs an unaligned input if that pays, and stores an unaligned output in shorter vectors") {
    Gemm odd = cube;
    odd.lda = 4097;
    CHECK(kernels_of(choose_on_hopper(odd)) == "pack_view hopper_contract");
    CHECK(failure_of(ErrorKind::unsupported, [&] {
              choose_on_hopper(odd, {.solver = {}, .config = {}, .workspace_limit = 1 << 20});
          }).ends_with("bytes of workspace, and may have 1048576"));
    odd.n = 2;
    CHECK(reason_against(odd).ends_with("is used too little to be worth packing"));

    const runtime::Choice shifted =
        selector().choose({validated(cube), {32, 4, 4}}, {.solver = "hopper.gemm", .config = {}});
    CHECK(kernels_of(shifted) == "pack_view hopper_contract");
    CHECK(options_of(shifted, "_VECTOR") == "882");
}

TEST_CASE("Hopper's partial results, packed inputs and tensor maps lie apart in the workspace") {
    const Gemm odd{.m = 333, .n = 77, .k = 9999, .type = DataType::f16, .batch = 3};
    const runtime::Choice choice = choose_on_hopper(odd, {.solver = "hopper.gemm", .config = "tma=1,slices=50"});
    REQUIRE(kernels_of(choice) == "pack_view pack_view hopper_contract sum_slices");

    std::map<std::size_t, std::size_t> parts;
    const auto& arguments = std::get<Launch>(choice.plan.steps[2]).arguments;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const auto* use = std::get_if<backend::BufferUse>(&arguments[i].value);
        if (use == nullptr) continue;
        CHECK(use->role == backend::workspace_role);
        parts[std::get<backend::BufferOffset>(arguments[i + 1].value).start * size_of(use->element)] = use->extent;
    }
    CHECK(parts.size() == 4);
    std::size_t used = 0;
    for (const auto& [begin, end] : parts) {
        CHECK(begin >= used);
        CHECK(begin % 128 == 0);
        used = end;
    }
    CHECK(used == choice.plan.workspace);
}

TEST_CASE("a factor stays in Hopper's ring only if every job has the same tiles of it, and they fill the ring evenly") {
    const auto staying = [](const Gemm& gemm, const std::string& slices = "1") {
        const runtime::Choice choice = choose_on_hopper(
            gemm, {.solver = "", .config = "tile_m=64,tile_n=64,buffers=2,residents=1,slices=" + slices});
        const std::string text = backend::describe(choice.plan.steps.front());
        const auto value_of = [&](const std::string& name) {
            return std::to_string(std::stoi(text.substr(text.find(name) + name.size())));
        };
        return value_of("a_stays=") + value_of("b_stays=") + " of " + value_of("ring_length=");
    };
    const DataType type = DataType::f16;
    CHECK(staying({.m = 24, .n = 40000, .k = 320, .type = type}) == "10 of 10");
    CHECK(staying({.m = 24, .n = 40000, .k = 320, .type = type}, "2") == "00 of 12");
    CHECK(staying({.m = 72, .n = 40000, .k = 320, .type = type}) == "00 of 12");
    CHECK(staying({.m = 24, .n = 40000, .k = 800, .type = type}) == "00 of 12");
    CHECK(staying({.m = 3000, .n = 24, .k = 320, .type = type, .batch = 13}) == "00 of 12");
    CHECK(staying({.m = 3000, .n = 24, .k = 320, .type = type, .batch = 13, .stride_b = 0}) == "01 of 10");
}

TEST_CASE("short vectors that are used often are packed into wider ones, unless there is no room") {
    const Gemm gemm{.m = 4096, .n = 4096, .k = 4100, .type = DataType::f16, .trans_a = Transpose::yes};
    CHECK(kernels_of(choose_on_hopper(gemm)) == "pack_view pack_view hopper_contract");
    CHECK(kernels_of(selector().choose({validated(gemm)}, {.solver = "", .config = "", .workspace_limit = 0})) ==
          "hopper_contract");
}

TEST_CASE("a direct kernel has wide indices where a tile's corner lies past 2^31 elements, though no pixel does") {
    const Convolution conv{.direction = Direction::backward_data,
                           .in_channels = 3,
                           .out_channels = 8,
                           .image = {16385, 16387},
                           .filter = {3, 3},
                           .layout = Layout::nhwc};
    REQUIRE(bytes_of(operands_of(conv)[2]) == 4 * ((std::size_t{1} << 31) - 8));
    CHECK(options_of(choose_on_hopper(conv, {.solver = "tiled.direct", .config = ""}), "INDEX_BITS") == "64");
}

TEST_CASE("a small layer adds its slices, folds its phases and keeps its errors local in one launch") {
    Convolution small = layer;
    small.direction = Direction::backward_data;
    small.batch = 1, small.in_channels = small.out_channels = 512, small.image = {14, 14};
    CHECK(kernels_of(choose_on_hopper(small)) == "hopper_contract");
    CHECK(choose_on_hopper(small).config["slices"] > 1);
    Convolution strided = small;
    strided.stride = {2, 2};
    CHECK(kernels_of(choose_on_hopper(strided)) == "hopper_contract");
    small.layout = Layout::nchw;
    CHECK(kernels_of(choose_on_hopper(small)) == "pack_view pack_view hopper_contract mend_data_gradient");
}

TEST_CASE("a strided gradient of any size is one launch, which knows the taps of each phase") {
    Convolution conv = layer;
    conv.direction = Direction::backward_data;
    conv.batch = 256, conv.in_channels = conv.out_channels = 512, conv.image = {14, 14}, conv.stride = {2, 2};
    const auto real_taps = [&] {
        const auto choice = choose_on_hopper(conv);
        REQUIRE(kernels_of(choice) == "hopper_contract");
        const auto& arguments = backend::launches_of(choice.plan).front()->arguments;
        const auto found = std::ranges::find(arguments, "real_taps", &backend::Argument::name);
        REQUIRE(found != arguments.end());
        return std::get<backend::Scalar>(found->value);
    };
    CHECK(real_taps() == backend::Scalar(std::uint64_t{0b0001'0011'0101'1111}));
    conv.filter = {1, 1}, conv.padding = {0, 0};
    CHECK(choose_on_hopper(conv).config["fold"] == 0);  // Three quarters of it are only filled.
    conv.batch = 8;
    CHECK(real_taps() == backend::Scalar(std::uint64_t{0b0001}));
}

TEST_CASE("groups of 32 channels go to wgmma only in small layers") {
    Convolution conv = layer;
    conv.batch = 8, conv.in_channels = conv.out_channels = 256, conv.groups = 8, conv.image = {28, 28};
    CHECK(default_for(conv) == "hopper.conv");
    CHECK(default_for(conv, "sm_80") == "mma.grouped");
    conv.batch = 64, conv.direction = Direction::backward_data;
    CHECK(kernels_of(selector().choose({validated(conv)}, {})) == "mma_grouped");
}

TEST_CASE("the largest strides give a data gradient a Plan") {
    Convolution sparse{.direction = Direction::backward_data, .type = DataType::f16, .in_channels = 3, .image = {8, 8}};
    sparse.filter = {1, 1}, sparse.stride = {INT32_MAX, INT32_MAX};
    CHECK_FALSE(choose_on_hopper(sparse).is_shortcut);
}

TEST_CASE("a config that Hopper cannot run is refused") {
    for (const char* config : {"tile_m=32", "tile_m=320", "tile_n=24", "tile_n=0", "tile_m=256,tile_n=256", "buffers=5",
                               "buffers=-1", "tma=2", "residents=3", "residents=2", "slices=0"}) {
        INFO(std::string(config));
        CHECK(failure_of(ErrorKind::unsupported, [&] {
                  choose_on_hopper(cube, {.solver = "hopper.gemm", .config = config});
              }).starts_with("solver hopper.gemm does not apply: "));
    }
}
