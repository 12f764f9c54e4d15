// Users' OpenCL C on HIP: it means what it means in OpenCL, or it does not build.
#include "backend/text.hpp"
#include "hip/compiler.hpp"
#include "hip/translate.hpp"
#include "lockstep/lockstep.hpp"
#include "support.hpp"
#include "tests/failure.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {

backend::Program program_of(std::string source) {
    return {.name = "user.cl", .source = std::move(source), .kind = backend::Program::Kind::opencl_c};
}

// Each line of checks is one bit of `failed`. `one` keeps the compiler from working them out.
constexpr const char* tour = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define WIDTH (1 << 2)
#if WIDTH != 4 || __OPENCL_VERSION__ < 120
#error
#endif
#define SHIFTED(a, b) ((a) << (b))
#define SCRATCH(name) local int name[2 * WIDTH];
#define CHECK(condition) failed |= (uint)!(condition) << line++
constant int table[] = {10, 20, 30};  // A kernel, local or global, in a comment.
typedef struct { int a, b; } Pair;

int pick(const local int* from, int i) { return from[i]; }
local int* after(local int row[4]) { return row + 1; }

__attribute__((reqd_work_group_size(WIDTH, 2, 1))) __kernel void
tour(int one, global uint* restrict out, __constant float* in, local int* first, __local float4* const second,
     global half* halves) {
    uint failed = 0, line = 0;
    const int id = get_local_id(0) + WIDTH * get_local_id(1);
    SCRATCH(tile)
    local int count, grid[2][WIDTH] __attribute__((aligned(16)));
    local int *own, *other = tile + 7 - id;
    own = tile + id;
    *own = first[id] = grid[id / WIDTH][id % WIDTH] = id;
    second[id] = vload4(0, in) * (float)id;
    if (id == 0) count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    CHECK(*own == id && *other == 7 - id && pick(first, 5) == 5 && *after(grid[1]) == 5 && count == 8);
    CHECK(second[2].x == 2 && second[7].w == 28 && (second[1] + second[2] / 2.0f).y == 4 && sizeof(float4) == 16);
    CHECK(get_global_id(1) == get_local_id(1) && get_global_size(0) == 8 && get_num_groups(0) == 2);
    CHECK(get_local_size(2) == 1 && get_global_id(0) == get_group_id(0) * WIDTH + get_local_id(0));
    CHECK(SHIFTED(one, 32 + one) == 2 && -8 * one >> 33 * one == -4 && (long)one << 32 + one == 0x200000000);
    uint bits = 3;
    bits <<= 32 + one;
    CHECK(bits == 6 && (uchar)(255 * one) << one == 510);
    CHECK(abs(-one) == 1 && abs(-one) - 2 > 0 && clz(one) == 31 && popcount(7 * one) == 3);
    CHECK(mul_hi(INT_MIN, 4 * one) == -2 && mad24(3, one, 4) == 7 && select(5, 6, one) == 6);
    CHECK(min(one, 2) == 1 && max(in[1], 5.0f) == 5 && clamp(9 * one, 0, 3) == 3 && table[one] == 20);
    CHECK(as_uint(in[0]) == 0x3f800000 && convert_int(-in[2] / 2) == -1 && isnan(NAN * in[0]) == 1);
    CHECK(fabs(sqrt(in[3]) - 2) < 1e-5f && fma(in[1], in[2], in[0]) == 7 && sizeof(exp(in[0])) == 4);
    Pair pair = {one, 2};
    int4 v = {pair.a, pair.b, 3, 4};
    v += v;
    CHECK(v.y == 4 && v.w == 8);
    vstore_half(in[2] / 2, get_group_id(0) * 8 + id, halves);
    CHECK(vload_half(get_group_id(0) * 8 + id, halves) == 1.5f);
    out[get_group_id(0) * 8 + id] = failed;
}
)";

// Not part of what runs, since NVIDIA's OpenCL cannot build it.
constexpr const char* without_parameters = "kernel void nothing(void);\nkernel void nothing(void) {}\n";

std::string refusal_of(const std::string& source) {
    const std::string error = failure_of(ErrorKind::device_error, [&] { hip::translate(program_of(source)); });
    return error.substr(error.find("line "));
}

}  // namespace

TEST_CASE("the tour passes on the device in LOCKSTEP_DEVICE") {
    Handle handle;
    const Kernel kernel = handle.load({.name = "tour.cl", .bytes = tour}, "tour");
    const float in[] = {1, 2, 3, 4};
    std::vector<unsigned> failed(16, ~0U);
    const Buffer out = handle.allocate(64), input = handle.allocate(sizeof in), halves = handle.allocate(32);
    handle.write(input, in, sizeof in);
    handle.write(out, failed.data(), 64);
    handle.launch(kernel, {{2}, {4, 2}},
                  {1, writes(out), reads(input), LocalArgument{36}, LocalArgument{128}, writes(halves)});
    handle.read(out, failed.data(), 64);
    CHECK(join(failed, " ") == join(std::vector(16, 0), " "));
}

TEST_CASE("the tour builds on each platform, and declares what it does in OpenCL") {
    for (const std::string& target : hiprtc_targets()) {
        INFO(target);
        const auto kernels = hip::compile(program_of(concat(tour, without_parameters)), target).kernels;
        const backend::Signature& kernel = kernel_named("tour", kernels);
        CHECK(declaration_of(kernel) == "int one, uint* out, const float* in, local first, local second, half* halves");
        CHECK(kernel.required_group_size == backend::GroupSize{4, 2, 1});
        CHECK(kernel.static_local_memory >= 68);
        CHECK(kernel.static_local_memory <= 96);
        CHECK(declaration_of(kernel_named("nothing", kernels)) == "");
        CHECK_FALSE(kernel_named("nothing", kernels).required_group_size);
    }
}

TEST_CASE("each platform's compiler resolves typedefs as OpenCL's do") {
    const std::string source = R"(
        typedef float real; typedef real row[2]; typedef int2 twin; typedef struct { int a; } One; enum Mode { only };
        kernel void k(real a, twin b, One c, enum Mode d, global const row* e, global volatile twin* f, global One* g,
                      global void* h) {})";
    for (const std::string& target : hiprtc_targets()) {
        std::vector<std::string> types;
        const hip::Binary binary = hip::compile(program_of(source), target);
        for (const backend::Parameter& parameter : binary.kernels.at(0).parameters)
            types.push_back(parameter.type_name());
        CHECK_MESSAGE(join(types, ",") == "float,int2,One,enum Mode,float,int2,One,", target);
    }
}

TEST_CASE("what C++ would take in another sense is a build error") {
    const std::pair<const char*, const char*> rows[] = {
        {"float4 v = (float4)(1.0f, 2.0f, 3.0f, 4.0f);", "write a vector as {a, b, c, d}"},
        {"int2 v = (VECTOR)(1, 2);", "write a vector as {a, b, c, d}"},
        {"float3 v;", "vectors_of_three_are_not_supported_on_HIP"},
        {"local POINTER p;", "write out the * of a local pointer"},
        {"*out = any(*out);", "deleted"},
        {"float4 v = {1, 2, 3, 4}; v = v.wzyx;", "wzyx"},
    };
    for (const std::string& target : hiprtc_targets()) {
        for (const auto& row : rows) {
            backend::Program program = program_of(concat("kernel void k(global int* out) { ", row.first, " }"));
            program.defines = {{"VECTOR", "int2"}, {"POINTER", "int*"}};
            const std::string error = failure_of(ErrorKind::device_error, [&] { hip::compile(program, target); });
            CHECK_MESSAGE(error.find(row.second) != std::string::npos, error);
        }
    }
}

TEST_CASE("keywords whose sense a macro hides are refused") {
    const std::string hidden = "on HIP, `local` must be written out in a whole declaration, parameter or cast";
    CHECK(refusal_of("\n#define LOCAL __local\nint x;") == "line 2: " + hidden);
    CHECK(refusal_of("#define PARAMETERS local int* p") == "line 1: " + hidden);
    CHECK(refusal_of("void f() { DECLARE(local int tile[4]); }") == "line 1: " + hidden);
    CHECK(refusal_of("#define A b\ntypedef local int T;") == "line 2: on HIP, `local` cannot be part of a typedef");
    CHECK(refusal_of("local int a[4], *p;") == "line 1: on HIP, declare local pointers and local variables apart");
    CHECK(refusal_of("global int* local p;") == "line 1: on HIP, a pointer cannot itself lie in local memory");
    for (const char* head : {"kernel void k(local int tile[]) {}", "kernel void k(LIST(local int* p)) {}"}) {
        CHECK(refusal_of(head) ==
              "line 1: on HIP, a kernel's local parameter must be written out as `local TYPE* NAME`");
    }
    CHECK(refusal_of("#define KERNEL kernel\nvoid k() {}") ==
          "line 1: on HIP, a kernel must be written out as `kernel void NAME(PARAMETERS) {`");
    CHECK(refusal_of("#define SIZE __attribute__((reqd_work_group_size(1, 1, 1)))") ==
          "line 1: on HIP, reqd_work_group_size must be written out in the head of its kernel");
    CHECK(refusal_of("kernel __attribute__((odd)) void k() {}") ==
          "line 1: on HIP, a kernel cannot have the attribute odd");
}

TEST_CASE("source that is cut short anywhere is translated or refused") {
    const std::string source = concat(tour, without_parameters);
    int translated = 0;
    for (std::size_t length = 0; length <= source.size(); ++length) {
        try {
            translated += hip::translate(program_of(source.substr(0, length))).empty() ? 0 : 1;
        } catch (const Error& error) {
            CHECK(std::string(error.what()).starts_with("building user.cl: line "));
        }
    }
    CHECK(translated > 1000);
}
