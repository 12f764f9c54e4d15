// What each format means, given tidy input.
#include "random_problems.hpp"
#include "reading.hpp"
#include "verify/random.hpp"

namespace lockstep::test {
namespace {

Problem random_problem(verify::Random& random) {
    const auto up_to = [&](std::int64_t most) { return random.between(0, most); };
    const auto coefficient = [&] { return up_to(1) ? double(up_to(1)) : double(up_to(2000) - 1000) / 7e3; };
    const auto layout = [&] { return static_cast<Layout>(up_to(1)); };
    if (up_to(1)) {
        const std::int64_t groups = 1 + up_to(2);
        return Convolution{static_cast<Direction>(up_to(2)),
                           up_to(1) ? DataType::f32 : static_cast<DataType>(2 + up_to(1)),
                           1 + up_to(200),
                           groups * (1 + up_to(9)),
                           groups * (1 + up_to(9)),
                           {13 + up_to(40), 13 + up_to(40)},
                           {1 + up_to(4), 1 + up_to(4)},
                           {up_to(3), up_to(3)},
                           {1 + up_to(3), 1 + up_to(3)},
                           {1 + up_to(2), 1 + up_to(2)},
                           groups,
                           layout(),
                           layout(),
                           layout(),
                           coefficient(),
                           coefficient()};
    }
    Gemm gemm{.m = up_to(200),
              .n = up_to(200),
              .k = up_to(200),
              .type = static_cast<DataType>(up_to(3)),
              .order = static_cast<Order>(up_to(1)),
              .trans_a = static_cast<Transpose>(up_to(1)),
              .trans_b = static_cast<Transpose>(up_to(1)),
              .alpha = coefficient(),
              .beta = coefficient(),
              .batch = up_to(3)};
    if (size_of(gemm.type) == 2 && up_to(1)) gemm.output_type = DataType::f32;
    if (up_to(1)) gemm.lda = 200 + up_to(9), gemm.ldb = 200 + up_to(9), gemm.stride_a = up_to(99);
    if (up_to(1)) gemm.ldc = 600 + up_to(9), gemm.stride_c = 200;  // Batches side by side.
    return gemm;
}

TEST_CASE("a problem's command and its key read back as the problem") {
    verify::Random random(1);
    for (int round = 0; round < 1500; ++round) {
        const auto family_of = round % 2 == 0 ? rich_gemm_family : rich_convolution_family;
        const Problem problem =
            validated(round < 1000 ? random_problem(random) : family_of(round / 2, 2, 100).problems[round / 2 % 7 % 2]);
        const std::string command = command_of(problem);
        INFO(command);
        const readers::Workload workload = read("lockstep: info: solver gemm.plain: " + command);
        REQUIRE(workload.entries.size() == 1);
        CHECK(workload.entries[0].problem == problem);
        CHECK(workload.warnings.empty());
        CHECK(summary(key_of(problem)) == key_of(problem));
    }
}

TEST_CASE("MIOpenDriver's defaults and directions") {
    CHECK(summary("MIOpenDriver conv") ==
          "3-32-32-3x3-32-30-30-100-0x0-1x1-1x1-0-NCHW-FP32-F 32-30-30-3x3-3-32-32-100-0x0-1x1-1x1-0-NCHW-FP32-B "
          "32-30-30-3x3-3-32-32-100-0x0-1x1-1x1-0-NCHW-FP32-W");
    CHECK(summary("convfp16 -n 1 -c 260 -H 35 -W 35 -k 308 -y 3 -x 3 -u 2 -v 2 -F 1") ==
          "260-35-35-3x3-308-17-17-1-0x0-2x2-1x1-0-NCHW-FP16-F");
    CHECK(read("conv -F 5").entries.size() == 2);
    CHECK(only<Convolution>("conv -F 4 -n 1 -n 7").batch == 7);
    CHECK(only<Convolution>("conv -F 1 -g 0").groups == 1);
    CHECK(only<Convolution>("conv --forw 1 --batchsize=3 -S -1 -s 1 -w 2 -b 0 -r 0 -U -1 -# 0 -^ 0 -$ 0 -! 1").batch ==
          3);
    const auto mixed = only<Convolution>("conv -F 1 -I nhwc");
    CHECK((mixed.layout == Layout::nhwc && mixed.w_layout == Layout::nchw && mixed.y_layout == Layout::nchw));
}

TEST_CASE("MIOpen's log gives a transposed convolution's output channels for one group") {
    const std::string line = "./bin/MIOpenDriver conv -n 1 -c 8 -H 7 -W 7 -k 4 -y 4 -x 4 -m trans -g 2 -F 1 -t 1";
    for (const std::string tag : {"MIOpen(HIP): Command [LogCmdConvolution] ",
                                  "MIOpen(HIP): Command [LogCmdFindConvolution] ", "miopenConvolutionForward: "}) {
        CHECK(only<Convolution>(tag + line).out_channels == 8);
        CHECK(only<Convolution>(tag + line + " -k 1 -g 8").out_channels == 8);
        CHECK(only<Convolution>(tag + line + " -m conv").out_channels == 4);
        CHECK(read(fmt::format("{0}\n{1}{0}", line, tag)).entries.size() == 2);
    }
    CHECK(only<Convolution>(line).out_channels == 4);
}

TEST_CASE("the flags of current releases are accepted, on the command line too") {
    const auto accepts = [](const std::string& name, const std::vector<std::string>& words) {
        return readers::read_command(name, words).entries.at(0).problem.has_value();
    };
    CHECK(
        accepts("conv", {"-M", "1", "--math_type", "0", "-N", "1", "--init_output_nan", "0", "--tuning_policy", "3"}));
    CHECK(accepts("gemm", {"--use_hipblaslt", "-1"}));
    CHECK(read("MIOpenDriver conv -F 1 -t 1 -M 1").warnings.empty());
    check_refused("conv -M 2", "invalid", "-M is '2'");
}

TEST_CASE("--batch is rocblas-bench's old name for --batch_count, and keeps the strides") {
    const std::string flags = " -f gemm_strided_batched -m 64 -n 24 -k 32 --lda 64 --ldb 32 --ldc 64",
                      strides = " --stride_a 0 --stride_b 6912 --stride_c 12288",
                      key = "gemm-64x24x32-NN-f32-col-ld64x32x64-b36-s0x6912x12288";
    CHECK(summary("rocblas-bench" + flags + strides + " --batch 36") == key);
    CHECK(summary("rocblas-bench" + flags + " --bsa 0 --bsb 6912 --bsc 12288 --batch 36") == key);
    CHECK(summary("rocblas-bench" + flags + " --batch 36") == summary("rocblas-bench" + flags + " --batch_count 36"));
    CHECK(summary("lockstep gemm" + flags + strides + " --batch 36") == key);
    CHECK(summary("lockstep gemm" + flags + strides, {.batch = 36}) == key);
    CHECK(summary("rocblas-bench" + flags + strides + " --batch 2", {.batch = 36}) == key);
    CHECK(
        summary("rocblas-bench" + flags + " --stride_c 0 --batch_count 1", {.batch = 2}).ends_with("-s2048x768x1536"));
}

TEST_CASE("an old key of a volume has the padding of the depth that its sizes imply") {
    CHECK(only<Convolution>("8-4-14-14-1x1x1-8-4-14-14-4-0x0-1x1x1-1x1x1-0-NCHW-FP32-F").padding == Dims{0, 0, 0});
    CHECK(only<Convolution>("8-4-14-14-3x3x3-8-4-12-14-4-0x1-1x1x1-1x1x1-0-NCHW-FP32-F").padding == Dims{1, 0, 1});
    CHECK(only<Convolution>("8-4-7-7-3x3x3-8-8-14-14-4-1x1-2x2x2-1x1x1-0-NCHW-FP32-W").padding == Dims{1, 1, 1});
    check_refused("8-5-1-1-1x1x1-8-2-1-1-4-0x0-4x1x1-1x1x1-0-NCHW-FP32-F", "invalid", "may be 0 or 1");
    check_refused("8-4-1-1-1x1x1-8-5-1-1-4-0x0-1x1x1-1x1x1-0-NCHW-FP32-F", "invalid", "its other fields");
}

TEST_CASE("a pad mode replaces the padding") {
    CHECK(only<Convolution>("conv -F 1 -z same -y 5 -x 4").padding == Dims{2, 1});
    CHECK(only<Convolution>("conv -F 1 -z same -H 32 -W 33 -u 2 -v 2 -p 7").padding == Dims{0, 1});
    CHECK(only<Convolution>("conv -F 1 -z valid -p 2 -q 2").padding == Dims{0, 0});
    CHECK(only<Convolution>("conv -F 1 -z same -l 2 -p 3").padding == Dims{3, 0});
    CHECK(only<Convolution>("conv -F 1 -z same -l 2 -p 3 -y 1 -x 1").padding == Dims{0, 0});
}

TEST_CASE("rocblas-bench's defaults, and what it raises") {
    CHECK(summary("rocblas-bench -f gemm") == "gemm-128x128x128-NN-f32-col-ld128x128x128");
    CHECK(summary("rocblas-bench -f gemm -m 256 -n 256 -k 64") == "gemm-256x256x64-NN-f32-col-ld256x128x256");
    CHECK(summary("rocblas-bench -f gemm -r D -m 2 -n 3 -k 4 --transposeA C --lda 1 --ldb 1 --ldc 1 --batch_count 9") ==
          "gemm-2x3x4-TN-f64-col-ld4x4x2");
    CHECK(summary("lockstep gemm -m 2 -n 3 -k 4 --lda 1 --ldb 1 --ldc 1 --row_major") ==
          "gemm-2x3x4-NN-f32-row-ld4x3x3");
    CHECK(summary("rocblas-bench -f gemm_strided_batched -m 256 -n 256 --batch_count 4 --stride_b 0 --stride_c 9") ==
          "gemm-256x256x128-NN-f32-col-ld256x128x256-b4-s16384x0x65536");
    CHECK(summary("lockstep gemm --batch_count 4 --stride_c 0").ends_with("the outputs of the 4 batches overlap"));
    CHECK(summary("rocblas-bench -f gemm_batched -r h -m 256 --batch_count 2") ==
          "gemm-256x128x128-NN-f16-col-ld256x128x256-b2-s32768x16384x32768");
    CHECK(summary(
              "rocblas-bench -f gemm_ex -m 8 -n 8 -k 8 --a_type bf16_r --lda 8 --b_type bf16_r --ldb 8 --c_type f32_r "
              "--ldc 8 --d_type f32_r --ldd 8 --compute_type f32_r --algo 0 --solution_index -3 --flags 0 "
              "--workspace_size 0 --atomics_not_allowed") == "gemm-8x8x8-NN-bf16_f32-col-ld8x8x8");
    CHECK(only<Gemm>("gemm -m 256 --batch_count 2 --load a=a.npy").stride_a == 256 * 128);
    CHECK(only<Gemm>("gemm --alpha -.5 --beta -2e3").beta == -2000);
}

TEST_CASE("MIOpen's rarer convolutions") {
    const std::string volume = "1024-4-14-14-1x1x1-512-8-28-28-4-0x0x0-2x2x2-1x1x1-0-NCDHW-FP32-B";
    CHECK(summary(volume) == volume);
    CHECK(summary("conv -n 4 -c 512 --in_d 8 -H 28 -W 28 -k 1024 --fil_d 1 -y 1 -x 1 --conv_stride_d 2 -u 2 -v 2 "
                  "--spatial_dim 3 -F 2") == volume);
    CHECK(read("test_conv3d --input 1 2 5 5 5 --weights 2 2 3 3 3 --in_layout NDHWC").entries.size() == 3);
    CHECK(summary("conv --spatial_dim 1 -n 1 -W 9 -q 1 -F 1") == summary("conv -n 1 -H 1 -y 1 -W 9 -q 1 -F 1"));

    CHECK(summary("conv -m trans -n 1 -c 6 -H 4 -W 4 -k 2 -u 2 -v 2 -p 1 -Y 1 -g 2 -F 1") ==
          "6-4-4-3x3-2-8-9-1-1x0-2x2-1x1-0-NCHW-FP32-B_g2");
    CHECK(operands_of(only<Convolution>("conv -m trans -c 6 -k 4 -g 2 -F 4"))[1].shape == Dims{6, 2, 3, 3});
    CHECK(only<Convolution>("conv -m trans -z same -F 1").padding == Dims{0, 0});

    CHECK(summary("convint8 -n 1 -c 3 -H 8 -W 8 -k 4") == "3-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-INT8INT8INT32-F");
    CHECK(summary("3-8-8-3x3-4-6-6-1-0x0-1x1-1x1-1-NCHW-INT8-F") ==
          "3-8-8-3x3-4-6-6-1-0x0-1x1-1x1-1-NCHW-INT8INT8INT32-F");
    CHECK(summary("convfp16 -c 8 -Z 1 -L 8 -f CHWN -F 1").ends_with("-NCHWc8-CHWNc8-NCHWc8-FP16-F"));
    CHECK(summary("convint8 -c 8 -Z 1").ends_with("-NCHWc4-NCHWc4-NCHW-INT8INT8INT32-F"));
    CHECK(summary("convint8 -c 3 -Z 1") == summary("convint8 -c 3"));

    const readers::Workload fused = read("conv -b 1 --activation relu --activation_high 6 -F 3");
    CHECK(key_of(*fused.entries.at(0).problem).ends_with("-1-NCHW-FP32-F_low0_high6"));
    CHECK(key_of(*fused.entries.at(1).problem).ends_with("-0-NCHW-FP32-B"));
    CHECK(fused.warnings.size() == 1);
    CHECK(only<Convolution>("conv -F 1 --load bias=b.npy").bias);
}

TEST_CASE("rocBLAS's rarer GEMMs") {
    CHECK(summary("- {rocblas_function: rocblas_zgemm, transA: C, M: 1, N: 1, K: 1}") ==
          "gemm-1x1x1-CN-cf64-col-ld1x1x1");
    CHECK(only<Gemm>("rocblas-bench -f gemm -r c --alphai -2").alpha_imag == -2);
    CHECK(summary("rocblas-bench -f gemm_ex --a_type i8_r --b_type i8_r --c_type i32_r --d_type i32_r --compute_type "
                  "i32_r") == summary("gemm -r i8_r"));
    CHECK(summary("gemm -r i8_r") == "gemm-128x128x128-NN-i8_i32-col-ld128x128x128");
    CHECK(summary("rocblas-bench -f gemm_ex --ldd 200") == "gemm-128x128x128-NN-f32-col-ld128x128x128x200");
    CHECK(summary("rocblas-bench -f gemm_ex -m 200 --outofplace") == "gemm-200x128x128-NN-f32-col-ld200x128x200x200");
    CHECK_FALSE(only<Gemm>("rocblas-bench -f gemm_strided_batched_ex -m 200 --ldd 1 --stride_d 2 --batch_count 2")
                    .separate_output);
    CHECK(
        only<Gemm>("rocblas-bench -f gemm_strided_batched_ex --batch_count 2 --stride_c 0 --stride_d 99999").stride_c ==
        0);
}

TEST_CASE("--math_mode 1 allows TF32, and stays in the problem's command and key") {
    CHECK_FALSE(only<Gemm>("rocblas-bench -f gemm -r f32_r --math_mode 0").allow_tf32);
    const auto gemm = only<Gemm>("rocblas-bench -f gemm -r f32_r --math_mode 1");
    CHECK(gemm.allow_tf32);
    CHECK(only<Gemm>(command_of(gemm)).allow_tf32);
    CHECK(only<Gemm>(key_of(gemm)).allow_tf32);
}

TEST_CASE("what would change the result is refused by name") {
    for (const std::string flag :
         {"-r 1", "-Z 2", "-U fp8", "-R fp8", "-T bf8", "-d x.bin", "-e w.bin", "-a b.bin", "-D y.bin"}) {
        check_refused("MIOpenDriver conv " + flag, "unsupported f:1: ", flag);
    }
    for (const std::string name : {"convfp8", "convbfp8"}) {
        check_refused("MIOpenDriver " + name + " -n 1", "unsupported f:1: ", name);
    }
    for (const std::string flag :
         {"-r f8_r", "-r bf8_r", "-r f16_c", "-r i32_r", "--alphai 1", "--betai 1", "--math_mode 2", "--b_type f16_r",
          "--flags 32", "--flags 64", "--flags invalid", "--composite_compute_type f8_f8_f32", "--d_type f64_r",
          "--compute_type f64_r", "--yaml a.yaml", "-f gemm_ex3"}) {
        check_refused("rocblas-bench -f gemm_strided_batched_ex --batch_count 2 " + flag, "unsupported f:1: ", flag);
    }
    check_refused("gemm -r i8_r --flags 1", "unsupported", "--flags 1");
    check_refused("gemm -r h --flags 4", "unsupported", "--flags 4");
    const auto profiled = [](const std::string& type, const std::string& flags) {
        return "- {rocblas_function: rocblas_gemm_ex, M: 8, N: 8, K: 8, a_type: " + type + ", b_type: " + type +
               ", flags: " + flags + "}";
    };
    for (const auto& [type, flags] :
         {std::pair{"i8_r", "pack_int"}, {"f16_r", "fp16_alt_impl_round"}, {"f32_r", "stochastic_rounding"}}) {
        check_refused(profiled(type, flags), "unsupported", flags);
    }
    for (const char* harmless : {"none", "use_cu_efficiency", "check_solution_index", "pack_int", "10"}) {
        CHECK(summary(profiled("f32_r", harmless)) == summary(profiled("f32_r", "0")));
    }
    check_refused("gemm -r c --bias row", "unsupported", "bias");
    check_refused("convint8 -F 6", "unsupported", "forward only");
    check_refused("conv -c 8 -k 8 -g 4 -Z 1 -L 4", "unsupported", "whole vectors");
    check_refused("3-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-FP8-F", "unsupported", "FP8");
    check_refused("3-8-8-3x3-4-6-6-1-0x0-1x1-1x1-0-NCHW-FP16-F_ciFP8", "unsupported", "ciFP8");
}

TEST_CASE("invalid input names the flag and the cause") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"conv -n x", "-n is 'x'; it must be a whole number"},
        {"conv -n 1.5", "-n is '1.5'"},
        {"conv -u 0", "-u is '0'; it must be at least 1"},
        {"conv -p -1", "-p is '-1'"},
        {"conv -i 0", "-i is '0'"},
        {"conv -F 8", "-F is '8'; it must be at most 7"},
        {"conv -H 99999999999999999999", "-H is '99999999999999999999'; it must be at most"},
        {"conv -n 2e9 -c 2e9 -H 2e9 -W 2e9", "tensor x"},
        {"conv -n 1 -c", "-c needs a value"},
        {"conv -n -c 3", "-n needs a value"},
        {"conv -n 1 2", "'2' is neither a flag"},
        {"conv -n4", "'-n4' needs a space"},
        {"conv -g 2", "see -g"},
        {"conv -W 2", "see -W, -x"},
        {"conv -I NWHC", "-I is 'NWHC'"},
        {"conv -m other", "-m is 'other'"},
        {"conv -m trans -n 100 -c 6 -H 4 -W 4 -k 4 -y 1 -x 1 -p 2 -q 2", "the output height is 0"},
        {"conv -L 4", "-L is '4'"},
        {"conv -Z 1", "vector_length is missing"},
        {"conv -I NCHWc4", "whole vectors of 4"},
        {"conv --spatial_dim 1 -H 5", "-H is '5'"},
        {"conv --activation relu -F 2", "only a forward"},
        {"gemm --activation relu --activation_slope 0.1", "the slope alone"},
        {"conv --pad_end 1", "--pad_end is '1'"},
        {"gemm -r i8_r --alpha 0.5", "whole number"},
        {"gemm --beta 1e39", "outside the normal range of f32"},
        {"gemm -r c --alphai 1e-42", "outside the normal range of f32"},
        {"gemm --load bias=b.npy", "--load bias"},
        {"gemm --batch_count 2 --offsets_c 0,1", "those outputs overlap"},
        {"convint8 -k 0", "-k is '0'"},
        {"conv --load a=a.npy", "--load a"},
        {"gemm -m -1", "-m is '-1'"},
        {"gemm -r f33", "-r is 'f33'"},
        {"gemm --transposeA X", "--transposeA is 'X'"},
        {"gemm --alpha nan", "--alpha is 'nan'"},
        {"gemm --row_major=0", "--row_major takes no value"},
        {"3-8-8-3x3-4-5-6-1-0x0-1x1-1x1-0-NCHW-FP32-F", "5x6, and its other fields make it 6x6"},
        {"4-2-2-3x3-3-1-1-32-0x0-2x2-1x1-0-NCHW-FP32-F", "output height is 0"},
        {"3-8-8-3x3-4-6-6-1-0x0-1x1", "ends before its dilation"},
        {"test_conv2d --input 256 256 56 56 --weights 256 64 1 1", "take 64 channels, and the input has 256"},
        {"test_conv2d --input 1 2 3 --weights 2 2 1 1", "--input is '1 2 3'"},
        {"- { rocblas_function: rocblas_sgemm, M: 1, N: 1 }", "K is missing"},
        {"- { rocblas_function: rocblas_sgemm, M: 1, N: 1, K: 1, lda:4 }", "needs a space"},
        {"- { rocblas_function: \"rocblas_sgemm, M: 1", "YAML"}};
    for (const auto& [line, cause] : cases) check_refused(line, "invalid f:1: ", cause);
}

TEST_CASE("test_conv2d's two forms") {
    const std::string key = "6-9-8-3x2-4-5-5-2-1x0-2x1-1x3-0-NCHW-FP16-F_g2";
    const std::string rest =
        " --half --cmode conv --pmode default --group-count 2 --pads_strides_dilations 1 0 2 1 1 3 --verbose "
        "--trans_output_pads 0 0 --disable-backward-data --disable-backward-weights";
    const std::string sizes =
        " --batch_size 2 --input_channels 6 --output_channels 4 --spatial_dim_elements 9 8 --filter_dims 3 2";
    CHECK(summary("bin/test_conv2d --input 2, 6, 9, 8 --weights 4 3 3 2" + rest) == key);
    CHECK(summary("test_immed_conv2d" + sizes + rest) == key);
    CHECK(summary("test_conv2d --input 2,6,9,8 --weights 4,3,3,2" + sizes + " --batch_size 64" + rest) == key);
    CHECK(read("test_conv2d \"--input\" \"1\" \"2\" \"5\" \"5\" --weights 2 2 3 3").entries.size() == 3);
}

TEST_CASE("database keys and records") {
    const auto conv =
        only<Convolution>("64-112-112-7x7-3-224-224-16-3x3-2x2-1x1-0-NCHW-FP32-W=Solver:0.5,0,algo;Other:1,0,a");
    CHECK(Problem(conv) ==
          validated(
              Convolution{Direction::backward_weights, DataType::f32, 16, 3, 64, {224, 224}, {7, 7}, {3, 3}, {2, 2}}));
    CHECK(only<Convolution>("gfx.fdb.txt:12:1024-15-15-3x3-1024-8-8-8-1x1-2x2-1x1-0-NCHW-FP32-F_g32=x:y").groups == 32);
}

TEST_CASE("rocBLAS profiles") {
    CHECK(
        summary(
            "- { rocblas_function: \"rocblas_sgemm_strided_batched\", transA: 'N', transB: 'T', M: 64, N: 512, K: 512, "
            "lda: 64, stride_a: 32768, ldb: 512, stride_b: 262144, ldc: 64, stride_c: 32768, batch_count: 128, "
            "call_count: 240 }") == "gemm-64x512x512-NT-f32-col-ld64x512x64-b128-s32768x262144x32768*240");
    const std::string key = "gemm-2x3x4-NN-f16-col-ld2x4x2";
    CHECK(summary("---\n- {rocblas_function: rocblas_saxpy, N: 4, call_count: 1}\n"
                  "- {rocblas_function: rocblas_hgemm, M: 2, N: 3,\n   K: 4, iters: 5}\n"
                  "- M: 2\n  N: 3\n  # as above\n  K: 4\n  rocblas_function: rocblas_hgemm_64\n  call_count: 2\n"
                  "[rank 0] - { rocblas_function: rocblas_gemm_ex, atomics_mode: atomics_allowed, M: 2, N: 3, K: 4, "
                  "a_type: f16_r, b_type: f16_r, c_type: f16_r, d_type: f16_r, compute_type: f32_r, call_count: 1 }") ==
          key + "*8");
}

TEST_CASE("DeepBench's columns") {
    CHECK(summary("m,n,k,trans_a,trans_b,set\n5,6,7,1,0,training\n5,6,7,1,0,inference") ==
          "gemm-5x6x7-TN-f32-col-ld7x7x5*2");
    CHECK(summary("n,c,h,w,k,r,s,pad_h,pad_w,stride_h,stride_w\n4,1,16,70,32,5,20,1,0,2,3") ==
          summary("conv -n 4 -c 1 -H 16 -W 70 -k 32 -y 5 -x 20 -p 1 -q 0 -u 2 -v 3"));
}

TEST_CASE("settings override a file, and a line keeps its own -V and -i") {
    const readers::Settings settings{
        .batch = 2, .type = DataType::bf16, .layout = Layout::nhwc, .verify = true, .iterations = 5};
    CHECK(summary("convint8 -n 9 -F 1\nconv -n 8 -F 1 -I NCHWc\ngemm -r z -m 4", settings) ==
          "3-32-32-3x3-32-30-30-2-0x0-1x1-1x1-0-NHWC-NHWC-NHWC-BF16-F*2 "
          "gemm-4x128x128-NN-bf16-col-ld128x128x128-b2-s16384x16384x16384");
    const auto entries = read("conv -F 1 -V 0 -i 2\ngemm -v 0 -i 3\nconv -F 2", settings).entries;
    CHECK((entries[0].settings.verify == false && entries[0].settings.iterations == 2));
    CHECK((entries[1].settings.verify == false && entries[1].settings.iterations == 3));
    CHECK((entries[2].settings.verify == true && entries[2].settings.iterations == 5));
    CHECK(read("conv -F 1 -V 0\nconv -F 1\nconv -V 0 -F 1").entries[0].settings.verify != false);

    const std::string line = "lockstep gemm -m 1 --solver s --config 'a=1 b=2' --load 'a=it'\\''s.npy' --device ocl:7";
    const readers::Settings own = read(line).entries[0].settings;
    CHECK((own.solver == "s" && own.config == "a=1 b=2" && own.loads.at("a") == "it's.npy"));
    CHECK(read(line, {.solver = "t"}).entries[0].settings.config.empty());
}

}  // namespace
}  // namespace lockstep::test
