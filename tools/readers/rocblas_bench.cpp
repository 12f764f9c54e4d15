// The flags of rocblas-bench's GEMM functions.
#include <algorithm>

#include "readers/request.hpp"
#include "readers/settings.hpp"

namespace lockstep::readers {
namespace {

constexpr Grammar bench_grammar{
    .one_value =
        "function/f precision/r sizem/m sizen/n sizek/k transposeA transposeB alpha beta lda ldb ldc stride_a stride_b "
        "stride_c batch_count a_type b_type c_type compute_type iters/i verify/v test/t ldd stride_d d_type alphai "
        "betai "
        // Lockstep's own.
        "offsets_a offsets_b offsets_c offsets_d bias activation activation_slope activation_low activation_high "
        // Refused, unless they leave the result as it is.
        "math_mode flags composite_compute_type yaml data "
        // About rocblas-bench's own solvers, data, timing and output.
        "algo solution_index workspace workspace_size api initialization cold_iters/j parallel_devices "
        "flush_memory_size flush_batch_count any_stride HMM function_filter name_filter",
    .no_value =
        "row_major outofplace c_noalias_d atomics_allowed atomics_not_allowed fortran log_function_name log_datatype"};

constexpr std::string_view functions =
    "gemm gemm_ex gemm_batched gemm_batched_ex gemm_strided_batched gemm_strided_batched_ex";
constexpr std::int64_t default_size = 128, default_stride = 16384;

Transpose transpose_in(const Flags& flags, std::string_view name) {
    const std::string letter = flags.choice(name, "n t c");
    return letter == "n" ? Transpose::no : letter == "t" ? Transpose::yes : Transpose::conjugate;
}

bool is_complex(DataType type) { return type == DataType::cf32 || type == DataType::cf64; }

std::string rocblas_name(DataType type) {
    return is_complex(type) ? fmt::format("{}_c", name_of(type).substr(1)) : fmt::format("{}_r", name_of(type));
}

/// Sets the types, and names the first flag that asks for ones that the library lacks.
std::optional<std::string> read_types(const Flags& flags, Gemm& gemm, Request& request) {
    std::optional<std::string> missing;
    const auto source_of = [&](std::string_view name) { return flags.has(name) ? name : "precision"; };
    const auto type_of = [&](std::string_view name) {
        if (!flags.has(source_of(name))) return DataType::f32;
        const auto type = type_in(flags, source_of(name));
        if (!type && !missing) missing = flags.as_written(source_of(name));
        return type.value_or(DataType::f32);
    };
    const DataType a = type_of("a_type"), b = type_of("b_type");
    const auto result_type_of = [&](std::string_view name) {  // So that "-r i8_r" is enough.
        return a == DataType::i8 && !flags.has(name) ? DataType::i32 : type_of(name);
    };
    const DataType c = result_type_of("c_type"), d = result_type_of("d_type"), compute = result_type_of("compute_type");
    if (request.settings.type) {
        gemm.type = *request.settings.type;
        return std::nullopt;
    }
    if (missing) return missing;

    const auto mismatch = [&](std::string_view name, DataType type, std::string_view other, DataType other_type) {
        return fmt::format("--{} {} with --{} {}", name, rocblas_name(type), other, rocblas_name(other_type));
    };
    const DataType wide = a == DataType::i8 ? DataType::i32 : size_of(a) == 2 ? DataType::f32 : a;
    const DataType narrow = a == DataType::i8 ? wide : a;
    if (a == DataType::i32) return flags.as_written(source_of("a_type"));
    if (b != a) return mismatch("b_type", b, "a_type", a);
    if (c != narrow && c != wide) return mismatch("c_type", c, "a_type", a);
    if (d != c) return mismatch("d_type", d, "c_type", c);
    if (compute != narrow && compute != wide) return mismatch("compute_type", compute, "a_type", a);
    if (compute != wide && flags.has("compute_type")) {
        request.warnings.push_back(flags.as_written("compute_type") + " is widened: sums are kept in f32");
    }
    gemm.type = a;
    gemm.output_type = c;
    return std::nullopt;
}

bool is_valid(const Gemm& gemm) {
    try {
        validated(gemm);
        return true;
    } catch (const Error&) {
        return false;
    }
}

/// Leading dimensions and C's stride are raised where they are too small, as rocblas-bench raises them.
void read_strides(const Flags& flags, bool bench_defaults, bool strided, Gemm& gemm, Request& request) {
    const auto raise = [&](std::string_view name, std::optional<std::int64_t>& value, std::int64_t least) {
        if (flags.has(name) && *value < least) {
            request.warnings.push_back(
                fmt::format("{} is too small, and is raised to {}", flags.as_written(name), least));
        }
        value = std::max(*value, least);
    };
    const auto leading = [&](std::string_view name, std::int64_t rows, std::int64_t columns, Transpose transpose) {
        const bool along_rows = (gemm.order == Order::column_major) == (transpose == Transpose::no);
        std::optional<std::int64_t> value = flags.integer(name).value_or(bench_defaults ? default_size : 1);
        raise(name, value, std::max<std::int64_t>(along_rows ? rows : columns, 1));
        return value;
    };
    gemm.lda = leading("lda", gemm.m, gemm.k, gemm.trans_a);
    gemm.ldb = leading("ldb", gemm.k, gemm.n, gemm.trans_b);
    gemm.ldc = leading("ldc", gemm.m, gemm.n, Transpose::no);
    if (flags.has("ldd") || flags.has("outofplace")) gemm.ldd = leading("ldd", gemm.m, gemm.n, Transpose::no);
    if (!strided) return;

    const auto stride = [&](std::string_view name, std::int64_t least) {
        const auto value = flags.integer(name, least, Flags::highest);
        const bool is_listed = flags.has(fmt::format("offsets_{}", name.back()));
        return !value && bench_defaults && !is_listed ? default_stride : value;
    };
    gemm.stride_a = stride("stride_a", 0);
    gemm.stride_b = stride("stride_b", 0);
    // The default makes large batches overlap, and then they could not hold the arrays that they are given.
    if (request.settings.loads.contains("a") && !flags.has("stride_a")) gemm.stride_a.reset();
    if (request.settings.loads.contains("b") && !flags.has("stride_b")) gemm.stride_b.reset();

    // Batches that interleave without overlap are the library's to run, so a line that it logged stays as it is. A
    // stride of 0 is no default that was left too small: it asks for one output, which the library refuses.
    const auto output_stride = [&](std::string_view name, std::int64_t ld, bool is_written) {
        std::optional<std::int64_t> value = stride(name, Flags::lowest);
        const Gemm alone{
            .m = gemm.m, .n = gemm.n, .order = gemm.order, .ldc = ld, .batch = gemm.batch, .stride_c = value};
        if (value && value != 0 && !(flags.has(name) && (is_written ? is_valid(alone) : value > 0))) {
            raise(name, value, ld * (gemm.order == Order::column_major ? gemm.n : gemm.m));
        }
        return value;
    };
    gemm.stride_c = output_stride("stride_c", *gemm.ldc, !flags.has("outofplace"));
    if (flags.has("stride_d") || flags.has("outofplace")) {
        gemm.stride_d = output_stride("stride_d", gemm.ldd.value_or(*gemm.ldc), true);
    }
}

/// D is a matrix of its own if the line says so, or lays it out unlike C.
void settle_output(const Flags& flags, Gemm& gemm) {
    const std::int64_t packed = *gemm.ldc * (gemm.order == Order::column_major ? gemm.n : gemm.m);
    gemm.separate_output = flags.has("outofplace") || flags.has("c_noalias_d") || flags.has("offsets_d") ||
                           gemm.ldd.value_or(*gemm.ldc) != gemm.ldc ||
                           (gemm.stride_d && gemm.stride_d != gemm.stride_c.value_or(packed));
    if (gemm.separate_output) {
        gemm.ldd = gemm.ldd.value_or(*gemm.ldc);
    } else {
        gemm.ldd = gemm.stride_d = std::nullopt;
    }
}

void read_extensions(const Flags& flags, const Request& request, Gemm& gemm) {
    const auto offsets = [&](std::string_view name) { return flags.integers(name, gemm.batch, Flags::highest); };
    gemm.offsets_a = offsets("offsets_a");
    gemm.offsets_b = offsets("offsets_b");
    gemm.offsets_c = offsets("offsets_c");
    gemm.offsets_d = offsets("offsets_d");
    const std::string bias = flags.choice("bias", "none row column");
    gemm.bias = bias == "none" ? Bias::none : bias == "row" ? Bias::per_row : Bias::per_column;
    request.require_loads_among(gemm.bias == Bias::none ? "a b c" : "a b c bias");
    gemm.activation = activation_in(flags);
    gemm.allow_tf32 = flags.integer("math_mode") == 1;
    if (is_complex(gemm.type)) {
        gemm.alpha_imag = flags.real("alphai").value_or(0);
        gemm.beta_imag = flags.real("betai").value_or(0);
    }
}

// Of rocblas_gemm_flags, the others choose among rocBLAS's solvers.
constexpr std::int64_t packed_int8 = 0x1, alternative_f16 = 0x4 | 0x10, stochastic_rounding = 0x20, known_flags = 0x3f;

/// A profile gives a name in place of the number. An unknown name counts as an unknown bit.
std::int64_t gemm_flags_in(const Flags& flags) {
    constexpr std::string_view prefix = "rocblas_gemm_flags_";
    std::string name = lower_case(flags.text("flags"));
    if (const auto bits = integer_in(name)) return *bits;
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
    if (name.empty() || is_one_of(name, "none use_cu_efficiency check_solution_index")) return 0;
    if (name.starts_with("pack_int")) return packed_int8;
    if (name.starts_with("fp16_alt_impl")) return alternative_f16;
    return name == "stochastic_rounding" ? stochastic_rounding : known_flags + 1;
}

void refuse_missing_features(const Flags& flags, const Gemm& gemm) {
    const auto refuse = [&](std::string_view name, std::string_view feature) {
        throw unsupported(fmt::format("{} ({})", flags.as_written(name), feature));
    };
    for (const std::string_view name : {"alphai", "betai"}) {
        if (!is_complex(gemm.type) && flags.real(name).value_or(0) != 0)
            refuse(name, "an imaginary part with a real type");
    }
    if (flags.integer("math_mode", 0).value_or(0) > 1) refuse("math_mode", "an unknown mode");
    if (flags.has("composite_compute_type")) refuse("composite_compute_type", "fp8");
    const std::int64_t bits = gemm_flags_in(flags);
    if (gemm.type == DataType::i8 && (bits & packed_int8) != 0) refuse("flags", "int8 packed in fours");
    if (gemm.type == DataType::f16 && (bits & alternative_f16) != 0) refuse("flags", "f16 computed as bf16");
    if ((bits & stochastic_rounding) != 0) refuse("flags", "stochastic rounding");
    if ((bits & ~known_flags) != 0) refuse("flags", "its effect is not known");
}

/// A log has calls of other functions too, whose flags are no concern of ours.
bool is_other_call(std::span<const std::string> words) {
    std::string function = "gemm";
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (is_one_of(words[i], "-h --help --version")) return true;
        if (is_one_of(words[i], "-f --function") && i + 1 < words.size()) function = lower_case(words[i + 1]);
        if (words[i].starts_with("--function=")) function = lower_case(words[i].substr(words[i].find('=') + 1));
    }
    return !function.starts_with("gemm") || function.starts_with("gemmt");
}

}  // namespace

void read_gemm(const Flags& flags, bool bench_defaults, Request& request) {
    Gemm gemm{.m = flags.integer("sizem", 0).value_or(default_size),
              .n = flags.integer("sizen", 0).value_or(default_size),
              .k = flags.integer("sizek", 0).value_or(default_size),
              .order = flags.has("row_major") ? Order::row_major : Order::column_major,
              .trans_a = transpose_in(flags, "transposeA"),
              .trans_b = transpose_in(flags, "transposeB"),
              .alpha = flags.real("alpha").value_or(1),
              .beta = flags.real("beta").value_or(0),
              .batch = flags.integer("batch_count", 0).value_or(1)};

    if (flags.text("function").ends_with("_ex3")) throw unsupported(flags.as_written("function") + " (fp8)");
    // With no function, every flag that is given counts.
    const std::string function = flags.has("function") ? flags.choice("function", functions) : "gemm_strided_batched";
    if (function.find("batched") == std::string::npos && gemm.batch != 1) {
        request.warnings.push_back(fmt::format("as in rocblas-bench, {} has no effect with {}",
                                               flags.as_written("batch_count"), flags.as_written("function")));
        gemm.batch = 1;
    }
    const bool strided = gemm.batch > 1 && function.find("strided") != std::string::npos;
    gemm.batch = request.settings.batch.value_or(gemm.batch);

    const std::optional<std::string> missing_type = read_types(flags, gemm, request);
    read_strides(flags, bench_defaults, strided, gemm, request);
    settle_output(flags, gemm);
    read_extensions(flags, request, gemm);
    gemm = std::get<Gemm>(validated(gemm));
    if (missing_type) throw unsupported(*missing_type);
    refuse_missing_features(flags, gemm);
    request.problems.emplace_back(gemm);
}

void read_rocblas_bench(std::span<const std::string> words, Request& request) {
    if (request.in_file && is_other_call(words)) return;
    const Flags flags = request.take_flags(words, bench_grammar);
    for (const std::string_view name : {"yaml", "data"}) {
        if (flags.has(name)) throw unsupported(flags.as_written(name) + " (`lockstep run` reads profiles)");
    }
    if (flags.integer("test", 0).value_or(0) != 0) request.settings.verify = true;
    read_gemm(flags, true, request);
}

}  // namespace lockstep::readers
