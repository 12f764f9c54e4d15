// A sum of any length in three levels, so that no accumulator takes many terms that are far smaller than itself.
#ifndef COMMON_LONG_SUM_H
#define COMMON_LONG_SUM_H

#include "common/types.h"

typedef struct {
    REAL run, runs, rest;  // Up to 256 terms, up to 256 such runs, and all that came before.
    uint terms;
} LongSum;

#define EMPTY_SUM {0, 0, 0, 0}

FUNCTION void count_term(LongSum* sum) {
    if (++sum->terms % 256 != 0) return;
    sum->runs += sum->run;
    sum->run = 0;
    if (sum->terms % 65536 != 0) return;
    sum->rest += sum->runs;
    sum->runs = 0;
}

FUNCTION void add_term(LongSum* sum, REAL term) {
    sum->run += term;
    count_term(sum);
}

FUNCTION void add_product(LongSum* sum, REAL a, REAL b) {
    sum->run = multiply_add(a, b, sum->run);
    count_term(sum);
}

FUNCTION REAL total_of(const LongSum* sum) { return sum->rest + (sum->runs + sum->run); }

#endif
