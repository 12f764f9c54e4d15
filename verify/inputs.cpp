#include "verify/inputs.hpp"

#include <numeric>

#include "verify/random.hpp"
#include "verify/space.hpp"

namespace lockstep::verify {
namespace {

std::int64_t count_of(const Tensor& tensor) { return in_logical_order(with_explicit_strides(tensor)).size(); }

void add_bias(Formula& formula) {
    formula.bias = formula.names.size();
    formula.names.emplace_back("bias");
}

std::int64_t product_of(std::span<const std::int64_t> sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
}

/// How often each weight is used.
std::int64_t uses_of_weights(const Convolution& conv) {
    const Dims shape = operands_of(conv)[conv.transposed ? 0 : 2].shape;
    return conv.batch * product_of(std::span(shape).last(conv.image.size()));
}

Formula formula_of_convolution(const Convolution& conv) {
    if (conv.direction == Direction::backward_weights)
        return {1, uses_of_weights(conv), conv.alpha, conv.beta, {"x", "dw", "dy"}};
    const std::int64_t taps = product_of(conv.filter);
    if (conv.direction == Direction::backward_data) {
        return {0, conv.out_channels / conv.groups * taps, conv.alpha, conv.beta, {"dx", "w", "dy"}};
    }
    Formula formula{2, conv.in_channels / conv.groups * taps, conv.alpha, conv.beta, {"x", "w", "y"}};
    formula.activation = conv.activation;
    if (conv.bias) add_bias(formula);
    return formula;
}

Formula formula_of_gemm(const Gemm& gemm) {
    Formula formula{2, gemm.k, gemm.alpha, gemm.beta, {"A", "B", "C"}};
    formula.activation = gemm.activation;
    if (gemm.separate_output) {
        formula.output = 3;
        formula.names.emplace_back("D");
    }
    if (gemm.bias != Bias::none) add_bias(formula);
    if (real_type(gemm.type) != gemm.type) {
        const double size = std::abs(gemm.alpha) + std::abs(gemm.alpha_imag);
        formula.depth *= 2;
        formula.alpha = size == 0 ? 0 : std::exp2(std::ceil(std::log2(size)));  // To divide by it is exact.
        formula.beta = std::abs(gemm.beta) + std::abs(gemm.beta_imag);
    }
    return formula;
}

bool is_read(const Formula& formula, std::size_t operand) {
    if (operand == formula.kept) return formula.beta != 0;
    return operand != formula.output && (operand == formula.bias || formula.alpha != 0);
}

// A value depends on its offset alone, so threads need no order and overlapping batches agree.
template <class Draw>
void randomise(Array& array, const Random& stream, Draw value_of) {
    const Visit visit = [&](std::int64_t, std::span<const Place> places) {
        for (const Place& place : places) array.set(place.offset, value_of(stream.after(place.offset)));
    };
    const auto walker = is_nested(array.tensor()) ? walk_in_parallel : walk;
    walker(in_memory_order(array.tensor()), visit);
}

/// One element of a floating operand that has `count` of them, and goes into sums of `depth` terms.
double draw(Data data, Random random, DataType type, double count, double depth) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    const double real = random.real(), chance = std::abs(random.real());
    const bool is_rare = chance * std::min(2 * depth + 2, count) < 1;
    switch (data) {
        case Data::positive: return 0.1 + 0x1p-16 * std::abs(real);
        case Data::sparse: return chance * chance * std::min(depth + 2, count) < 1 ? std::abs(real) : 0;
        case Data::ranged: {
            const int reach = type == DataType::f16 ? 3 : 30;
            return std::ldexp(real, is_rare ? reach : static_cast<int>(random.between(-reach / 3 - 12, 0)));
        }
        case Data::non_finite:
            if (!is_rare) return real;
            return std::abs(real) < 0.2 ? std::numeric_limits<double>::quiet_NaN() : std::copysign(infinity, real);
        default: return real;
    }
}

}  // namespace

Inputs::Inputs(const Problem& problem, Data data, std::uint64_t seed) : problem_(validated(problem)), data_(data) {
    const Formula formula = formula_of(problem_);
    const std::int64_t range = integer_range(problem_);
    Random seeds(seed);
    for (const Tensor& tensor : operands_of(problem_)) {
        const std::size_t position = operands_.size();
        Array& array = operands_.emplace_back(tensor, static_cast<int>(position));
        const Random stream(seeds.bits());
        if (!is_read(formula, position)) continue;
        if (is_integer(tensor.type)) {
            const std::int64_t limit = tensor.type == DataType::i8 ? 128 : 1 << 20;
            randomise(array, stream,
                      [limit](Random random) { return static_cast<double>(random.between(-limit, limit - 1)); });
        } else if (data == Data::integers) {
            randomise(array, stream, [range](Random random) { return random.nonzero(range); });
        } else {
            const auto count = static_cast<double>(count_of(tensor)), depth = static_cast<double>(formula.depth);
            randomise(array, stream, [&](Random random) { return draw(data, random, tensor.type, count, depth); });
        }
    }
}

void Inputs::load(std::size_t operand, std::span<const double> values) {
    data_ = Data::given;
    operands_.at(operand).assign(values);
}

const Array& Inputs::output() const { return operands_[formula_of(problem_).output]; }

Formula formula_of(const Problem& problem) {
    if (const auto* gemm = std::get_if<Gemm>(&problem)) return formula_of_gemm(*gemm);
    if (const auto* conv = std::get_if<Convolution>(&problem)) return formula_of_convolution(*conv);
    if (std::holds_alternative<Fill>(problem)) return {.output = 0, .names = {"tensor"}};

    Formula formula{.output = 1, .names = {"from", "to"}};
    if (const auto* reduce = std::get_if<Reduce>(&problem); reduce && reduce->reduction == Reduction::sum) {
        formula.depth = count_of(reduce->from) / std::max<std::int64_t>(count_of(reduce->to), 1);
    }
    return formula;
}

std::int64_t integer_range(const Problem& problem) {
    const Formula formula = formula_of(problem);
    if (formula.depth == 0) return 255;  // Every type holds these.
    const double whole_up_to = two_to(format_of(operands_of(problem)[formula.output].type).precision);
    const auto depth = static_cast<double>(formula.depth);
    for (std::int64_t range = 8; range > 1; --range) {
        const auto mean_square = static_cast<double>((range + 1) * (2 * range + 1)) / 6;
        const double deviation = std::abs(formula.alpha) * std::sqrt(depth) * mean_square;
        if (4 * deviation <= whole_up_to && depth * static_cast<double>(range * range) <= 0x1p20) return range;
    }
    return 1;
}

double flops_of(const Problem& problem) {
    const auto product = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a) * static_cast<double>(b); };
    if (const auto* gemm = std::get_if<Gemm>(&problem)) {
        return (real_type(gemm->type) == gemm->type ? 2 : 8) * product(gemm->m, gemm->n) *
               product(gemm->k, gemm->batch);
    }
    if (const auto* conv = std::get_if<Convolution>(&problem)) {
        return 2 * product(count_of(operands_of(*conv)[1]), uses_of_weights(*conv));
    }
    return 0;
}

}  // namespace lockstep::verify
