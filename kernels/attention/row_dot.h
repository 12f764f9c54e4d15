// One `member`'s share of the dot product of two rows, of up to WIDTH elements in aligned runs of 8. `team` is a constant.
FUNCTION float share_of_dot(GLOBAL const Element* a, GLOBAL const Element* b, uint columns, uint member, uint team) {
    float sum = 0;
    UNROLL for (uint first = 0; first < WIDTH; first += 8 * team) {
        const uint column = first + member * 8;
        uint4 of_a = {0, 0, 0, 0}, of_b = {0, 0, 0, 0};
        if (column < columns) of_a = *(GLOBAL const uint4*)(a + column), of_b = *(GLOBAL const uint4*)(b + column);
        uint a_pairs[4], b_pairs[4];
        SPREAD4(a_pairs, of_a), SPREAD4(b_pairs, of_b);
        UNROLL for (int e = 0; e < 8; e++) {
            sum = multiply_add(WIDEN(INPUT, (ushort)(a_pairs[e / 2] >> e % 2 * 16)),
                               WIDEN(INPUT, (ushort)(b_pairs[e / 2] >> e % 2 * 16)), sum);
        }
    }
    return sum;
}
