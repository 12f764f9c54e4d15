#include "verify/tensor_ops.hpp"

#include <limits>

#include "verify/space.hpp"

namespace lockstep::verify {
namespace {

/// Visits each element of the first operand, with the offset of the element of the second that it goes to.
template <class Visitor>
void for_each_source(const Inputs& inputs, Visitor visit) {
    const Array& from = inputs.operands()[0];
    Tensor targets = inputs.output().tensor();
    for (std::size_t axis = 0; axis < targets.shape.size(); ++axis) {
        if (targets.shape[axis] == 1) targets.strides[axis] = 0;
    }
    targets.shape = from.tensor().shape;
    const Space target_space = in_logical_order(targets);

    walk(in_logical_order(from.tensor()), [&](std::int64_t first, std::span<const Place> sources) {
        const std::vector<Place> places = target_space.range(first, std::ssize(sources));
        for (std::size_t i = 0; i < places.size(); ++i) visit(places[i].offset, from.get(sources[i].offset));
    });
}

template <class Fold>
std::vector<Sum> fold(const Inputs& inputs, std::int64_t slots, double identity, Fold step) {
    std::vector<Sum> sums(slots, {identity});
    for_each_source(inputs, [&](std::int64_t target, double value) { step(sums[target], value); });
    return sums;
}

}  // namespace

std::vector<Sum> result_of_tensor_op(const Inputs& inputs, std::int64_t slots) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    if (const auto* fill = std::get_if<Fill>(&inputs.problem())) return std::vector<Sum>(slots, {fill->value});
    if (std::holds_alternative<Copy>(inputs.problem())) {
        return fold(inputs, slots, 0, [](Sum& sum, double value) { sum.value = value; });
    }
    switch (std::get<Reduce>(inputs.problem()).reduction) {
        case Reduction::min:
            return fold(inputs, slots, infinity, [](Sum& sum, double value) {
                if (value < sum.value || std::isnan(value)) sum.value = value;
            });
        case Reduction::max:
            return fold(inputs, slots, -infinity, [](Sum& sum, double value) {
                if (value > sum.value || std::isnan(value)) sum.value = value;
            });
        case Reduction::sum: break;
    }
    std::vector<long double> totals(slots);  // A running double would be less accurate than a device's f64.
    std::vector<Sum> sums(slots);
    for_each_source(inputs, [&](std::int64_t target, double value) {
        sums[target].value = static_cast<double>(totals[target] += value);
        sums[target].magnitude += std::abs(value);
    });
    return sums;
}

}  // namespace lockstep::verify
