#include "ops/gemm/operation.hpp"
#include "ops/gemm/plain.hpp"
#include "solvers/families.hpp"

namespace lockstep::ops {

SolverList Operation<Gemm>::solvers() {
    using namespace solvers;
    return with_epilogues({make_hopper_gemm(), make_mma_gemm(), make_tiled_skinny(), make_split_gemm(), make_asm_gemm(),
                           make_dot_gemm(), make_cpu_gemm(), make_tiled_dot_gemm(), make_tiled_gemm(),
                           make_clblast_gemm(), make_plain_gemm()});
}

std::optional<Shortcut> Operation<Gemm>::shortcut(const Gemm& gemm, const backend::DeviceInfo& device) {
    const Gemm like{.m = 64, .n = 64, .k = 64, .type = gemm.type, .output_type = gemm.output_type};
    return scaling_shortcut(gemm, like, device);
}

}  // namespace lockstep::ops
