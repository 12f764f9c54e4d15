#include "solvers/common/fusion.hpp"

namespace lockstep::solvers {

void add_activation(LaunchBuilder& launch, const Activation& activation) {
    launch.define("FUSED", 1).real("slope", activation.slope).real("low", activation.low).real("high", activation.high);
}

void add_fusion(LaunchBuilder& launch, IndexWriter& indices, const Fusion& fusion) {
    if (!fusion.bias && fusion.activation == Activation{} && !fusion.epilogue) return;
    add_activation(launch, fusion.activation);
    if (fusion.epilogue) launch.precede_with(fusion.epilogue->code).coefficients(fusion.epilogue->scalars);
    if (!fusion.bias) return;
    launch.buffer("bias", *fusion.bias, Access::read)
        .scalar("bias_batch_stride", fusion.batch_stride)
        .scalar("bias_by_row", fusion.by_row ? 1U : 0U);
    indices.axis("bias", "BIAS_MODES", simplified(fusion.axis), {}, 2);  // No contraction needs more.
}

}  // namespace lockstep::solvers
