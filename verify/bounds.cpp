#include "verify/bounds.hpp"

#include <array>

namespace lockstep::verify {
namespace {

/// The largest power of two up to 1 that divides alpha and beta, if every multiple of it that a sum can reach is a
/// number of the accumulator's type. Otherwise 0.
double granule_of(const Inputs& inputs, const Formula& formula, const Format& accumulator) {
    const auto range = static_cast<double>(integer_range(inputs.problem()));
    const double sum = static_cast<double>(formula.depth) * range * range;
    const double reach = std::max(
        {sum, range, std::abs(formula.alpha) * sum + (std::abs(formula.beta) + (formula.bias ? 1 : 0)) * range});
    const auto* gemm = std::get_if<Gemm>(&inputs.problem());
    const std::array coefficients = gemm ? std::array{gemm->alpha, gemm->beta, gemm->alpha_imag, gemm->beta_imag}
                                         : std::array{formula.alpha, formula.beta, 0.0, 0.0};
    for (int halvings = 0; halvings < accumulator.precision; ++halvings) {
        const double granule = two_to(-halvings);
        if (reach > granule * two_to(accumulator.precision)) break;
        if (std::ranges::all_of(coefficients, [&](double value) { return std::fmod(value, granule) == 0; }))
            return granule;
    }
    return 0;
}

}  // namespace

Bounds::Bounds(const Inputs& inputs, const Leeway& leeway)
    : addends_(inputs),
      output_(inputs.output().tensor().type),
      data_(inputs.data()),
      allowance_(leeway.allowance),
      may_be_nan_(leeway.may_be_nan),
      may_be_nan_at_(leeway.may_be_nan_at) {
    const Formula formula = formula_of(inputs.problem());
    const DataType input = inputs.operands().front().tensor().type;
    const DataType sum_type = is_integer(input)        ? DataType::i32
                              : input == DataType::f64 ? DataType::f64
                                                       : DataType::f32;
    const Format accumulator = format_of(sum_type);
    const bool is_complex = operands_of(inputs.problem()).front().type != input;
    const auto depth = static_cast<double>(formula.depth + (formula.bias ? 1 : 0) + (is_complex ? 2 : 0));
    const auto* gemm = std::get_if<Gemm>(&inputs.problem());
    const double factor_unit = gemm != nullptr && gemm->allow_tf32 && input == DataType::f32 ? two_to(-11) : 0;
    // Matrix units truncate once for each instruction.
    const double truncations = size_of(input) == 2 ? depth / 16 : factor_unit > 0 ? depth / 8 : 0;

    alpha_ = formula.alpha;
    const auto [slope, low, high] = formula.activation;
    activation_ = {round_to(sum_type, slope), round_to(sum_type, low), round_to(sum_type, high)};
    unit_ = two_to(-accumulator.precision);
    if (data_ == Data::integers) granule_ = granule_of(inputs, formula, accumulator);
    if (is_integer(input)) granule_ = 1;
    worst_ = std::expm1((depth + 3) * 2 * unit_ + 2 * factor_unit);
    usual_ = unit_ * (std::sqrt(depth) + 2 + truncations) + factor_unit / 2;
    underflow_ = (2 * depth + 3) * two_to(accumulator.min_exponent) * std::max(1.0, std::abs(alpha_));
    largest_ = accumulator.largest;
}

Bounds::Expectation Bounds::expect(const Sum& sum, std::int64_t offset) const {
    const Sum added = addends_.at(offset);
    if (is_integer(output_)) {
        const double value = wrapped(alpha_, sum.value, added.value);
        return {std::clamp(value < 0 ? wrapped(activation_.slope, value) : value, activation_.low, activation_.high),
                allowance_};
    }
    Expectation expected{.value = alpha_ * sum.value + added.value,
                         .may_be_nan = sum.may_be_nan || (!may_be_nan_at_.empty() && may_be_nan_at_[offset])};
    const double size = std::abs(alpha_) * sum.magnitude + added.magnitude;
    expected.may_overflow = std::max(size, sum.magnitude) * (1 + worst_) > largest_ && std::isfinite(expected.value);
    if (granule_ == 0 && size != 0) {
        expected.tolerance = worst_ * size + underflow_;
        if (data_ == Data::reals) {
            expected.deviation = usual_error(sum.magnitude, added.magnitude);
            expected.tolerance = std::min(expected.tolerance, most_deviations * expected.deviation);
        }
    }
    if (activation_ != Activation{}) activate(expected);
    expected.tolerance += allowance_;
    return expected;
}

void Bounds::activate(Expectation& expected) const {
    const auto [slope, low, high] = activation_;
    auto& [value, tolerance, deviation, may_be_nan, may_overflow] = expected;
    if (!std::isfinite(value)) tolerance = deviation = 0;
    if (slope != 1 && value < tolerance) {
        const double gain = value < -tolerance ? std::abs(slope) : std::max(1.0, std::abs(slope));
        if (value < 0) value *= slope;
        int exponent = 0;
        const bool is_exact = tolerance == 0 && std::abs(std::frexp(slope, &exponent)) == 0.5;
        const double rounding = is_exact ? 0 : 2 * unit_ * (std::abs(value) + gain * tolerance) + underflow_;
        tolerance = gain * tolerance + rounding;
        if (deviation > 0) deviation = gain * deviation + rounding;
    }
    if (std::isinf(value) || value + tolerance < low || value - tolerance > high) tolerance = deviation = 0;
    value = std::clamp(value, low, high);
}

bool Bounds::admits(const Expectation& expected, double found) const {
    if (may_be_nan_ && (!std::isfinite(found) || activation_ != Activation{})) return true;
    if (std::isnan(found)) return std::isnan(expected.value) || expected.may_be_nan || expected.may_overflow;
    if (!std::isfinite(expected.value)) return found == expected.value;
    if (std::abs(found - expected.value) <= expected.tolerance) return true;
    if (std::isinf(found) && expected.may_overflow) return true;
    // Rounding is monotonic, so this is exactly the set of values that a result within the tolerance can round to.
    return round_to(output_, expected.value - expected.tolerance) <= found &&
           found <= round_to(output_, expected.value + expected.tolerance);
}

double Bounds::usual_error(double magnitude, double added_magnitude) const {
    const double share = allowance_ / most_deviations;
    if (granule_ != 0) return share;
    const double partial_sum = data_ == Data::reals ? std::sqrt(magnitude) : magnitude;
    return usual_ * (std::abs(alpha_) * partial_sum + added_magnitude) + underflow_ + share;
}

}  // namespace lockstep::verify
