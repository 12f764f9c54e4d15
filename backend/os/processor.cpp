#include "backend/os/processor.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace lockstep::os {

#ifdef __x86_64__
namespace {

/// Of CPUID's leaf for extended features.
struct Features {
    explicit Features(unsigned subleaf) { __get_cpuid_count(7, subleaf, &eax, &ebx, &ecx, &edx); }
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

bool has_bit(unsigned bits, int number) { return (bits >> number & 1) != 0; }

}  // namespace

bool claim_amx() {
    constexpr int request_permission = 0x1023, tile_data = 18;  // ARCH_REQ_XCOMP_PERM, XFEATURE_XTILEDATA
    return syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}

std::vector<std::string> instruction_sets() {
    const Features first(0), second(1);
    // These two also say whether the system saves the registers.
    const bool has_avx2 = __builtin_cpu_supports("avx2"), has_avx512 = __builtin_cpu_supports("avx512bw");
    const bool has_tiles = has_bit(first.edx, 24);
    std::vector<std::string> sets;
    for (const auto& [name, is_usable] : {std::pair{"avx2", has_avx2},
                                          {"avx_vnni", has_avx2 && has_bit(second.eax, 4)},
                                          {"avx512bw", has_avx512},
                                          {"avx512_vnni", has_avx512 && has_bit(first.ecx, 11)},
                                          {"avx512_bf16", has_avx512 && has_bit(second.eax, 5)},
                                          {"amx_bf16", has_tiles && has_bit(first.edx, 22)},
                                          {"amx_int8", has_tiles && has_bit(first.edx, 25)}}) {
        if (is_usable) sets.emplace_back(name);
    }
    return sets;
}
#else
bool claim_amx() { return false; }
std::vector<std::string> instruction_sets() { return {}; }
#endif

}  // namespace lockstep::os
