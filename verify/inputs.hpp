#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lockstep/problem.hpp"
#include "verify/array.hpp"

namespace lockstep::verify {

/// What is known of the values, which decides how strictly a result can be judged. Random i8 have their whole
/// range either way, and integer results must always be exact.
enum class Data {
    integers,  ///< Small, random and not zero: the result must be exact.
    reals,     ///< Independent and uniform in (-1, 1): rounding errors must be as small as they are likely to be.
    given,     ///< Anything: rounding errors must be as small as they are certain to be.
    // Random, and judged as given data are.
    positive,    ///< Nearly equal, so that roundings do not cancel.
    sparse,      ///< Not negative, and so often 0 that many sums are.
    ranged,      ///< Of every size that leaves sums finite, with a few that dwarf the rest.
    non_finite,  ///< Reals, with infinities and NaN in about half of the sums.
};

/// A problem, and what its operands hold before a call. What must not be read holds poison: the factors when alpha is
/// 0, what beta scales when that is 0, and a separate output.
class Inputs {
public:
    /// A seed gives the same values on every machine. Throws ErrorKind::invalid as validated() does.
    explicit Inputs(const Problem& problem, Data data = Data::reals, std::uint64_t seed = 1);

    /// Replaces an operand, as Array::assign does. The data is then Data::given.
    void load(std::size_t operand, std::span<const double> values);

    /// With every default filled in.
    [[nodiscard]] const Problem& problem() const { return problem_; }
    [[nodiscard]] Data data() const { return data_; }
    /// In the order of operands_of().
    [[nodiscard]] const std::vector<Array>& operands() const { return operands_; }
    /// The operand that a call writes, as it is before the call.
    [[nodiscard]] const Array& output() const;

private:
    Problem problem_;
    Data data_;
    std::vector<Array> operands_;
};

/// What a problem computes, whatever its kind: output = activation(alpha * (a sum of `depth` terms) + beta * kept +
/// bias). For a complex problem, `depth` counts real terms, and alpha and beta only bound the sizes of the true ones.
struct Formula {
    std::size_t output = 0;  ///< Its position among the operands.
    std::int64_t depth = 0;  ///< Taps that fall on padding count. 0 where nothing is summed.
    double alpha = 1, beta = 0;
    std::vector<std::string_view> names{};  ///< Of the operands, for messages: "A", "dy", ...
    std::size_t kept = output;
    std::optional<std::size_t> bias{};
    Activation activation{};
};

Formula formula_of(const Problem& problem);

/// The largest of the problem's Data::integers: small enough that sums are exact and seldom rounded when stored.
std::int64_t integer_range(const Problem& problem);

/// Two for each multiply-add of a GEMM or a convolution, by the usual count; 0 for the other kinds.
double flops_of(const Problem& problem);

}  // namespace lockstep::verify
