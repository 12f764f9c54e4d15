#include <algorithm>

#include "runtime/buffer_access.hpp"
#include "runtime/fusion/schedule.hpp"

namespace lockstep::runtime::fusion {
namespace {

using Place = Schedule::Place;

constexpr std::size_t most_joined = 8;

/// A GEMM of one vector with a constant matrix, whose result is a whole intermediate that nothing else writes.
struct VectorProduct {
    Place step;
    std::size_t vector;   ///< Which operand that is.
    std::int64_t length;  ///< Of its result.
    Gemm form;            ///< With no length and no strides, so that it is the same for products that can be joined.

    [[nodiscard]] std::size_t matrix_bytes() const { return step->extent(1 - vector).size; }
};

std::optional<VectorProduct> as_vector_product(Place step, const Schedule& schedule,
                                               const std::set<const Memory*>& constants,
                                               const std::map<const Memory*, int>& writers) {
    constexpr std::size_t alignment = 32;  // Which those who read the results should keep.
    const auto* gemm = std::get_if<Gemm>(&step->problem);
    if (gemm == nullptr || !step->is_free() || gemm->batch != 1 || gemm->k == 0 || (gemm->m == 1) == (gemm->n == 1) ||
        !gemm->epilogue.expression.empty() || gemm->separate_output ||
        gemm->bias == (gemm->m == 1 ? Bias::per_row : Bias::per_column))
        return std::nullopt;
    VectorProduct product{step, gemm->m == 1 ? 0U : 1U, gemm->m * gemm->n, *gemm};
    for (std::size_t i = 0; i < step->operands.size(); ++i) {
        const bool is_as_needed =
            i == result_operand || constants.contains(step->extent(i).memory) == (i != product.vector);
        if (!is_as_needed || !step->operands[i].tensor.offsets.empty()) return std::nullopt;
    }
    const auto [memory, offset, size] = step->extent(result_operand);
    if (step->operands[result_operand].is_read() || size == 0 || size % alignment != 0 ||
        size != product.length * size_of(gemm->output_type.value()) || size != memory->size() ||
        !schedule.transient.contains(memory) || writers.at(memory) != 1)
        return std::nullopt;
    Gemm& form = product.form;
    (product.vector == 0 ? form.n : form.m) = 0;
    (product.vector == 0 ? form.ldb : form.lda) = form.ldc = form.stride_a = form.stride_b = form.stride_c =
        std::nullopt;
    return product;
}

/// Of their matrices or their biases.
Step concatenation_of(const std::vector<VectorProduct>& products, std::size_t operand, const Step& joined) {
    Concat concat{.whole = joined.operands[operand].tensor};
    std::vector<Buffer> buffers;
    for (const VectorProduct& product : products) {
        concat.parts.push_back(product.step->operands[operand].tensor);
        buffers.push_back(product.step->buffers[operand]);
    }
    buffers.push_back(joined.buffers[operand]);
    concat.axis = std::ranges::mismatch(concat.whole->shape, concat.parts[0].shape).in1 - concat.whole->shape.begin();
    return {concat, std::move(buffers)};
}

/// The first of them becomes all. Says whether it has.
bool join(Schedule& schedule, const std::vector<VectorProduct>& products) {
    const VectorProduct& first = products.front();
    Gemm gemm = first.form;
    for (const VectorProduct& product : products) (first.vector == 0 ? gemm.n : gemm.m) += product.length;
    std::vector<Buffer> buffers;
    for (const ops::Operand& operand : ops::operands(ops::validate(gemm))) {
        buffers.push_back(buffers.size() == first.vector ? first.step->buffers[first.vector]
                                                         : schedule.new_intermediate(bytes_of(operand.tensor)));
    }
    Step joined(gemm, buffers);
    if (!schedule.runs_fast(joined)) return false;

    const auto place = schedule.steps.insert(first.step, std::move(joined));
    for (std::size_t operand = 0; operand < buffers.size(); ++operand) {
        if (operand != first.vector && operand != result_operand)
            schedule.steps.insert(place, concatenation_of(products, operand, *place));
    }
    for (std::size_t start = 0; const VectorProduct& product : products) {
        const Range result = product.step->extent(result_operand);
        Schedule::replace_memory(std::next(product.step), schedule.steps.end(), result.memory,
                                 buffers[result_operand].slice(start));
        schedule.steps.erase(product.step);
        start += result.size;
    }
    return true;
}

}  // namespace

void join_vector_products(Schedule& schedule, std::size_t longest_matrix, std::size_t room) {
    const std::set<const Memory*> constants = schedule.constants();
    const std::map<const Memory*, int> writers = schedule.writers();
    std::vector<std::vector<VectorProduct>> groups;
    for (auto step = schedule.steps.begin(); step != schedule.steps.end(); ++step) {
        const std::optional<VectorProduct> product = as_vector_product(step, schedule, constants, writers);
        if (!product || product->matrix_bytes() > longest_matrix) continue;
        const Range vector = step->extent(product->vector);
        const auto group = std::ranges::find_if(groups, [&](const std::vector<VectorProduct>& others) {
            const VectorProduct& first = others.front();
            return others.size() < most_joined && first.form == product->form &&
                   is_same(first.step->extent(first.vector), vector) &&
                   Schedule::commutes_between(*step, first.step, step);
        });
        (group == groups.end() ? groups.emplace_back() : *group).push_back(*product);
    }
    for (const std::vector<VectorProduct>& products : groups) {
        std::size_t bytes = 0;
        for (const VectorProduct& product : products)
            bytes += product.matrix_bytes() + product.step->extent(result_operand).size;
        if (products.size() > 1 && bytes <= room && join(schedule, products)) room -= bytes;
    }
}

}  // namespace lockstep::runtime::fusion
