// Splits f32 numbers into three bf16 parts, whose sum is exact. A number that has no such parts gets a NaN among them:
// an infinity, one that rounds to an infinity, and one below 2^-110 that has bits below 2^-133.

// Gives the nearest parts of two numbers, and leaves the rest of each in its place.
FUNCTION uint take_parts(float rest[2]) {
    uint pair;
    PTX_VALUE("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(rest[1]), "f"(rest[0]));
    rest[0] -= as_float(pair << 16);
    rest[1] -= as_float(pair & 0xffff0000);
    return pair;
}

// Eight numbers make a vector in each part's tile.
FUNCTION void write_parts(Address to, uint part_bytes, float rest[8]) {
    uint pairs[4], lost = 0;
    UNROLL for (int part = 0; part < 2; part++) {
        UNROLL for (int p = 0; p < 4; p++) pairs[p] = take_parts(rest + 2 * p);
        write_words(to + part * part_bytes, pairs, 4);
    }
    UNROLL for (int i = 0; i < 8; i++) lost |= as_uint(rest[i]);
    UNROLL for (int p = 0; p < 4; p++) pairs[p] = zipped(as_uint(rest[2 * p]), as_uint(rest[2 * p + 1]), 16, true);
    write_words(to + 2 * part_bytes, pairs, 4);
    if ((ushort)lost == 0) return;
    UNROLL for (int i = 0; i < 8; i++) {
        if ((ushort)as_uint(rest[i]) != 0) PTX("st.shared.u16 [%0], 0x7fff;" ::"r"(to + 2 * i) : "memory");
    }
}
