// The edits of what NVIDIA's OpenCL compiler writes, on samples of it.
#include "ocl/nvidia_ptx.hpp"

#include <doctest/doctest.h>

#include "ocl/scalar_block.hpp"

using namespace lockstep;

namespace {

using Kind = backend::Parameter::Kind;

// k(uint, global uint*, long, local float*, float)
std::vector<backend::Signature> sample_kernels() {
    return {{"k", {{.size = 4}, {.kind = Kind::buffer}, {.size = 8}, {.kind = Kind::local}, {.size = 4}}}};
}

std::string sample_ptx(const std::string& body) {
    return ".entry k(\n\t.param .u32 k_param_0,\n\t.param .u64 .ptr .global .align 4 k_param_1,\n"
           "\t.param .u64 k_param_2,\n\t.param .u64 .ptr .shared .align 4 k_param_3,\n\t.param .f32 k_param_4\n)\n{\n" +
           body + "}\n.metadata_section {\n.metadata 0 {\n\t\"cl_kernel_arg_info\"\n}\n} // end of .metadata_section\n";
}

}  // namespace

TEST_CASE("NVIDIA's PTX gets the register limit and the exact target that a program asks for") {
    const std::string ptx = "// NVVM\n.target sm_90, texmode_independent\n.entry k()\n.reqntid 128\n{ //EXACT wgmma; }";
    backend::Program program;
    CHECK(ocl::is_ptx(ptx));
    CHECK(ocl::needs_ptx_edits(program));
    CHECK_FALSE(ocl::needs_ptx_edits({.name = "a user's", .source = "", .kind = backend::Program::Kind::opencl_c}));
    program.register_limit = 96;
    program.exact_architecture = true;
    CHECK(ocl::edited_ptx(ptx, program) ==
          "// NVVM\n.target sm_90a, texmode_independent\n.entry k()\n.maxnreg 96\n.reqntid 128\n{ wgmma; }");
}

TEST_CASE("A kernel's scalars become one block after its pointers, each at its own alignment") {
    const ocl::ScalarBlock block = ocl::scalar_block_of(sample_kernels()[0]);
    CHECK(block.places == std::vector<std::size_t>{0, 0, 8, 1, 16});
    CHECK(block.index == 2);
    CHECK(block.bytes == 20);

    const std::string body =
        "\tld.param.u64 %rd1, [k_param_1];\n\tld.param.f32 %f1, [k_param_4];\n\tld.param.u32 %r1, [k_param_2+4];\n"
        "\tld.param.u32 %r2, [k_param_0];\n\tld.param.u32 %r3, [k_param_40];\n\tld.param.u32 %r4, [pack_param_0];\n"
        "\tld.param.u32 %r5, [k_param_0];\n";
    CHECK(
        ocl::with_scalar_blocks(sample_ptx(body), sample_kernels()).value_or("refused") ==
        ".entry k(\n\t.param .u64 .ptr .global .align 4 k_param_1,\n\t.param .u64 .ptr .shared .align 4 k_param_3,\n"
        "\t.param .align 8 .b8 k_scalars[20]\n)\n{\n"
        "\tld.param.u64 %rd1, [k_param_1];\n\tld.param.f32 %f1, [k_scalars+16];\n\tld.param.u32 %r1, [k_scalars+12];\n"
        "\tld.param.u32 %r2, [k_scalars+0];\n\tld.param.u32 %r3, [k_param_40];\n\tld.param.u32 %r4, [pack_param_0];\n"
        "\tld.param.u32 %r5, [k_scalars+0];\n}\n\n");
}

TEST_CASE("PTX that is not as expected keeps its scalars apart") {
    const std::string ptx = sample_ptx("");
    REQUIRE(ocl::with_scalar_blocks(ptx, sample_kernels()));
    for (const char* use : {"mov.b64 %rd1, k_param_2;\n", "st.param.u32 [k_param_0], 1;\n",
                            "ld.param.u32 %r1, [k_param_0+-4];\n", "ld.param.u32 %r1, [k_scalars];\n"}) {
        CHECK_FALSE(ocl::with_scalar_blocks(sample_ptx(use), sample_kernels()));
    }
    CHECK_FALSE(ocl::with_scalar_blocks(ptx.substr(0, ptx.size() - 8), sample_kernels()));

    auto renamed = sample_kernels(), wider = renamed, shorter = renamed, unsized = renamed;
    renamed[0].name = "other";
    wider[0].parameters[0].size = 8;
    shorter[0].parameters.pop_back();
    unsized[0].parameters[0].size.reset();
    for (const auto& kernels : {renamed, wider, shorter, unsized}) CHECK_FALSE(ocl::with_scalar_blocks(ptx, kernels));
}

TEST_CASE("NVIDIA's failure on a kernel without parameters is explained, and no other") {
    const std::string log = "ptxas application ptx input, line 431; fatal   : Parsing error near '}': syntax error";
    CHECK(ocl::advice_on(log).find("no parameters") != std::string::npos);
    CHECK(ocl::advice_on("<kernel>:1:21: error: expected '}'") == "");
}
