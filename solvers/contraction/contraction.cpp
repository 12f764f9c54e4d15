#include "solvers/contraction/contraction.hpp"

#include <bit>

namespace lockstep::solvers {

double Phases::real_share() const { return std::popcount(real_taps) / static_cast<double>(count * taps); }

int Phases::taps_of(std::int64_t phase) const { return std::popcount(real_taps >> phase * taps << (64 - taps)); }

Contraction normalised(Contraction contraction) {
    for (View* view : {&contraction.a, &contraction.b, &contraction.c}) {
        *view = normalised(*view);
        if (contraction.batch == 1) view->batch_stride = 0;
    }
    return contiguous_axis(contraction.c) == Along::columns ? transposed(contraction) : contraction;
}

Contraction transposed(Contraction contraction) {
    std::swap(contraction.a, contraction.b);
    std::swap(contraction.c.rows, contraction.c.columns);
    contraction.phases.reset();
    contraction.fusion.by_row = !contraction.fusion.by_row;
    return contraction;
}

}  // namespace lockstep::solvers
