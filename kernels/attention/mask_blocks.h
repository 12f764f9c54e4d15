// What mask_blocks.cl says of each square of a mask.
#define MASK_BLOCK 64
#define SHOWS_KEYS 1u
#define ALTERS_LOGITS 2u
