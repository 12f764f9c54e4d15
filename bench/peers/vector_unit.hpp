#pragma once

#include <array>
#include <string>

#include "bench/peers/peer.hpp"

namespace lockstep::bench {

/// Of x86, each faster than the one before. AVX2 is as wide as AVX, but comes with the multiply-add.
enum class VectorUnit { sse, avx, avx2, avx512 };

/// Refuses a peer whose `kernels` leave a part of the CPU's speed unused, since a ratio to it would flatter Lockstep.
inline void require_full_width([[maybe_unused]] VectorUnit used, [[maybe_unused]] const std::string& kernels) {
#ifdef __x86_64__
    const VectorUnit best = __builtin_cpu_supports("avx512vl") ? VectorUnit::avx512
                            : __builtin_cpu_supports("avx2")   ? VectorUnit::avx2
                            : __builtin_cpu_supports("avx")    ? VectorUnit::avx
                                                               : VectorUnit::sse;
    if (used >= best) return;
    constexpr std::array names{"SSE", "AVX", "AVX2", "AVX-512"};
    throw Refusal(kernels + " use " + names.at(static_cast<std::size_t>(used)) + ", and this CPU has " +
                  names.at(static_cast<std::size_t>(best)) + ". scripts/bench installs a current build.");
#endif
}

}  // namespace lockstep::bench
