// An input that may be padding is WIDEN_IF(is_real, READ_IF(is_real, from, readable)), where `readable` is any aligned
// place in its buffer. With the option READS_ALWAYS the load has no branch, and what it gives for padding is dropped.
#include "common/types.h"

#ifndef READS_ALWAYS
#define READS_ALWAYS 0
#endif

#define PLACE_IF(is_real, from, readable) (READS_ALWAYS && !(is_real) ? (readable) : (from))
#define READ_IF(is_real, from, readable) (READS_ALWAYS || (is_real) ? *PLACE_IF(is_real, from, readable) : 0)
#define WIDEN_IF(is_real, stored) zero_unless(!READS_ALWAYS || (is_real), WIDEN(INPUT, stored))

FUNCTION REAL zero_unless(bool is_real, REAL value) { return is_real ? value : 0; }
