#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "solvers/common/fusion.hpp"
#include "solvers/contraction/packing.hpp"
#include "solvers/contraction/scale.hpp"

// Every GEMM and every direction of convolution is a batch of matrix products between views of its tensors. The fast
// families compute that one thing, and know nothing of filters, layouts or transposes.
namespace lockstep::solvers {

/// In a folded data gradient, A is the padded filter. Its rows are phase after phase, and its depth is tap after tap. A
/// kernel may use this to skip the taps that are padding in a phase.
struct Phases {
    std::int64_t count = 1, taps = 1;
    std::uint64_t real_taps = 0;  ///< Bit phase * taps + tap.

    [[nodiscard]] int taps_of(std::int64_t phase) const;
    [[nodiscard]] double real_share() const;
};

/// C(i, j) = alpha * sum over p of A(i, p) * B(j, p) + beta * C(i, j), with no size 0. C's rows are its more nearly
/// contiguous axis.
struct Contraction {
    std::int64_t batch = 1;
    View a, b, c;
    bool reads_c = true;  ///< False only if beta is 0, which a family may build a kernel for.
    Fusion fusion{};
    std::optional<std::size_t> constant{};  ///< The Task's.
    bool allows_tf32 = false;
    /// Whether the padding of A and B is no term of a sum, as in a data gradient. Otherwise it is zeros.
    bool omits_padding = false;
    double restaged = 0;  ///< Its share of the elements that the Lowering copies first.
    std::optional<Phases> phases{};

    [[nodiscard]] std::int64_t m() const { return length_of(c.rows); }
    [[nodiscard]] std::int64_t n() const { return length_of(c.columns); }
    [[nodiscard]] std::int64_t k() const { return length_of(a.columns); }
};

/// The product of a complex part, which waits in the workspace for an alpha that is not real.
struct Scaling {
    std::int64_t batch = 1;
    View product, c;
    bool reads_c = false;
};

/// A complex factor, which is written out as a real matrix of twice the rows and columns. The other factor and C are
/// then real matrices as they lie (complex.hpp).
struct Expansion {
    std::int64_t batch = 1;
    View factor;
    bool conjugates = false, conjugates_other = false;
    std::optional<Scaling> scaling{};
};

struct Lowering {
    /// They run first: output that no product reaches, or that the parts could not read or scale by themselves.
    std::vector<Rescaling> scaled;
    std::vector<Contraction> parts;       ///< They write different elements. The deepest is first.
    std::vector<Expansion> expansions{};  ///< One for each part of a complex problem.
    std::optional<Packing> restaged{};    ///< A copy of an image, which the parts read in its place.
    bool pads_filter = false;             ///< With taps of zero.
};

/// Unless the kernels read lists, batches by offsets become a part for each of their strided_runs.
Lowering lower_gemm(const Task& task, bool reads_lists);
/// Empty if a strided backward-data would fall into too many parts. With `for_vectors`, an image whose patches have no
/// vectors of 16-bit elements is restaged, if that is smaller than a copy of the patches. With `folds`, a problem that
/// can_fold has one part.
std::optional<Lowering> lower_convolution(const Task& task, bool for_vectors = false, bool folds = false);
/// Whether it is a strided data gradient whose phases can count as channels, with the filter padded to whole strides.
bool can_fold(const Problem& problem);

/// Normalises the views, and exchanges A and B if that suits C.
Contraction normalised(Contraction contraction);

/// The same result from exchanging A and B.
Contraction transposed(Contraction contraction);

}  // namespace lockstep::solvers
