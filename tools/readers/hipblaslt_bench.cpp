// The flags of hipblaslt-bench, turned into rocblas-bench's.
#include <array>

#include "readers/request.hpp"
#include "readers/settings.hpp"

namespace lockstep::readers {
namespace {

// Several of them are switches in one release, and take a value in another.
constexpr auto matmul_grammar = std::to_array<Flag>({
    {"-m,--sizem -n,--sizen -k,--sizek", "N..."},  // Several for a grouped GEMM.
    {"-f,--function --transposeA,--transA --transposeB,--transB --alpha --beta --alphai --betai "
     "--lda --ldb --ldc --ldd --stride_a --stride_b --stride_c --stride_d --batch_count,--batch -r,--precision "
     "--a_type --b_type --c_type --d_type --compute_type --compute_input_typeA --compute_input_typeB --bias_type "
     "--bias_source --activation_type --activation_arg1 --activation_arg2 -i,--iters --yaml --data",
     "VALUE"},
    {"--any_stride --c_noalias_d --c_equal_d --bias_vector --scaleA --scaleB --scaleC --scaleD --scaleAlpha_vector "
     "--amaxScaleA --amaxScaleB --amaxD --use_e --gradient --grouped_gemm --swizzleA --swizzleB",
     "[N]"},
    // About the program's own solvers, data, checks, timing and output, or for the features that are refused.
    {"-v,--norm_check,--verify --HMM --flush --use_gpu_timer --use_user_args --print_kernel_info --log_function_name "
     "--dump_matrix --adaptive",
     "[N]"},
    {"--api_method --algo_method --solution_index --requested_solution --splitk --wgm --sm_count_target --workspace "
     "--initialization --rotating -j,--cold_iters --skip_slow_solution_ratio --function_filter --scale_type --aux_type "
     "--batch_mode --lde --stride_e --kernel_name --solution_name",
     "VALUE"},
});

void refuse_missing_matmul_features(const Flags& flags) {
    for (const std::string_view name :
         {"scaleA", "scaleB", "scaleC", "scaleD", "scaleAlpha_vector", "amaxScaleA", "amaxScaleB", "amaxD", "use_e",
          "gradient", "grouped_gemm", "swizzleA", "swizzleB", "yaml", "data"}) {
        if (flags.is_on(name)) throw unsupported(flags.as_written(name));
    }
    for (const auto& [cast, factor] : {std::pair{"compute_input_typeA", "a_type"}, {"compute_input_typeB", "b_type"}}) {
        const std::string type = flags.text(cast, "INVALID");
        if (type != "INVALID" && type != flags.text(factor, flags.text("precision")))
            throw unsupported(flags.as_written(cast) + " (a cast)");
    }
}

void translate_compute_type(Flags& flags) {
    std::string type = lower_case(flags.text("compute_type"));
    if (type.starts_with("c_")) type.erase(0, 2);  // As its YAML has it.
    if (is_one_of(type, "x xf32_r")) {
        flags.derive("math_mode", "compute_type", "1");
        type = "f32_r";
    }
    flags.derive("compute_type", "compute_type", type);
}

void translate_epilogue(Flags& flags) {
    const std::string activation = lower_case(flags.text("activation_type", "none"));
    if (activation == "clamp") {
        flags.add("activation_low", "--activation_arg1", flags.text("activation_arg1", "0"));
        if (const std::string high = flags.text("activation_arg2"); high != "inf")
            flags.derive("activation_high", "activation_arg2", high);
    } else if (is_one_of(activation, "none relu")) {
        flags.derive("activation", "activation_type", activation);
    } else {
        throw unsupported(flags.as_written("activation_type"));
    }
    if (!flags.is_on("bias_vector")) return;
    if (flags.choice("bias_source", "d a b") != "d") throw unsupported(flags.as_written("bias_source"));
    flags.derive("bias", "bias_vector", "row");
    if (flags.text("bias_type", "default") != "default" &&
        type_in(flags, "bias_type") != type_in(flags, flags.has("d_type") ? "d_type" : "precision")) {
        throw unsupported(flags.as_written("bias_type") + " (a bias has the type of the result)");
    }
}

/// Without --any_stride it packs the batches that would overlap. Its log gives 0 for a stride that was never set.
void drop_small_strides(Flags& flags) {
    const auto size = [&](std::string_view name) { return flags.integer(name, 0).value_or(128); };
    const auto drop = [&](char matrix, std::int64_t rows, std::int64_t columns) {
        if (lower_case(flags.text(fmt::format("transpose{}", static_cast<char>(matrix - 'a' + 'A')), "n")) != "n")
            std::swap(rows, columns);
        const std::string stride = fmt::format("stride_{}", matrix);
        const std::int64_t least = std::max(flags.integer(fmt::format("ld{}", matrix)).value_or(0), rows) * columns;
        if (flags.integer(stride, Flags::lowest, Flags::highest) < least) flags.remove(stride);
    };
    drop('a', size("sizem"), size("sizek"));
    drop('b', size("sizek"), size("sizen"));
    drop('c', size("sizem"), size("sizen"));
    drop('d', size("sizem"), size("sizen"));
}

}  // namespace

Grammar hipblaslt_bench_grammar() { return matmul_grammar; }

void read_matmul(Flags flags, Request& request) {
    if (!flags.has("precision")) flags.add("precision", "--precision", "f16_r");
    refuse_missing_matmul_features(flags);
    translate_compute_type(flags);
    translate_epilogue(flags);
    if (!flags.is_on("any_stride")) drop_small_strides(flags);
    if (!flags.is_on("c_noalias_d")) flags.remove("c_noalias_d");
    flags.remove("function");
    read_gemm(flags, false, request);
}

void read_hipblaslt_bench(std::span<const std::string> words, Request& request) {
    if (const std::string function = function_in(words); !function.empty() && function != "matmul") {
        request.skipped = "hipblaslt-bench " + function;
        return;
    }
    const std::optional<std::int64_t> iterations = request.settings.iterations;
    const Flags flags = request.take_flags(words, {matmul_grammar});
    if (flags.integer("iters") == 0) request.settings.iterations = iterations;  // Its log says so of every call.
    read_matmul(flags, request);
}

}  // namespace lockstep::readers
