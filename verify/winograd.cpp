#include "verify/leeway.hpp"

#include <array>

#include "verify/bounds.hpp"
#include "verify/parallel.hpp"

namespace lockstep::verify {
namespace {

constexpr double p = 0.625, q = 1.5, pp = p * p, qq = q * q, unit = 0x1p-24;
constexpr double roundings_in_transforms = 32;  // On the way from one product's factors to a result.

using Matrix = std::array<std::array<double, 6>, 6>;

/// From n coefficients to the values at 0, p, -p, q, -q and infinity.
Matrix evaluation(int n) {
    Matrix matrix{};
    for (int i = 0; i < n; ++i) {
        for (int row = 0; const double point : {0.0, p, -p, q, -q}) matrix.at(row++).at(i) = std::pow(point, i);
    }
    matrix[5].at(n - 1) = 1;
    return matrix;
}

/// The coefficients of Lagrange's polynomials for those points.
Matrix interpolation() {
    const auto row = [](double point, double other) {
        const double scale = 1 / (2 * point * point * (point * point - other));
        return std::array{0.0, -point * other * scale, -other * scale, point * scale, scale, 0.0};
    };
    return {std::array{1.0, 0.0, -(pp + qq) / (pp * qq), 0.0, 1 / (pp * qq), 0.0},
            row(p, qq),
            row(-p, qq),
            row(q, pp),
            row(-q, pp),
            std::array{0.0, pp * qq, 0.0, -(pp + qq), 0.0, 1.0}};
}

/// Along one axis: the largest, among `results`, of the sum of |coefficient| ^ `power` over all paths to it.
double gain(int results, double power) {
    const Matrix in = interpolation(), factor = evaluation(7 - results), out = evaluation(results);
    const auto weight = [&](const std::array<double, 6>& row) {
        double sum = 0;
        for (const double value : row) sum += std::pow(std::abs(value), power);
        return sum;
    };
    double largest = 0;
    for (int result = 0; result < results; ++result) {
        double sum = 0;
        for (int i = 0; i < 6; ++i)
            sum += std::pow(std::abs(out.at(i).at(result)), power) * weight(in.at(i)) * weight(factor.at(i));
        largest = std::max(largest, sum);
    }
    return largest;
}

}  // namespace

Arithmetic arithmetic_of(std::string_view solver) {
    return solver.ends_with(".winograd") ? Arithmetic::winograd : Arithmetic::direct;
}

Leeway winograd_leeway(const Inputs& inputs) {
    const Formula formula = formula_of(inputs.problem());
    if (formula.alpha == 0 || formula.depth == 0) return {};
    const auto& conv = std::get<Convolution>(inputs.problem());
    const bool is_weights = conv.direction == Direction::backward_weights;
    const Dims& tiled = inputs.operands()[conv.transposed ? 0 : 2].tensor().shape;
    const auto depth =
        static_cast<double>(is_weights ? tiled[0] * ceil_div(tiled[2], 4) * ceil_div(tiled[3], 4) : formula.depth / 9);
    const int results = is_weights ? 3 : 4;
    const double scale = std::abs(formula.alpha) * std::max(1.0, std::abs(formula.activation.slope));

    if (inputs.data() != Data::given) {
        const auto range = static_cast<double>(integer_range(inputs.problem()));
        const double mean_square = inputs.data() == Data::reals ? 1.0 / 3 : (range + 1) * (2 * range + 1) / 6;
        const double deviation = unit * gain(results, 2) * (std::sqrt(depth) / 2 + 4) * std::sqrt(depth) * mean_square;
        return {Bounds::most_deviations * deviation * scale};
    }

    Leeway leeway;
    const double growth = std::pow(gain(results, 1), 2), largest_float = std::numeric_limits<float>::max();
    double product = growth * depth, sum = 1;
    for (std::size_t operand = 0; operand < 3; ++operand) {
        if (operand == formula.output) continue;
        double largest = 0;
        for (const double value : inputs.operands()[operand].values()) {
            leeway.may_be_nan |= !(std::abs(value) * growth < largest_float);
            if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
        }
        product *= largest;
        sum += largest;
    }
    const double steps = depth + roundings_in_transforms;
    leeway.allowance =
        scale * (std::expm1(2 * unit * steps) * product + steps * growth * sum * std::numeric_limits<float>::min());
    leeway.may_be_nan |= product > largest_float;
    return leeway;
}

}  // namespace lockstep::verify
