#include <functional>
#include <utility>

#include "sim/numbers.hpp"
#include "sim/wave.hpp"

// The scalar ALU and program control. The types of a row's function are those of the opcode's operands.
namespace lockstep::sim {
namespace {

using Table = std::vector<Opcode>;
using enum Format;

template <class F, class R, class... A>
void add_row(Table& table, Opcode row, R (F::* /*call*/)(Wave&, A...) const) {
    row.result = type_of<R>();
    row.sources = {type_of<A>()...};
    row.execute = [](Wave& wave, const Instruction& in) {
        const auto call = [&]<std::size_t... i>(std::index_sequence<i...>) {
            return F{}(wave, A(wave.scalar(in.sources[i]))...);
        };
        if constexpr (std::is_void_v<R>) {
            call(std::index_sequence_for<A...>{});
        } else {
            wave.set_scalar(in.result, u64(call(std::index_sequence_for<A...>{})));
        }
    };
    table.push_back(std::move(row));
}

struct ScalarRows {
    Table& table;
    Format format;

    template <class F>
    void operator()(unsigned code, const std::string& name, F /*meaning*/, u32 traits = 0) const {
        add_row(table, {.name = "s_" + name, .format = format, .code = code, .traits = traits}, &F::operator());
    }
};

template <class T>
T tested(Wave& w, T value) {
    w.scc = value != 0;
    return value;
}

/// SCC says whether the exact result does not fit.
template <class T>
T narrowed(Wave& w, i64 exact) {
    w.scc = exact != T(exact);
    return T(exact);
}

template <class T>
T chosen(Wave& w, bool first, T a, T b) {
    w.scc = first;
    return first ? a : b;
}

i32 constant(const Wave& w) { return i16(w.instruction->immediate); }

void branch_if(Wave& w, bool taken) {
    if (taken) w.next_pc += i64{4} * constant(w);
}

template <class F>
void add_logic(Table& table, unsigned index, const std::string& name, F /*meaning*/) {
    const ScalarRows two{table, sop2}, one{table, sop1};
    two(12 + 2 * index, name + "_b32", [](Wave& w, u32 a, u32 b) { return tested(w, F{}(a, b)); });
    two(13 + 2 * index, name + "_b64", [](Wave& w, u64 a, u64 b) { return tested(w, F{}(a, b)); });
    one(32 + index, name + "_saveexec_b64", [](Wave& w, u64 a) {
        const u64 saved = w.exec();
        w.set_pair(reg::exec, tested(w, F{}(a, saved)));
        return saved;
    });
}

template <class F>
void add_comparison(Table& table, unsigned index, const std::string& name, F /*meaning*/) {
    const ScalarRows two{table, sopc}, with_constant{table, sopk};
    two(index, "cmp_" + name + "_i32", [](Wave& w, i32 a, i32 b) { w.scc = F{}(a, b); });
    two(6 + index, "cmp_" + name + "_u32", [](Wave& w, u32 a, u32 b) { w.scc = F{}(a, b); });
    with_constant(2 + index, "cmpk_" + name + "_i32", [](Wave& w, i32 a) { w.scc = F{}(a, constant(w)); });
    with_constant(8 + index, "cmpk_" + name + "_u32", [](Wave& w, u32 a) { w.scc = F{}(a, w.instruction->immediate); });
}

/// The opcodes whose 64-bit form follows the 32-bit one.
template <class U>
void add_sized(Table& table) {
    using S = std::make_signed_t<U>;
    constexpr unsigned bits = width_of<U>, wide = bits / 64;
    const std::string size = std::to_string(bits);
    const ScalarRows two{table, sop2}, one{table, sop1}, test{table, sopc};
    two(10 + wide, "cselect_b" + size, [](Wave& w, U a, U b) { return w.scc ? a : b; });
    two(28 + wide, "lshl_b" + size, [](Wave& w, U a, u32 b) { return tested(w, a << b % bits); });
    two(30 + wide, "lshr_b" + size, [](Wave& w, U a, u32 b) { return tested(w, a >> b % bits); });
    two(32 + wide, "ashr_i" + size, [](Wave& w, S a, u32 b) { return tested(w, a >> b % bits); });
    two(34 + wide, "bfm_b" + size, [](Wave&, u32 a, u32 b) { return ((U{1} << a % bits) - 1) << b % bits; });
    two(37 + 2 * wide, "bfe_u" + size,
        [](Wave& w, U a, u32 b) { return tested(w, extract(a, b % bits, field(b, 16, 7))); });
    two(38 + 2 * wide, "bfe_i" + size,
        [](Wave& w, S a, u32 b) { return tested(w, extract(a, b % bits, field(b, 16, 7))); });
    one(0 + wide, "mov_b" + size, [](Wave&, U a) { return a; });
    one(42 + wide, "movrels_b" + size, [](Wave&, U a) { return a; }, relative_source);
    one(44 + wide, "movreld_b" + size, [](Wave&, U a) { return a; }, relative_result);
    one(2 + wide, "cmov_b" + size, [](Wave& w, U a, U old) { return w.scc ? a : old; }, accumulates);
    one(4 + wide, "not_b" + size, [](Wave& w, U a) { return tested(w, ~a); });
    one(8 + wide, "brev_b" + size, [](Wave&, U a) { return reverse_bits(a); });
    one(12 + wide, "bcnt1_i32_b" + size, [](Wave& w, U a) { return tested(w, std::popcount(a)); });
    one(16 + wide, "ff1_i32_b" + size, [](Wave&, U a) { return lowest_one(a); });
    one(18 + wide, "flbit_i32_b" + size, [](Wave&, U a) { return highest_one(a); });
    one(24 + wide, "bitset0_b" + size, [](Wave&, u32 a, U old) { return old & ~(U{1} << a % bits); }, accumulates);
    one(26 + wide, "bitset1_b" + size, [](Wave&, u32 a, U old) { return old | U{1} << a % bits; }, accumulates);
    test(12 + 2 * wide, "bitcmp0_b" + size, [](Wave& w, U a, u32 b) { w.scc = (a >> b % bits & 1) == 0; });
    test(13 + 2 * wide, "bitcmp1_b" + size, [](Wave& w, U a, u32 b) { w.scc = (a >> b % bits & 1) != 0; });
}

void add_arithmetic(Table& table) {
    const ScalarRows two{table, sop2}, one{table, sop1}, test{table, sopc}, with_constant{table, sopk};
    two(0, "add_u32", [](Wave& w, u32 a, u32 b) { return narrowed<u32>(w, i64{a} + b); });
    two(1, "sub_u32", [](Wave& w, u32 a, u32 b) { return narrowed<u32>(w, i64{a} - b); });
    two(2, "add_i32", [](Wave& w, i32 a, i32 b) { return narrowed<i32>(w, i64{a} + b); });
    two(3, "sub_i32", [](Wave& w, i32 a, i32 b) { return narrowed<i32>(w, i64{a} - b); });
    two(4, "addc_u32", [](Wave& w, u32 a, u32 b) { return narrowed<u32>(w, i64{a} + b + w.scc); });
    two(5, "subb_u32", [](Wave& w, u32 a, u32 b) { return narrowed<u32>(w, i64{a} - b - w.scc); });
    two(6, "min_i32", [](Wave& w, i32 a, i32 b) { return chosen(w, a < b, a, b); });
    two(7, "min_u32", [](Wave& w, u32 a, u32 b) { return chosen(w, a < b, a, b); });
    two(8, "max_i32", [](Wave& w, i32 a, i32 b) { return chosen(w, a > b, a, b); });
    two(9, "max_u32", [](Wave& w, u32 a, u32 b) { return chosen(w, a > b, a, b); });
    two(36, "mul_i32", [](Wave&, u32 a, u32 b) { return a * b; });
    one(20, "flbit_i32", [](Wave&, i32 a) { return highest_unlike_sign(a); });
    one(22, "sext_i32_i8", [](Wave&, i32 a) { return extract(a, 0, 8); });
    one(23, "sext_i32_i16", [](Wave&, i32 a) { return extract(a, 0, 16); });
    one(48, "abs_i32", [](Wave& w, i32 a) { return tested(w, u32(std::abs(i64{a}))); });
    test(18, "cmp_eq_u64", [](Wave& w, u64 a, u64 b) { w.scc = a == b; });
    test(19, "cmp_lg_u64", [](Wave& w, u64 a, u64 b) { w.scc = a != b; });
    with_constant(0, "movk_i32", [](Wave& w) { return constant(w); });
    with_constant(1, "cmovk_i32", [](Wave& w, i32 old) { return w.scc ? constant(w) : old; }, accumulates);
    with_constant(
        14, "addk_i32", [](Wave& w, i32 old) { return narrowed<i32>(w, i64{old} + constant(w)); }, accumulates);
    with_constant(15, "mulk_i32", [](Wave& w, u32 old) { return old * u32(constant(w)); }, accumulates);
}

/// The bits of MODE that s_getreg or s_setreg names: the first, and a mask.
std::pair<unsigned, u32> mode_bits(const Wave& w) {
    const u64 bits = w.instruction->bits;
    if (field(bits, 0, 6) != mode_register) w.fault(FaultKind::unsupported, "only MODE is simulated");
    return {field(bits, 6, 5), u32(((u64{2} << field(bits, 11, 5)) - 1) << field(bits, 6, 5))};
}

void set_mode(Wave& w, u32 value) {
    constexpr u32 f32_denormals = 3 << 4;
    const auto [first, mask] = mode_bits(w);
    const u32 mode = (w.mode & ~mask) | (value << first & mask);
    if (((mode ^ w.mode) & ~f32_denormals) != 0) w.fault(FaultKind::unsupported, "only f32 denormals may be switched");
    w.mode = mode;
}

void add_mode(Table& table) {
    const ScalarRows rows{table, sopk};
    rows(
        17, "getreg_b32", [](Wave& w) { return (w.mode & mode_bits(w).second) >> mode_bits(w).first; },
        hardware_register);
    rows(18, "setreg_b32", [](Wave& w, u32 value) { set_mode(w, value); }, hardware_register);
    rows(20, "setreg_imm32_b32", [](Wave& w, u32 value) { set_mode(w, value); }, hardware_register | has_immediate);
}

void add_control(Table& table) {
    const ScalarRows one{table, sop1}, control{table, sopp};
    one(28, "getpc_b64", [](Wave& w) { return w.group.kernel.image + w.next_pc; });
    one(29, "setpc_b64", [](Wave& w, u64 to) { w.next_pc = to - w.group.kernel.image; });
    one(30, "swappc_b64",
        [](Wave& w, u64 to) { return w.group.kernel.image + std::exchange(w.next_pc, to - w.group.kernel.image); });
    control(0, "nop", [](Wave& w) { w.hazards.idle(field(w.instruction->immediate, 0, 3)); }, has_immediate);
    control(1, "endpgm", [](Wave& w) { w.state = Wave::State::ended; });
    control(2, "branch", [](Wave& w) { branch_if(w, true); }, has_immediate);
    control(4, "cbranch_scc0", [](Wave& w) { branch_if(w, !w.scc); }, has_immediate);
    control(5, "cbranch_scc1", [](Wave& w) { branch_if(w, w.scc); }, has_immediate);
    control(6, "cbranch_vccz", [](Wave& w) { branch_if(w, w.pair(reg::vcc) == 0); }, has_immediate);
    control(7, "cbranch_vccnz", [](Wave& w) { branch_if(w, w.pair(reg::vcc) != 0); }, has_immediate);
    control(8, "cbranch_execz", [](Wave& w) { branch_if(w, w.exec() == 0); }, has_immediate);
    control(9, "cbranch_execnz", [](Wave& w) { branch_if(w, w.exec() != 0); }, has_immediate);
    control(10, "barrier", [](Wave& w) {
        if (w.hazards.has_pending_lds_write()) {
            w.fault(FaultKind::missing_waitcnt, "a write to LDS may be under way; it needs s_waitcnt lgkmcnt(0)");
        }
        w.state = Wave::State::at_barrier;
    });
    control(12, "waitcnt", [](Wave& w) { w.hazards.wait(w.instruction->immediate); }, has_immediate);
    control(14, "sleep", [](Wave&) {}, has_immediate);
    control(15, "setprio", [](Wave&) {}, has_immediate);
}

}  // namespace

void add_scalar_opcodes(Table& table) {
    add_arithmetic(table);
    add_sized<u32>(table);
    add_sized<u64>(table);
    add_mode(table);
    add_control(table);

    add_logic(table, 0, "and", std::bit_and{});
    add_logic(table, 1, "or", std::bit_or{});
    add_logic(table, 2, "xor", std::bit_xor{});
    add_logic(table, 3, "andn2", [](auto a, auto b) { return a & ~b; });
    add_logic(table, 4, "orn2", [](auto a, auto b) { return a | ~b; });
    add_logic(table, 5, "nand", [](auto a, auto b) { return ~(a & b); });
    add_logic(table, 6, "nor", [](auto a, auto b) { return ~(a | b); });
    add_logic(table, 7, "xnor", [](auto a, auto b) { return ~(a ^ b); });

    add_comparison(table, 0, "eq", std::equal_to{});
    add_comparison(table, 1, "lg", std::not_equal_to{});
    add_comparison(table, 2, "gt", std::greater{});
    add_comparison(table, 3, "ge", std::greater_equal{});
    add_comparison(table, 4, "lt", std::less{});
    add_comparison(table, 5, "le", std::less_equal{});
}

}  // namespace lockstep::sim
