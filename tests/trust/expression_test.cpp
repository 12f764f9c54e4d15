// First-use checks of the operations that are written as expressions.
#include "probed.hpp"

namespace lockstep::test {
namespace {

std::vector<Problem> layers_on(std::int64_t batch, std::int64_t channels, std::int64_t side, double scalar) {
    const Dims shape{batch, channels, side, side};
    std::vector<Problem> problems;
    for (const Dims& strides : {Dims{}, Dims{side * side * channels, 1, side * channels, channels}}) {
        const Tensor x{DataType::f16, shape, strides};
        problems.insert(problems.end(), {Fill{x, scalar}, Copy{x, {DataType::f32, shape}}, Softmax{x, 1},
                                         Softmax{x, -1, true, Pass::backward},
                                         Reduce{Reduction::argmax, x, {DataType::i64, {batch, channels, 1, 1}}},
                                         Reduce{Reduction::variance, x, {DataType::f32, {1, channels, 1, 1}}, scalar},
                                         Map{"x * a + b + uniform(1)",
                                             {{"x", x}, {"b", {DataType::f32, {channels, 1, 1}}}},
                                             {{"y", x}},
                                             {{"a", scalar}}}});
        for (const NormKind kind : {NormKind::batch, NormKind::layer, NormKind::group, NormKind::rms}) {
            for (const Pass pass : {Pass::forward, Pass::backward}) {
                problems.emplace_back(
                    Norm{kind, x, true, true, Statistics::saved, pass, 1, kind == NormKind::group ? 2 : 1, scalar});
            }
        }
    }
    return problems;
}

TEST_CASE("probes of expressions launch the kernels for every size and scalar") {
    const std::vector<Problem> small = layers_on(2, 6, 3, 0.5), large = layers_on(300, 512, 56, 0.25);
    for (const backend::DeviceInfo& device : {described_cpu(8), described_gpu("sm_90")}) {
        const runtime::Selector selector(ops::all_solvers(), device, {});
        const auto kernels_of = [&](const Problem& problem) {
            const solvers::Task task{ops::validate(problem)};
            return kernels_in_probes(selector, task, selector.choose(task, {}), device);
        };
        for (std::size_t i = 0; i < small.size(); ++i) {
            INFO(command_of(small[i]));
            check_probes_of(small[i], device);
            check_probes_of(large[i], device);
            CHECK(join(kernels_of(small[i]), "\n") == join(kernels_of(large[i]), "\n"));
        }
    }
}

TEST_CASE_FIXTURE(Machine, "a new size or scalar of an expression is neither compiled nor checked") {
    do_without_helper();
    Handle handle = open(ops::all_solvers());
    const auto norm = [](std::int64_t rows, std::int64_t size, double epsilon) {
        return Norm{.kind = NormKind::layer, .x = {DataType::f32, {rows, size}}, .epsilon = epsilon};
    };
    handle.prepare(norm(3, 5, 1e-5));
    const int compiled = compiles;
    int launches = 0;
    on_launch = [&](const std::string& /*kernel*/, const void* /*queue*/) { return ++launches > 0; };
    for (const Norm& other : {norm(1, 768, 1e-6), norm(1000, 7, 0.5), norm(2, 1 << 22, 0)}) handle.prepare(other);
    CHECK(compiles == compiled);
    CHECK(launches == 0);
    CHECK(verdict_of_call(handle, norm(4, 33, 0.5)).ok());
    CHECK(launches > 0);
}

TEST_CASE("the first use finds a flaw that only other sizes of an expression would meet") {
    const Softmax softmax{{DataType::f32, {2, 5}}};
    for (const Flaw& flaw : {edit("#define MERGE_PARTIALS()", "#define MERGE_PARTIALS() if (part == 1) continue;"),
                             edit("FOR_EACH_UNIT(COMPUTE_AGAIN)", "")}) {
        const Machine machine;
        Handle handle = machine.open({std::make_shared<Flawed>("cpu.softmax", "tensor_map", flaw)});
        const std::string message = failure_of(ErrorKind::device_error, [&] { handle.prepare(softmax, {"flawed"}); });
        CHECK_MESSAGE(has(message, "and should be"), message);
    }
}

TEST_CASE_FIXTURE(Machine, "a first call on operands that are not aligned checks the aligned path too") {
    const Flaw flaw = edit("words[0] = *(GLOBAL const uint*)at;", "words[0] = 0;");
    Handle handle = open({std::make_shared<Flawed>("tensor.copy", "tensor_map", flaw)});
    const Tensor bytes{DataType::u8, {64}};
    const Buffer from = handle.allocate(65), to = handle.allocate(64);
    const auto call = [&] { handle.copy({bytes, bytes}, from.slice(1), to, {"flawed", "vector=4"}); };
    CHECK(has(failure_of(ErrorKind::device_error, call), "and should be"));
}

}  // namespace
}  // namespace lockstep::test
