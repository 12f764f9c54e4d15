// Loads of single elements, in the fewest instructions. Left to itself, the compiler forms each address from scratch.

// `from` + step * count.
FUNCTION GLOBAL const float* advanced(GLOBAL const float* from, INDEX step, int count) {
#if INDEX_BITS == 64
    return from + (long)step * count;
#else
    ulong address;
    PTX("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(step), "r"(4 * count), "l"((ulong)from));
    return (GLOBAL const float*)address;
#endif
}

// Or else 0.
FUNCTION float read_if(bool is_real, GLOBAL const float* from) {
    float value;
    PTX("{ .reg .pred real; setp.ne.u32 real, %2, 0; mov.b32 %0, 0; @real ld.global.nc.f32 %0, [%1]; }"
        : "=f"(value) : "l"((ulong)from), "r"((uint)is_real));
    return value;
}

FUNCTION INDEX index_of_lane(INDEX own, int lane) {
    uint low = (uint)own, high = (uint)((ulong)own >> 32);
    PTX("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(low) : "r"(lane));
    if (INDEX_BITS == 64) PTX("shfl.sync.idx.b32 %0, %0, %1, 31, -1;" : "+r"(high) : "r"(lane));
    return (INDEX)((ulong)high << 32 | low);
}
