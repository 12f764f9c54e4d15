#include "solvers/contraction/complex.hpp"

#include "solvers/problems/problems.hpp"
#include "solvers/roles.hpp"

namespace lockstep::solvers {
namespace {

/// The real and imaginary parts become the fastest digit of one axis.
View as_real(View view, Along parts_along) {
    view.storage.type = component_type(view.storage.type);
    view.storage.start *= 2;
    view.batch_stride *= 2;
    view.rows[0].stride *= 2;
    view.columns[0].stride *= 2;
    Axis& axis = parts_along == Along::rows ? view.rows : view.columns;
    axis.insert(axis.begin(), {2, 1});
    return view;
}

/// It keeps the factor's contiguous axis, so that both sides of the copy run through memory in order.
View expanded_view(const Expansion& expansion) {
    const View& factor = expansion.factor;
    const std::int64_t rows = 2 * length_of(factor.rows), depth = 2 * length_of(factor.columns);
    const bool along_rows = contiguous_axis(factor) == Along::rows;
    const Tensor all{component_type(factor.storage.type), {expansion.batch, rows, depth}};
    return {storage_of(expanded_role, all),
            full_alignment,
            expansion.batch > 1 ? rows * depth : 0,
            {{rows, along_rows ? 1 : depth}},
            {{depth, along_rows ? rows : 1}}};
}

backend::Launch expand(const Expansion& expansion, const DeviceInfo& device) {
    const View& factor = expansion.factor;
    const std::int64_t rows = length_of(factor.rows), depth = length_of(factor.columns);
    LaunchBuilder launch("gemm/expand.cl", "expand_complex", factor.storage.type);
    launch.scalar("rows", rows)
        .scalar("depth", depth)
        .scalar("batch", expansion.batch)
        .scalar("along_rows", contiguous_axis(factor) == Along::rows ? 1U : 0U)
        .coefficient("turn", Which::alpha_turn)
        .coefficient("turn_imag", Which::alpha_turn_imag)
        .real("own_sign", expansion.conjugates ? -1 : 1)
        .real("other_sign", expansion.conjugates_other ? -1 : 1);
    const auto add = [&](const std::string& name, const View& view, Access access) {
        launch.buffer(name, view.storage, access)
            .scalar(name + "_batch", view.batch_stride)
            .scalar(name + "_row", view.rows[0].stride)
            .scalar(name + "_column", view.columns[0].stride);
    };
    add("from", factor, Access::read);
    add("to", expanded_view(expansion), Access::write);
    return launch.over_items(expansion.batch * rows * depth, device);
}

}  // namespace

void add_complex_part(Contraction part, bool conjugates_a, bool conjugates_b, Lowering& lowering) {
    // To expand the factor of C's contiguous axis keeps C contiguous, which is worth more than a somewhat smaller copy.
    constexpr std::int64_t much_smaller = 8;
    const bool prefers_b = contiguous_axis(part.c) == Along::columns;
    if (prefers_b ? part.m() * much_smaller > part.n() : part.n() * much_smaller <= part.m()) {
        part = transposed(part);
        std::swap(conjugates_a, conjugates_b);
    }
    const Expansion expansion{part.a.batch_stride == 0 ? 1 : part.batch, part.a, conjugates_a, conjugates_b};
    lowering.parts.push_back(normalised(
        {part.batch, expanded_view(expansion), as_real(part.b, Along::columns), as_real(part.c, Along::rows)}));
    lowering.expansions.push_back(expansion);
}

Plan with_expansion(Plan plan, const Expansion& expansion, bool reads_c, const DeviceInfo& device) {
    // Alpha's scale waits for the sum, since its product with a factor could be out of range.
    for (backend::Step& step : plan.steps)
        fix_coefficients(std::get<backend::Launch>(step), reads_c, Which::alpha_scale);
    plan.steps.emplace(plan.steps.begin(), expand(expansion, device));
    move_to_workspace(plan, expanded_role, expanded_view(expansion).storage.extent);
    return plan;
}

}  // namespace lockstep::solvers
