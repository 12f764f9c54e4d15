// The other forms in which AMD's tools give a GEMM.
#include "reading.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("MIOpenDriver's GEMM is packed, and row-major by default") {
    CHECK(summary("MIOpenDriver gemm") == "gemm-256x256x256-NN-f32-row-ld256x256x256");
    CHECK(summary("MIOpenDriver gemm -m 2 -n 3 -k 4 -v 1 -b 5") == "gemm-2x3x4-NT-f32-row-ld4x4x3-b5-s8x12x6");
    CHECK(summary("MIOpenDriver gemmfp16 --a_h 2 --b_w 3 --a_w 4 -C 1 -u 1 -v 0") == "gemm-2x3x4-TN-f16-col-ld4x4x2");
    const readers::Entry entry = read("MIOpenDriver gemm -A 2 -B 3 -i 4 -V 0 -t 1").entries.at(0);
    const Gemm gemm = std::get<Gemm>(*entry.problem);
    CHECK((gemm.alpha == 2 && gemm.beta == 3 && entry.settings.iterations == 4 && entry.settings.verify == false));
    check_refused("MIOpenDriver gemm -k x", "invalid", "-k is 'x'");
}

TEST_CASE("hipblaslt-bench's defaults, log and epilogues") {
    const std::string bench = "hipblaslt-bench -m 2 -n 3 -k 4 ";
    CHECK(summary(bench + "-v") == "gemm-2x3x4-NN-f16-col-ld2x4x2");
    const std::string logged =
        bench +
        "--api_method c --lda 9 --ldb 4 --ldc 2 --ldd 2 --stride_a 0 --stride_b 20 --stride_c 0 --stride_d 0 --alpha "
        "1.000000 --beta 0.000000 --transA T --transB N --batch_count 5 --scaleA 0 --a_type bf16_r --b_type bf16_r "
        "--c_type f32_r --d_type f32_r --scale_type f32_r --bias_type f16_r --compute_type f32_r --algo_method index "
        "--batch_mode 0 --solution_index 7 --activation_type none --rotating 0 --cold_iters 0 --iters 0";
    CHECK(summary(logged) == "gemm-2x3x4-TN-bf16_f32-col-ld9x4x2-b5-s18x20x6");
    CHECK((read(logged).warnings.empty() && !read(logged).entries.at(0).settings.iterations));
    CHECK(only<Gemm>(bench + "--batch_count 2 --stride_a 0 --any_stride").stride_a == 0);
    CHECK(only<Gemm>(bench + "-r f32_r --compute_type xf32_r").allow_tf32);
    CHECK(summary(bench + "--bias_vector --activation_type relu").ends_with("-rowbias-low0"));
    CHECK(
        summary(bench + "--activation_type clamp --activation_arg1 -1 --activation_arg2 6").ends_with("-lowm1-high6"));
    for (const std::string flag : {"--a_type f8_fnuz_r", "--activation_type gelu", "--scaleA 2", "--scaleB",
                                   "--gradient", "--use_e", "--swizzleA", "--grouped_gemm", "--bias_type f32_r",
                                   "--bias_source a", "--compute_type f32_bf16_r", "--compute_input_typeA f8_r"}) {
        check_refused(fmt::format("{}--bias_vector {}", bench, flag), "unsupported", flag);
    }
    check_refused(bench + "--grouped_gemm -m 1 2", "unsupported", "--grouped_gemm");

    const std::string profile =
        "- { function: matmul, M: 2, N: 3, K: 4, lda: 4, ldb: 4, ldc: 2, ldd: 2, stride_a: 0, stride_c: 0, transA: T, "
        "batch_count: 1, scaleA: 0, gradient: false, bias_vector: true, bias_source: d, a_type: f32_r, b_type: f32_r, "
        "c_type: f32_r, d_type: f32_r, compute_type: c_f32_r, flush: false, any_stride: true, iters: 0, call_count: 6 "
        "}";
    CHECK(summary(profile) == "gemm-2x3x4-TN-f32-col-ld4x4x2-rowbias*6");
    CHECK(read(profile).warnings.empty());
}

TEST_CASE("rocBLAS's trace") {
    const std::string key = "gemm-2x3x4-NT-f32-col-ld5x6x7", call = "rocblas_sgemm,N,T,2,3,4,1,0x1,5,0x2,6,0,0x3,7";
    CHECK(summary("rocblas_create_handle,atomics_allowed\n" + call + ",atomics_allowed\n" + call) == key + "*2");
    CHECK(summary("[0] rocblas_sgemm_64,111,112,2,3,4,1,0x1,5,0x2,6,0,0x3,7") == key);
    CHECK(summary("rocblas_sgemm_batched,N,T,2,3,4,1,0x1,5,0x2,6,0,0x3,7,8") == key + "-b8-s20x24x21");
    CHECK(summary("rocblas_sgemm_strided_batched,N,T,2,3,4,1,0x1,5,0,0x2,6,60,0,0x3,7,70,8") == key + "-b8-s0x60x70");
    CHECK(summary("rocblas_gemm_ex,N,T,2,3,4,1,0x1,f16_r,5,0x2,f16_r,6,0,0x3,f32_r,7,0x4,f32_r,9,f32_r,0,0,none") ==
          "gemm-2x3x4-NT-f16_f32-col-ld5x6x7x9");
    CHECK(
        summary("rocblas_gemm_strided_batched_ex,N,T,2,3,4,1,0x1,f32_r,5,50,0x2,f32_r,6,60,0,0x3,f32_r,7,70,0x3,f32_r,"
                "7,70,8,f32_r,0,0,0") == key + "-b8-s50x60x70");
    const auto gemm = only<Gemm>("rocblas_zgemm,C,N,1,1,1,(1.5,-2),0x1,1,0x2,1,(3: 4),0x3,1");
    CHECK((gemm.alpha == 1.5 && gemm.alpha_imag == -2 && gemm.beta == 3 && gemm.beta_imag == 4));
    check_refused("rocblas_sgemm,N,T,2,3,4,1,0x1,5", "invalid f:1: ", "ends before the address of b");

    const std::string command =
        "\n./rocblas-bench -f gemm -r f32_r --transposeB T -m 2 -n 3 -k 4 --lda 5 --ldb 6 --ldc 7";
    CHECK(summary(call + command) == key);  // One call, as ROCBLAS_LAYER=3 logs it.
    CHECK(read(call + command + " --beta 1").entries.size() == 2);
}

TEST_CASE("rocBLAS's test YAML") {
    CHECK(summary("Tests:\n- name: one\n  function: gemm\n  precision: s\n  transA: N\n  transB: T\n  M: 64\n  N: 32\n "
                  " K: 16") == "gemm-64x32x16-NT-f32-col-ld64x32x64");
    for (const std::string key : {"function:", "function :", "'function':", "\"function\":"})
        CHECK(summary("- {" + key + R"( gemm, "M": 2, N: 3, K: 4})") == "gemm-2x3x4-NN-f32-col-ld2x4x2");
    const std::string tests = R"(---
include: rocblas_common.yaml

Definitions:
  - &sizes
    - { M: 1, N: 1, K: 1 }
    - { M: 2..6..4, N: 1, K: 1, lda: 8 }

Defaults:
  transA: N
  transB: T

Tests:
- name: small
  category: quick
  function:
    gemm: *double_precision
    gemm_bad_arg: *single_precision
  matrix_size: *sizes
  api: [C, FORTRAN]
  iters: 7

- { function: axpy, precision: *elsewhere }
- { function: gemm_ex, precision: *hpa_half_in_single_out_precision, <<: { M: 9, N: 1, K: 1 }, M: 3, transB: [N] }
- { function: gemm, precision: *elsewhere }
- { function: gemm, M: -1 }
...
gemm -m 1)";
    CHECK(summary(tests) ==
          "gemm-1x1x1-NT-f64-col-ld1x1x1 gemm-2x1x1-NT-f64-col-ld8x1x2 gemm-6x1x1-NT-f64-col-ld8x1x6 "
          "gemm-3x1x1-NN-f16_f32-col-ld3x1x3 "
          "unsupported f:25: the alias 'elsewhere' (its anchor is in another file) is not supported "
          "invalid f:26: M is '-1'; it must be at least 0 gemm-1x128x128-NN-f32-col-ld128x128x128");
    CHECK(read(tests).entries.at(0).settings.iterations == 7);
    CHECK(read(tests).warnings ==
          std::vector<std::string>{"f: 2 line(s) for other operations are skipped: gemm_bad_arg, axpy"});

    check_refused("Tests:\n- function: gemm\n M: [", "invalid f:1: ", "not valid YAML");
    check_refused("- {function: gemm, M: 1..999, N: 1..999}", "invalid", "too many combinations");
    check_refused("- {function: gemm, M: " + std::string(99'999, '['), "invalid", "nested too deeply");
}

TEST_CASE("calls that share a line or a YAML key are all read") {
    const std::string both = "gemm-2x1x1-NN-f32-col-ld2x1x2 gemm-3x1x1-NN-f32-col-ld3x1x3";
    CHECK(summary(R"([{"function":"gemm","M":2,"N":1,"K":1},{"function":"gemm","M":3,"N":1,"K":1}])") == both);
    CHECK(summary("Tests:\n- {function: gemm, M: 2, N: 1, K: 1}\nTests:\n- {function: gemm, M: 3, N: 1, K: 1}") ==
          both);
    const std::string trace = "rocblas_sgemm,N,N,2,1,1,1,0x1,2,0x2,1,0,0x3,2,atomics_allowed";
    const std::string command = "rocblas-bench -f gemm -m 3 -n 1 -k 1 --lda 3 --ldb 1 --ldc 3";
    CHECK(summary(trace + command) == both);
    CHECK(summary(R"({"log": "start\n)" + trace + R"(\n)" + command + R"(\n"})") == both);
    CHECK(summary(trace + trace) == "gemm-2x1x1-NN-f32-col-ld2x1x2*2");
    CHECK(summary("./rocblas-bench -r d -k 16./" + command) ==
          "invalid f:1: -k is '16./'; it must be a whole number gemm-3x1x1-NN-f32-col-ld3x1x3");
}

TEST_CASE("a call in a form that is not read is counted") {
    for (const std::string call :
         {"rocblas_sgemm, N, N, 2, 1, 1", R"("rocblas_sgemm","N","N","2")", "rocblas_sgemm;N;N;2",
          R"(["rocblas-bench", "-f", "gemm"])", "rocblas-bench >out.txt -m 64", "function: gemm\nM: 64"}) {
        CAPTURE(call);
        const readers::Workload workload = read("gemm -m 1\n" + call);
        CHECK(workload.entries.size() == 1);
        CHECK(workload.skips.size() == 1);
    }
}

}  // namespace
}  // namespace lockstep::test
