#include "solvers/tensor_cores/inputs.hpp"

#include <algorithm>

#include "ops/product/product.hpp"
#include "solvers/common/roles.hpp"

namespace lockstep::solvers::tensor_cores {
namespace {

std::int64_t widest_vector(const View& view) { return 16 / static_cast<std::int64_t>(size_of(view.storage.type)); }

bool is_plain(const View& view) { return view.rows.size() == 1 && view.columns.size() == 1 && !is_windowed(view); }

}  // namespace

std::optional<Vectors> vectors_of(const View& input) {
    // Tensor cores transpose 16-bit elements only.
    if (size_of(input.storage.type) != 2) {
        const Vectors widest{Along::columns, widest_vector(input)};
        return has_vectors(input, widest.along, widest.width) ? std::optional(widest) : std::nullopt;
    }
    for (const std::int64_t width : {8, 4}) {
        for (const Along along : {Along::columns, Along::rows}) {
            const bool is_whole = length_of(along == Along::rows ? input.rows : input.columns) % width == 0;
            if (has_vectors(input, along, width) && (is_whole || width == 8)) return Vectors{along, width};
        }
    }
    return std::nullopt;
}

bool is_mappable(const View& view) {
    constexpr std::int64_t stride_limit = std::int64_t{1} << 38;
    const auto [least, most] = std::minmax({view.rows[0].stride, view.columns[0].stride, view.batch_stride});
    return is_plain(view) && least >= 0 && most < stride_limit &&
           (has_vectors(view, Along::rows, widest_vector(view)) ||
            has_vectors(view, Along::columns, widest_vector(view)));
}

Packings packings_of(const Contraction& part, bool widens) {
    const auto packing = [&](const View& input, std::int64_t uses, Role role) -> std::optional<Packing> {
        constexpr std::int64_t many_uses = 4096;
        const std::optional<Vectors> vectors = vectors_of(input);
        if (vectors && (vectors->width == widest_vector(input) || !is_plain(input) || uses < many_uses)) return {};
        const Along along = size_of(input.storage.type) != 2 ? Along::columns : contiguous_axis(input);
        Packing copy(input, along, part.batch, part.constant == input.storage.role ? backend::derived_role : role);
        if (vectors && (!widens || copy.size() > largest_size)) return {};
        return copy;
    };
    return {packing(part.a, part.n(), packed_a_role), packing(part.b, part.m(), packed_b_role)};
}

Contraction on_copies(Contraction part, const Packings& packings) {
    const auto& [a, b] = packings;
    if ((a && is_windowed(part.a)) || (b && is_windowed(part.b))) part.omits_padding = false;  // It is zeros now.
    if (a) part.a = a->copy();
    if (b) part.b = b->copy();
    return part;
}

}  // namespace lockstep::solvers::tensor_cores
