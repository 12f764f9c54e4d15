#include "backend/checks.hpp"
#include "backend/objects/image.hpp"
#include "summary.hpp"
#include "support.hpp"

using namespace lockstep;
using namespace lockstep::backend::objects;
using namespace lockstep::test;

namespace {

const char* const header = ".version 8.0\n.target sm_80\n.address_size 64\n";

// The parameters of `k(a, b, declared)` that are found to be pointers.
std::string pointers_in(const char* body) {
    const std::string text =
        concat(header, ".global .b8 table[64];\n.entry k(.param .u64 a, .param .u64 b, .param .u64 .ptr .global p) {",
               "ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %p, [p];", body, "}");
    return join(read_images("k", text).at(0).entries.at(0).undeclared_pointers, " ");
}

std::string refusal_of(const std::string& text) {
    return error_of([&] { select_image("k", text, "k", "sm_90"); });
}

}  // namespace

TEST_CASE("hand-written PTX") {
    const std::string file = fixture("reverse.ptx");
    const Image image = select_image("k", file, "reverse", "sm_90");
    CHECK(image.format == Image::Format::ptx);
    CHECK(image.version == "6.0");
    CHECK(image.target == "sm_50");
    CHECK(summary_of(image, "reverse") ==
          "reverse(scalar4 uint? count @0, scalar4 float alpha @4, buffer x @8, buffer y @16) local=256 threads<=64 "
          "threads=64x1x1");
}

TEST_CASE("an integer of PTX takes either sign, but no float") {
    const std::string file = concat(header, ".entry k(.param .u32 count, .param .f32 alpha, .param .b32 bits) {}");
    const backend::Signature signature = read_images("k", file).at(0).entries.at(0).signature;
    const auto outcome = [&](backend::Scalar count, backend::Scalar alpha, backend::Scalar bits) {
        const backend::Launch launch{.program = {}, .entry = "k", .arguments = {{"", count}, {"", alpha}, {"", bits}}};
        return error_of([&] { check_launch(launch, signature, {}); });
    };
    CHECK(outcome(-1, 1.0F, 1) == "no error");
    CHECK(outcome(1U, 1.0F, 1.0F) == "no error");
    CHECK(outcome(1.0F, 1.0F, 1) == "abi_mismatch: kernel 'k', argument 0: expected int, given float");
    CHECK(outcome(1, 1, 1) == "abi_mismatch: kernel 'k', argument 1: expected float, given int");
}

TEST_CASE("PTX from clang" * needs({"clang.ptx"})) {
    const std::string file = fixture("clang.ptx");
    const Image image = select_image("k", file, "offset", "sm_80");
    CHECK(summary_of(image, "offset") == "offset(buffer @0, scalar8 ulong? @8) local=0 threads<=1024");
    CHECK(summary_of(image, "nothing") == "nothing() local=0 threads<=1024");
    CHECK(summary_of(image, "kinds")
              .starts_with("kinds(scalar4 uint? @0, scalar4 float @4, buffer @8, buffer @16, local @24, buffer const "
                           "@32, scalar16 .b8[16] @48, "
                           "scalar16 .b8[16] @64, scalar1 uchar? @80) local=400"));
}

TEST_CASE("PTX from nvcc is read, and refused for its pointers" * needs({"nvcc.ptx"})) {
    const std::string file = fixture("nvcc.ptx");
    const Image image = read_images("k", file).at(0);
    CHECK(summary_of(image, "scale") ==
          "scale(scalar4 uint? @0, scalar4 float @4, buffer @8, scalar8 ulong? @16, buffer @24, scalar16 .b8[16] @32) "
          "local=592 threads<=128");
    CHECK(summary_of(image, "spill") == "spill(buffer @0) local=128 threads<=1024");
    CHECK_FALSE(image.find("scale")->has_unsized_shared);
    CHECK(image.find("spill")->has_unsized_shared);
    CHECK(error_of([&] { select_image("k", file, "scale", "sm_90"); }) ==
          "abi_mismatch: k: kernel 'scale': OpenCL would fault on pointers that are not declared .ptr .global: "
          "arguments 2, 4");
}

TEST_CASE("PTX in the manner of NVIDIA's OpenCL compiler, with all that may mislead a reader") {
    const std::string file = R"(//
// .entry commented(.param .u32 a) {
.version 8.1 /* .target sm_20 */
.target sm_86, texmode_independent
.address_size 64
.file 1 "a \"; .entry quoted() { }"
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);
.const .align 4 .b8 table[2] = {1, 2};
.shared .align 16 .v4 .f32 unused[8][2], used[0x10];
.entry k(.param .u64 .ptr.global.align 16 k_param_0, .param .texref k_param_1, .param .align 2 .b8 k_param_2[6])
.reqntid 16, 8
.minnctapersm 2
{
    .shared .b8 k_$_odd[3];
    .shared .align 8 .b8 k_$_even[010];
    .loc 1 2 3
$L__BB0_1:
    mov.b32 %r1, %envreg3;
    { .reg .pred p; again: @!p bra again; }
    ld.shared::cta.v2.f32 {%f1, %f2}, [k_$_even];
    st.shared.u8 [k_$_odd+1], %rs1;
    mov.u64 %rd1, used;
    .pragma "nounroll; }";
    ret;
}
.entry bare { ret; }
.section .debug_str { $L__info: .b8 95, 0 }
)" + std::string(2, '\0');
    const Image image = read_images("k", file).at(0);
    CHECK(image.target == "sm_86");
    CHECK(image.bytes.size() == file.size() - 2);
    CHECK(image.entries.size() == 2);
    CHECK(summary_of(image, "k") ==
          "k(buffer @0, opaque @8, scalar6 .b8[6] @16) local=272 threads<=128 threads=16x8x1");
    CHECK(image.find("k")->opencl_feature == "%envreg3");
    CHECK(summary_of(image, "bare") == "bare() local=0 threads<=1024");
    CHECK(image.find("bare")->opencl_feature.empty());
}

TEST_CASE("a parameter is a pointer when an address is built on it, and not when it is an offset") {
    CHECK(pointers_in("cvta.to.global.u64 %x, %b;") == "1");
    CHECK(pointers_in("cvta.to.global.u64 %a, %a; add.s64 %x, %b, %a; st.global.u8 [%x], 0;") == "0");
    CHECK(pointers_in("shl.b64 %x, %a, 2; add.s64 %x, %x, %b; ld.f32 %f, [%x+4];") == "1");
    CHECK(pointers_in("mad.wide.u32 %x, %r, 4, %b; atom.global.add.u32 %r, [%x], 1;") == "1");
    CHECK(pointers_in("mov.b64 copy, %a; cp.async.ca.shared.global [%r], [copy], 16;") == "0");
    CHECK(pointers_in("add.s64 %a, %a, %p; st.global.u64 [%a], %b;").empty());
    CHECK(pointers_in("mov.u64 %x, table; add.s64 %x, %a, %x; ld.global.u8 %r, [%x];").empty());
    CHECK(pointers_in("ld.global.u64 %x, [%p]; add.s64 %x, %a, %x; ld.global.u8 %r, [%x];").empty());
    CHECK(pointers_in("ld.shared.u32 %r, [%a];").empty());
}

TEST_CASE("what is wrong with PTX is named, with its line") {
    CHECK(refusal_of(concat(header, ".entry k(.param .u64 .ptr .align 1 p) {}")).ends_with(".ptr .global: argument 0"));
    CHECK(refusal_of(concat(header, ".extern .shared .b8 s[]; .entry k { st.shared.u8 [s], 0; }")) ==
          "abi_mismatch: k: kernel 'k': it uses an extern shared array, which OpenCL cannot give a size");
    CHECK(refusal_of(concat(header, ".entry k {} .entry k {}")) ==
          "abi_mismatch: k: kernel 'k': it is declared more than once");
    CHECK(refusal_of(".version 8.0 .target sm_100 .address_size 64 .entry k {}") ==
          "abi_mismatch: k: it is for sm_100, but the device is sm_90");
    CHECK(refusal_of(".version 8.0 .target sm_80 .entry k {}") ==
          "abi_mismatch: k: it lacks .address_size 64, and buffers have 64-bit addresses");
    CHECK(refusal_of(concat(header, ".entry k() {\nret;")) == "invalid: k: line 5 of the PTX: the text is cut short");
    CHECK(refusal_of(concat(header, ".entry k(.param p) {}")) ==
          "invalid: k: line 4 of the PTX: expected a type, found 'p'");
    CHECK(refusal_of(concat(header, ".shared .f32 s[2000000000][2000000000];")) ==
          "invalid: k: line 4 of the PTX: an array has more than 2^32 bytes");
}
