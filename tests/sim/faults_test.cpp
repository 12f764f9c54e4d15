// Small assembly kernels: each planted fault must be caught where it is, and its repair must run clean.
#include "backend/objects/assembler.hpp"
#include "backend/text.hpp"
#include "support.hpp"

using namespace lockstep;
using namespace lockstep::test;
using enum sim::FaultKind;

namespace {

// A body finds its work-item in v0, four times that in v1, and the address of its own word of the buffer in v[2:3].
// s2 is the group, and s[4:7] describes the buffer. What it leaves in v4 goes to that word.
constexpr const char* frame = R"(
.text
.globl planted
.p2align 8
.type planted,@function
planted:
    s_load_dwordx2 s[4:5], s[0:1], 0
    s_mov_b32 s6, 512
    s_mov_b32 s7, 0x20000
    s_mov_b32 m0, -1
    v_lshlrev_b32 v1, 2, v0
    s_waitcnt lgkmcnt(0)
    v_mov_b32 v3, s5
    v_add_u32 v2, vcc, s4, v1
    v_addc_u32 v3, vcc, 0, v3, vcc
    v_mov_b32 v4, v0
BODY
    s_waitcnt 0
    flat_store_dword v[2:3], v4
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel planted
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_group_segment_fixed_size 512
    .amdhsa_next_free_vgpr 8
    .amdhsa_next_free_sgpr 10
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.version: [1, 1]
amdhsa.kernels:
  - {.name: planted, .symbol: planted.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, .wavefront_size: 64,
     .group_segment_fixed_size: 512, .private_segment_fixed_size: 0, .sgpr_count: 16, .vgpr_count: 8,
     .max_flat_workgroup_size: 256,
     .args: [{.offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global}]}
...
.end_amdgpu_metadata
)";
constexpr std::uint32_t items = 128, prologue_size = 52;

struct Bench {
    /// `;` parts the lines of the body.
    explicit Bench(std::string_view body) {
        std::string source = frame;
        source.replace(source.find("BODY"), 4, join(split(body, ";"), "\n"));
        kernel = device.load("planted", backend::objects::assemble("planted.s", source, "gfx803"), "planted");
        set_argument(dispatch, kernel, 0, buffer);
    }

    std::optional<sim::Fault> fault() {
        try {
            counts = device.run(kernel, dispatch);
        } catch (const sim::Fault& caught) {
            return caught;
        }
        return {};
    }

    sim::Device device;
    sim::Address buffer = upload(device, std::vector<std::byte>(sizeof items* items));
    sim::Kernel kernel;
    sim::Dispatch dispatch{.group_size = {items, 1, 1}, .instruction_limit = 1000};
    sim::Counts counts;
};

struct Planted {
    sim::FaultKind kind;
    const char *before, *wrong, *right, *after, *message;
};

constexpr auto planted_faults = std::to_array<Planted>({
    {out_of_bounds, "s_mov_b32 s6, 1024", "buffer_store_dword v0, v1, s[4:7], 0 offen offset:4", "", "",
     "lane 63, address"},
    {out_of_bounds, "", "buffer_load_dword v4, v1, s[4:7], 4 offen",
     "buffer_load_dword v4, v1, s[4:7], 0 offen offset:4", "", "range check may miss"},
    {out_of_bounds, "", "s_load_dword s8, s[0:1], 16", "s_load_dword s8, s[0:1], 4", "",
     "at offset 16 of an allocation of 16 bytes"},
    {out_of_bounds, "", "ds_write_b32 v1, v0 offset:4", "ds_write_b32 v1, v0", "", "512 bytes of LDS"},
    {out_of_bounds, "", "s_mov_b32 m0, 256", "s_mov_b32 m0, 512", "ds_write_b32 v1, v0", "m0 limits LDS"},
    {out_of_bounds, "", "s_mov_b32 m0, 0x20000", "s_mov_b32 m0, 0x10000", "ds_write_b32 v1, v0", "m0 limits LDS to 0"},
    {out_of_bounds, "s_or_b32 s5, s5, 0x40000", "s_mov_b32 s6, 128", "", "buffer_load_dword v4, v0, s[4:7], 0 idxen",
     "unit of the buffer's size"},
    {out_of_bounds, "", "s_branch 1000", "s_branch 0", "", "leaves the code"},
    {misaligned, "", "ds_write_b64 v1, v[2:3]", "ds_write_b32 v1, v2", "", "lane 1, address 0x4"},
    {undeclared_register, "", "v_lshlrev_b64 v[7:8], 1, v[2:3]", "v_lshlrev_b64 v[6:7], 1, v[2:3]", "", "uses v8"},
    {undeclared_register, "", "s_mov_b32 s16, 0", "s_mov_b32 s9, 0", "", "uses s16"},
    {undeclared_register, "", "s_mov_b32 s14, 0", "s_mov_b32 s13, 0", "", "uses s14 and vcc"},
    {undeclared_register, "s_mov_b32 s10, 0", "s_mov_b32 flat_scratch_lo, 0", "", "", "uses s10 and flat_scratch"},
    {undeclared_register, "", "s_mov_b32 m0, 4", "s_mov_b32 m0, 3", "v_movreld_b32 v4, v0", "uses v8"},
    {undeclared_register, "", "", "s_mov_b32 m0, 0", "v_movrels_b32 v4, v0", "leads to no register"},
    {missing_waitcnt, "ds_swizzle_b32 v5, v0", "", "s_waitcnt lgkmcnt(0)", "v_mov_b32 v4, v5", "v5 may be"},
    {missing_waitcnt,
     "v_mov_b32 v6, v1; v_mov_b32 v7, 0x10000; flat_load_dword v5, v[2:3]; flat_store_dword v[6:7], v0",
     "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)", "v_mov_b32 v4, v5", "needs s_waitcnt vmcnt(0)"},
    {missing_waitcnt, "flat_load_dword v5, v[2:3]; flat_load_dword v6, v[2:3]", "s_waitcnt vmcnt(2)",
     "s_waitcnt vmcnt(1)", "v_mov_b32 v4, v5", "v5 may be under way; it needs s_waitcnt vmcnt(1)"},
    {missing_waitcnt, "flat_load_dword v5, v[2:3]; .rept 14; flat_load_dword v6, v[2:3]; .endr", "",
     "flat_load_dword v6, v[2:3]", "v_mov_b32 v4, v5", "v5 may be under way; it needs s_waitcnt vmcnt(14)"},
    {missing_waitcnt, "s_load_dword s8, s[0:1], 0; s_load_dword s9, s[0:1], 0", "s_waitcnt lgkmcnt(1)",
     "s_waitcnt lgkmcnt(0)", "v_mov_b32 v4, s8", "s8 may be under way"},
    {missing_waitcnt, "ds_write_b32 v1, v0; ds_read_b32 v4, v1", "", "s_waitcnt lgkmcnt(0)", "v_mov_b32 v4, 0",
     "v4 may be"},
    {missing_waitcnt, "ds_write_b32 v1, v0", "", "s_waitcnt lgkmcnt(0)", "s_barrier", "a write to LDS"},
    {missing_wait_states, "v_readfirstlane_b32 s8, v1", "s_nop 3", "s_nop 4", "buffer_load_dword v4, off, s[4:7], s8",
     "needs 5"},
    {missing_wait_states, "v_readfirstlane_b32 s8, v0", "s_nop 2", "s_nop 3", "v_readlane_b32 s9, v0, s8", "needs 4"},
    {missing_wait_states, "", "s_nop 0", "s_nop 1", "v_mov_b32 v5, v4 row_shr:1", "needs 2"},
    {missing_wait_states, "v_cmpx_eq_u32 vcc, v0, v0", "s_nop 3", "s_nop 4", "v_mov_b32 v5, v0 row_shr:1",
     "wrote exec"},
    {missing_wait_states, "buffer_store_dwordx4 v[4:7], off, s[4:7], 0", "", "s_nop 0", "v_mov_b32 v7, 0",
     "more than 64 bits"},
    {missing_wait_states, "", "s_nop 0", "s_nop 1", "v_or_b32 v5, v0, v4 row_shr:1", "wrote v4"},
    {missing_wait_states, "v_cmp_eq_u32 vcc, v0, v0", "s_nop 2", "s_nop 3", "v_div_fmas_f32 v4, v0, v0, v0",
     "wrote vcc"},
    {missing_wait_states, "v_cmp_eq_u32 vcc, v0, v0", "s_nop 3", "s_nop 4", "v_mov_b32 v4, src_vccz", "wrote vcc"},
    {missing_wait_states, "s_mov_b32 m0, 1", "", "s_nop 0", "s_movrels_b32 s8, s4", "wrote m0"},
    {missing_wait_states, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3", "s_nop 0", "s_nop 1",
     "s_getreg_b32 s8, hwreg(HW_REG_MODE)", "after s_setreg"},
    {unsupported, "", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3", "", "", "only f32 denormals"},
    {uninitialised_lds, "", "ds_write_b16 v1, v0", "ds_write_b32 v1, v0", "ds_read_b32 v4, v1", "address 0x2"},
    {lds_race, "ds_write_b32 v1, v0; v_and_b32 v5, 255, v1; s_waitcnt 0", "", "s_barrier", "ds_read_b32 v4, v5",
     "by wave 0"},
    {lds_race, "ds_write_b32 v1, v0; v_or_b32 v5, 256, v1; s_waitcnt 0; s_barrier; ds_read_b32 v4, v5; s_waitcnt 0", "",
     "s_barrier", "ds_write_b32 v1, v0", "by wave 0"},
    {barrier, "v_cmp_gt_u32 vcc, 64, v0; s_cbranch_vccz other", "s_barrier; s_endpgm", "s_endpgm", "other: s_barrier",
     "another barrier"},
    {runaway, "s_mov_b32 s8, 9; again:", "s_sub_u32 s8, s8, 2", "s_sub_u32 s8, s8, 1",
     "s_cmp_eq_u32 s8, 0; s_cbranch_scc0 again", "1000 instructions"},
    {unsupported, "", "v_cubeid_f32 v4, v0, v0, v0", "", "", "VOP3 opcode 452"},
});

void check_result(const char* body, std::uint32_t (*expected)(std::uint32_t item)) {
    INFO(std::string(body));
    Bench bench(body);
    bench.device.run(bench.kernel, bench.dispatch);
    std::array<std::uint32_t, items> found{}, wanted{};
    std::memcpy(found.data(), bench.device.bytes(bench.buffer, sizeof found).data(), sizeof found);
    for (std::uint32_t item = 0; item < items; ++item) wanted[item] = expected(item);
    CHECK(join(found, " ") == join(wanted, " "));
}

}  // namespace

TEST_CASE("planted faults are caught, and their repairs are not" * needs_program(LOCKSTEP_CLANG)) {
    for (const Planted& row : planted_faults) {
        const std::string wrong = concat(row.before, ';', row.wrong, ';', row.after);
        const auto fault = Bench(wrong).fault();
        const std::string message = fault ? fault->what() : "no fault";
        INFO(wrong, " gives ", message);
        CHECK((fault && fault->kind == row.kind));
        CHECK(message.find(row.message) != std::string::npos);
        const auto false_alarm = Bench(concat(row.before, ';', row.right, ';', row.after)).fault();
        CHECK(std::string(false_alarm ? false_alarm->what() : "") == "");
    }
}

TEST_CASE("a fault names its site, in the first group that has one" * needs_program(LOCKSTEP_CLANG)) {
    Bench bench("s_and_b32 s8, s2, 4; v_add_u32 v2, vcc, s8, v2; flat_load_dword v4, v[2:3]; s_endpgm");
    bench.dispatch.groups = {16, 1, 1};
    const sim::Site site = bench.fault().value().site;
    CHECK(site.kernel == "planted");
    CHECK(site.pc == bench.kernel.entry + prologue_size + 8);
    CHECK(site.group == sim::Triple{4, 0, 0});
    CHECK(site.wave == 1);
    CHECK(site.lane == 63);
    CHECK(site.address == bench.buffer + 512);
}

TEST_CASE("instructions are counted, and bad dispatches refused" * needs_program(LOCKSTEP_CLANG)) {
    Bench bench("v_mac_f32 v4, v0, v0; ds_write_b32 v1, v0");
    REQUIRE(!bench.fault());
    CHECK(join(bench.counts.by_class, " ") == "2 10 6 6 2 2 2");

    SUBCASE("group") { bench.dispatch.group_size = {257, 1, 1}; }
    SUBCASE("arguments") { bench.dispatch.arguments.pop_back(); }
    SUBCASE("LDS") { bench.dispatch.dynamic_local_memory = 65536; }
    CHECK_THROWS_AS(bench.device.run(bench.kernel, bench.dispatch), Error);
}

TEST_CASE("bank conflicts are counted for each half of a wave" * needs_program(LOCKSTEP_CLANG)) {
    const auto conflicts = [](const char* body) {
        Bench bench(concat("ds_write_b32 v1, v0; s_waitcnt 0; s_barrier;", body));
        REQUIRE(!bench.fault());
        return bench.counts.bank_conflicts;
    };
    CHECK(conflicts("v_and_b32 v5, 0x70, v1; ds_read_b128 v[4:7], v5") == 0);
    CHECK(conflicts("v_lshlrev_b32 v5, 4, v0; v_and_b32 v5, 0x1f0, v5; ds_read_b128 v[4:7], v5") == 0);
    // Four words of one bank, in four halves.
    CHECK(conflicts("v_lshlrev_b32 v5, 7, v0; v_and_b32 v5, 0x180, v5; ds_read_b32 v4, v5") == 3 * 4);
}

TEST_CASE("what compilers seldom emit does as the manual says" * needs_program(LOCKSTEP_CLANG)) {
    using sim::u32;
    check_result("v_mov_b32 v4, v0 row_shr:3", [](u32 i) { return i % 16 < 3 ? i : i - 3; });
    check_result("v_mov_b32 v4, v0 row_shl:1 bound_ctrl:1", [](u32 i) { return i % 16 == 15 ? 0 : i + 1; });
    check_result("v_mov_b32 v4, v0 quad_perm:[1,0,3,2] bank_mask:1", [](u32 i) { return i % 16 < 4 ? i ^ 1 : i; });
    check_result("v_mov_b32 v4, v0 row_bcast:15 row_mask:0xa",
                 [](u32 i) { return i / 16 % 2 == 1 ? i / 16 * 16 - 1 : i; });
    check_result("v_mov_b32 v4, sext(v1) dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_0",
                 [](u32 i) { return i | u32(std::int8_t(4 * i)) << 16; });
    check_result("v_mbcnt_lo_u32_b32 v4, -1, 0; v_mbcnt_hi_u32_b32 v4, -1, v4", [](u32 i) { return i % 64; });
    check_result("v_readlane_b32 s8, v0, 5; v_writelane_b32 v4, s8, 9", [](u32 i) { return i % 64 == 9 ? i - 4 : i; });
    check_result("v_cmpx_gt_u32 vcc, 70, v0; v_mov_b32 v4, 7; s_mov_b64 exec, -1",
                 [](u32 i) { return i < 70 ? 7 : i; });
    check_result(
        "s_mov_b32 s6, 400; buffer_store_dword v1, v1, s[4:7], 0 offen; buffer_load_dword v4, v1, s[4:7], 0 offen",
        [](u32 i) { return i < 100 ? 4 * i : 0; });
    check_result("v_and_b32 v5, 1, v0; buffer_atomic_cmpswap v[4:5], v1, s[4:7], 0 offen; flat_load_dword v4, v[2:3]",
                 [](u32 i) { return i % 2 == 0 ? i : 0; });
    check_result("ds_swizzle_b32 v4, v0 offset:swizzle(QUAD_PERM,1,2,3,0)",
                 [](u32 i) { return (i & ~3U) | ((i + 1) & 3); });
    check_result("ds_swizzle_b32 v4, v0 offset:swizzle(REVERSE,32)", [](u32 i) { return i ^ 31; });
    check_result("ds_swizzle_b32 v4, v0 offset:swizzle(BROADCAST,8,5)", [](u32 i) { return i / 8 * 8 + 5; });
    check_result("s_mov_b32 exec_hi, 0; ds_bpermute_b32 v4, v1, v0 offset:8; s_mov_b64 exec, -1", [](u32 i) {
        return i % 64 < 30 ? i + 2 : i % 64 < 32 ? 0 : i;
    });
    check_result("v_and_b32 v5, 60, v1; ds_permute_b32 v4, v5, v0", [](u32 i) { return i % 64 < 16 ? i + 48 : 0; });
    check_result("s_mov_b32 m0, 1; v_movrelsd_b32 v3, v0", [](u32 i) { return 4 * i; });
    check_result("s_mov_b32 m0, 2; s_nop 0; s_movrels_b32 s8, s4; s_movreld_b32 s7, s8; v_mov_b32 v4, s9",
                 [](u32) { return 512U; });
    check_result("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3; v_add_f32 v4, v0, v0", [](u32 i) { return 2 * i; });
    // The descriptor flushes f32 denormals, as small integers are.
    check_result("v_add_f32 v4, v0, v0", [](u32) { return 0U; });
}
