#include "solvers/attention/launch.hpp"

namespace lockstep::ops {

SolverList Operation<Attention>::solvers() {
    using namespace solvers::attention;
    return {make_cpu_decoding(),  make_cpu_attention(),   make_tiled_decoding(), make_hopper_attention(),
            make_mma_attention(), make_tiled_attention(), make_plain_attention()};
}

}  // namespace lockstep::ops
