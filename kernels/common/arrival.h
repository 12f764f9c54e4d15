// Lets the last of several groups finish what they all have written, on NVIDIA's chips. OpenCL 1.2 has no fence for that.
#ifndef COMMON_ARRIVAL_H
#define COMMON_ARRIVAL_H

#include "dialect/prelude.h"

// For one work-item of each, between two barriers. The counter is one of the handle's, and is 0 again after the last.
FUNCTION bool arrives_last(GLOBAL uint* counter, uint count) {
    uint earlier;
    PURE_PTX volatile("fence.acq_rel.gpu; atom.relaxed.gpu.global.inc.u32 %0, [%1], %2; fence.acq_rel.gpu;"
                      : "=r"(earlier) : "l"((ulong)counter), "r"(count - 1) : "memory");
    return earlier == count - 1;
}

#endif
