#include <cmath>

#include "backend/overloaded.hpp"
#include "solvers/problems/problems.hpp"

namespace lockstep {
namespace solvers {

std::vector<Tensor> operands(const Problem& problem) {
    return std::visit([](const auto& kind) { return operands(kind); }, problem);
}

int written_operand(const Problem& problem) {
    const auto of_convolution = [](const Convolution& conv) {
        return conv.direction == Direction::forward ? 2 : conv.direction == Direction::backward_weights ? 1 : 0;
    };
    return std::visit(
        Overloaded{[](const Gemm& gemm) { return gemm.separate_output ? 3 : 2; }, of_convolution,
                   [](const Fill&) { return 0; }, [](const Copy&) { return 1; }, [](const Reduce&) { return 1; }},
        problem);
}

std::optional<int> bias_operand(const Problem& problem) {
    const auto* gemm = std::get_if<Gemm>(&problem);
    const auto* conv = std::get_if<Convolution>(&problem);
    if ((gemm && gemm->bias != Bias::none) || (conv && conv->bias)) return written_operand(problem) + 1;
    return std::nullopt;
}

Activation activation_of(const Problem& problem) {
    if (const auto* gemm = std::get_if<Gemm>(&problem)) return gemm->activation;
    if (const auto* conv = std::get_if<Convolution>(&problem)) return conv->activation;
    return {};
}

bool reads_factors(const Problem& problem) {
    if (const auto* gemm = std::get_if<Gemm>(&problem)) return gemm->alpha != 0 || gemm->alpha_imag != 0;
    const auto* conv = std::get_if<Convolution>(&problem);
    return conv == nullptr || conv->alpha != 0;
}

bool reads_output(const Problem& problem) {
    if (const auto* gemm = std::get_if<Gemm>(&problem)) return gemm->beta != 0 || gemm->beta_imag != 0;
    const auto* conv = std::get_if<Convolution>(&problem);
    return conv != nullptr && conv->beta != 0;
}

static void require_whole_for_i8(std::string_view name, double value, DataType type) {
    if (type != DataType::i8 || (value == std::trunc(value) && value >= INT32_MIN && value <= INT32_MAX)) return;
    fail(ErrorKind::invalid, name, " is ", value, "; with i8 it must be a whole number that fits in 32 bits");
}

void require_coefficient(std::string_view name, double value, DataType type) {
    require_whole_for_i8(name, value, type);
    const bool is_f64 = type == DataType::f64 || type == DataType::cf64;
    if (value == 0 || !std::isfinite(value) ||
        (is_f64 ? std::isnormal(value) : std::isnormal(static_cast<float>(value))))
        return;
    fail(ErrorKind::invalid, name, " is ", value, ", which is outside the normal range of ", is_f64 ? "f64" : "f32",
         ", in which it is applied");
}

void require_activation(const Activation& activation, DataType type) {
    const auto [slope, low, high] = activation;
    if (!std::isfinite(slope)) fail(ErrorKind::invalid, "the activation's slope is ", slope, "; it must be finite");
    if (std::isnan(low) || std::isnan(high) || low > high || low == HUGE_VAL || high == -HUGE_VAL) {
        fail(ErrorKind::invalid, "the activation clamps from ", low, " to ", high, ", where there is no number");
    }
    require_coefficient("the activation's slope", slope, type);
    if (std::isfinite(low)) require_whole_for_i8("the activation's low end", low, type);
    if (std::isfinite(high)) require_whole_for_i8("the activation's high end", high, type);
}

}  // namespace solvers

Problem validated(const Problem& problem) {
    return std::visit([](const auto& kind) { return Problem(solvers::validate(kind)); }, problem);
}

std::vector<Tensor> operands_of(const Problem& problem) { return solvers::operands(validated(problem)); }

}  // namespace lockstep
