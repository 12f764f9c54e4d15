#include "ops/convolution/operation.hpp"
#include "ops/convolution/plain.hpp"
#include "solvers/families.hpp"

namespace lockstep::ops {

SolverList Operation<Convolution>::solvers() {
    using namespace solvers;
    return with_epilogues({make_mma_grouped(),
                           make_tiled_grouped(),
                           make_conv1x1(make_hopper_gemm()),
                           make_hopper_conv(),
                           make_conv1x1(make_mma_gemm()),
                           make_mma_conv(),
                           make_tiled_direct(),
                           make_tiled_winograd(),
                           make_split_conv(),
                           make_conv1x1(make_asm_gemm()),
                           make_asm_conv(),
                           make_conv1x1(make_dot_gemm()),
                           make_conv1x1(make_cpu_gemm()),
                           make_cpu_direct(),
                           make_cpu_grouped(),
                           make_dot_conv(),
                           make_cpu_winograd(),
                           make_cpu_conv(),
                           make_tiled_dot_conv(),
                           make_conv1x1(make_tiled_gemm()),
                           make_tiled_conv(),
                           make_plain_conv()});
}

std::optional<Shortcut> Operation<Convolution>::shortcut(const Convolution& conv, const backend::DeviceInfo& device) {
    Convolution like = conv;
    like.alpha = 1;
    return scaling_shortcut(conv, like, device);
}

}  // namespace lockstep::ops
