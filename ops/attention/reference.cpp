// Attention in double, with the bounds that docs/attention.md derives.
#include <cfloat>
#include <cmath>
#include <map>

#include "backend/os/parallel.hpp"
#include "ops/answer.hpp"
#include "ops/attention/operation.hpp"
#include "ops/map/functions.hpp"
#include "ops/tensor.hpp"

namespace lockstep::ops {
namespace {

using verify::Estimate;

constexpr double f32_roundoff = 0x1p-24, f32_least_normal = 0x1p-126;
constexpr Estimate unknown{0, INFINITY};

/// The error of a weight that is rounded to the factors' type, as matrix units need it.
struct Narrowing {
    double relative = 0, absolute = 0;
};

/// A sum of weights times exact factors, whose own roundings are counted only once the call's numerics are known.
struct WeightedSum {
    double value = 0, error = 0, magnitude = 0, of_factors = 0;

    void add(const Estimate& weight, double factor) {
        const double size = std::abs(factor), most = std::abs(weight.value) + weight.error;
        if (std::isfinite(most * size)) {
            value += weight.value * factor;
            error += weight.error * size + (most + 2) * f32_least_normal;
            magnitude += most * size, of_factors += size;
        } else if (std::isnan(weight.value) || std::abs(weight.value) > weight.error) {
            value += weight.value * factor;
        } else {
            error = INFINITY;  // A weight that may be 0 makes no term.
        }
    }

    /// Of the sum times `scale`. Kernels keep it `gain` times as large until the end.
    [[nodiscard]] Estimate estimate(const Numerics& numerics, double scale, double gain, Narrowing narrowing) const {
        // The weights' total is a sum too, and some steps follow both.
        const double rounding = std::expm1(static_cast<double>(2 * numerics.roundings + 16) * f32_roundoff);
        if (std::isinf(error) || magnitude * std::max(gain, std::abs(scale)) * (1 + rounding) > FLT_MAX) return unknown;
        if (!std::isfinite(value * scale)) return {value * scale};
        const double all = error + (rounding + narrowing.relative) * magnitude + narrowing.absolute * of_factors;
        return {value * scale, magnitude > 0 ? all * std::abs(scale) + f32_least_normal : 0};
    }
};

Estimate dot_of(std::span<const double> a, std::span<const double> b) {
    double value = 0, magnitude = 0, flushed = 0;
    for (std::size_t i = 0; i < a.size(); ++i) {
        const double term = a[i] * b[i];
        value += term;
        if (std::isfinite(term)) magnitude += std::abs(term), flushed += std::abs(a[i]) + std::abs(b[i]) + 2;
    }
    const double error =
        1.01 * static_cast<double>(a.size() + 2) * f32_roundoff * magnitude + flushed * f32_least_normal;
    if (magnitude + error > FLT_MAX) return unknown;
    return {value, std::isfinite(value) ? error : 0};
}

/// The softmax of one query's logits. A key that it does not see has a logit of -inf.
struct Softmaxed {
    std::vector<Estimate> weights;
    Estimate log_sum{-HUGE_VAL};
    bool is_spoilt = false;  ///< By a logit that is NaN or +inf, or that may have overflowed. Then so is `log_sum`.

    explicit Softmaxed(const std::vector<Estimate>& logits) : weights(logits.size()) {
        double top = -HUGE_VAL, highest = -HUGE_VAL;
        for (const Estimate& logit : logits) {
            if (std::isinf(logit.error)) log_sum = unknown;
            if (!(logit.value < INFINITY) && log_sum.error == 0) log_sum = {NAN};
            top = std::max(top, logit.value), highest = std::max(highest, logit.value + logit.error);
        }
        is_spoilt = log_sum.value != -HUGE_VAL;
        if (is_spoilt || top == -HUGE_VAL) return;

        // Each block of at least 16 keys may scale the earlier sums by one more exponential, of 4 ulps.
        const double of_exponentials = (static_cast<double>(logits.size()) / 16 + 3) * 8 * f32_roundoff;
        const double underflow = 2 * f32_least_normal * std::exp(std::min(highest - top, 700.0));
        std::vector<std::pair<double, double>> ends(logits.size());
        double total = 0, least_total = 0, most_total = 0;
        for (std::size_t key = 0; key < logits.size(); ++key) {
            const auto [logit, error, unused] = logits[key];
            if (logit == -HUGE_VAL) continue;
            const double doubt = error + 4 * f32_roundoff * (highest - logit + error) + of_exponentials;
            ends[key] = {std::max(std::exp(logit - top - doubt) - underflow, 0.0),
                         std::exp(logit - top + doubt) + underflow};
            total += weights[key].value = std::exp(logit - top);
            least_total += ends[key].first, most_total += ends[key].second;
        }
        for (std::size_t key = 0; key < logits.size(); ++key) {
            if (logits[key].value == -HUGE_VAL) continue;
            const double weight = weights[key].value / total, most = std::fmin(ends[key].second / least_total, 1);
            weights[key] = {weight, std::max(most - weight, weight - ends[key].first / most_total) + f32_least_normal};
        }
        log_sum.value = top + std::log(total);
        log_sum.error = std::log(std::max(most_total / total, total / least_total)) +
                        8 * f32_roundoff * (std::abs(top) + std::log(total));
    }
};

class AttentionReference {
public:
    AttentionReference(const Attention& attention, const Inputs& inputs) : attention_(attention), shape_(attention) {
        const std::vector<Operand> operands = Operation<Attention>::operands(attention);
        for (std::size_t i = 0; i < operands.size(); ++i) {
            arrays_.emplace(operands[i].name, &inputs.operands()[i]);
            if (operands[i].is_written()) sums_[operands[i].name].resize(span_of(operands[i].tensor));
        }
        os::parallel_for(shape_.batch * shape_.key_heads,
                         [&](std::int64_t head) { attend(head / shape_.key_heads, head % shape_.key_heads); });
    }

    Verdict operator()(std::span<const Array> outputs, const Numerics& numerics) const {
        const DataType type = numerics.uses_matrix_units ? attention_.q.type : DataType::f32;
        const double boost = std::max(boost_for(attention_.dropout), 1.0);
        const Narrowing of_weights = type == DataType::f16    ? Narrowing{0x1p-11, 0x1p-25 * boost}
                                     : type == DataType::bf16 ? Narrowing{0x1p-8}
                                                              : Narrowing{};
        const auto verdict_on = [&](std::size_t output, const std::string& name, double scale) {
            const Narrowing narrowing = name == "log_sums" ? Narrowing{} : of_weights;
            std::vector<Estimate> estimates;
            for (const WeightedSum& sum : sums_.at(name))
                estimates.push_back(sum.estimate(numerics, scale, static_cast<double>(shape_.keys), narrowing));
            return compare(name, outputs[output], estimates);
        };
        if (attention_.pass == Pass::backward) {
            const double scale = attention_.scale.value();
            return both(both(verdict_on(0, "dq", scale), verdict_on(1, "dk", scale)), verdict_on(2, "dv", 1));
        }
        const Verdict of_y = verdict_on(0, "y", 1);
        return attention_.log_sums ? both(of_y, verdict_on(1, "log_sums", 1)) : of_y;
    }

private:
    struct Row {
        std::int64_t batch, head, number;
    };
    using Rows = std::vector<std::vector<double>>;

    [[nodiscard]] std::int64_t start_of(const std::string& name, const Row& row) const {
        const Dims& strides = arrays_.at(name)->tensor().strides;
        return row.batch * strides[0] + row.head * strides[1] + row.number * strides[2];
    }

    [[nodiscard]] std::vector<double> values_of(const std::string& name, const Row& row, std::int64_t count) const {
        const Array& array = *arrays_.at(name);
        const std::int64_t start = start_of(name, row);
        std::vector<double> values(count);
        for (std::int64_t i = 0; i < count; ++i) values[i] = array.get(start + i * array.tensor().strides[3]);
        return values;
    }

    void add(const std::string& name, const Row& row, const Estimate& weight, const std::vector<double>& factors) {
        if (factors.empty()) return;
        WeightedSum* sum = &sums_.at(name)[start_of(name, row)];
        const std::int64_t step = arrays_.at(name)->tensor().strides[3];
        for (std::int64_t i = 0; i < std::ssize(factors); ++i) sum[i * step].add(weight, factors[i]);
    }

    [[nodiscard]] std::int64_t length_of(const std::string& name, std::int64_t batch, std::int64_t most) const {
        const auto found = arrays_.find(name);
        return found == arrays_.end() ? most : std::clamp<std::int64_t>(found->second->get_integer(batch), 0, most);
    }

    [[nodiscard]] std::vector<Estimate> logits_of(const Row& query, const Rows& keys, std::int64_t seen) const {
        const std::vector<double> q = values_of("q", query, shape_.size);
        const std::vector<double> mask = attention_.mask ? values_of("mask", query, seen) : std::vector<double>(seen);
        const bool is_boolean = attention_.mask && attention_.mask->type == DataType::boolean;
        const double scale = attention_.scale.value();
        std::vector<Estimate> logits(seen, {-HUGE_VAL});
        for (std::int64_t key = 0; key < seen; ++key) {
            if (mask[key] == (is_boolean ? 0 : -HUGE_VAL)) continue;
            const Estimate score = dot_of(q, keys[key]);
            const double scaled = score.value * scale, logit = scaled + (is_boolean ? 0 : mask[key]);
            const double error =
                score.error * std::abs(scale) + 3 * f32_roundoff * (std::abs(scaled) + std::abs(logit));
            const bool may_overflow =
                std::isinf(score.error) || (std::isfinite(scaled) && std::abs(scaled) > FLT_MAX / 2);
            logits[key] =
                may_overflow ? unknown : Estimate{logit, std::isfinite(logit) ? error + 2 * f32_least_normal : 0};
        }
        return logits;
    }

    /// What dropout multiplies a weight by.
    [[nodiscard]] double boost_of(const Row& query, std::int64_t key) const {
        if (attention_.dropout == 0) return 1;
        static const Function& threefry = *std::ranges::find(functions(), "threefry", &Function::name);
        const auto row =
            static_cast<std::uint64_t>((query.batch * shape_.heads + query.head) * shape_.queries + query.number);
        const auto with_stored = [&](std::uint64_t value, std::int64_t which) {
            return static_cast<std::int64_t>(
                value + (attention_.stored_seed ? arrays_.at("stored_seed")->get_integer(which) : 0));
        };
        const auto draw = static_cast<std::uint64_t>(
            threefry.of_integers(with_stored(attention_.seed, 0), with_stored(attention_.first_draw + row, 1), 64));
        const std::uint64_t product = std::uint64_t{static_cast<std::uint32_t>(draw + key * 0x9e3779b9)} * 0xd2511f53;
        const std::uint32_t bits = static_cast<std::uint32_t>(product ^ (product ^ draw) >> 32) * 0xcd9e8d57 >> 8;
        return static_cast<float>(bits) * 0x1p-24F < static_cast<float>(attention_.dropout)
                   ? 0
                   : boost_for(attention_.dropout);
    }

    void forward(const Row& query, const Softmaxed& softmax, const Rows& values) {
        if (attention_.log_sums) {
            const auto [value, error, unused] = softmax.log_sum;
            // The total's relative error is the logarithm's absolute one.
            sums_.at("log_sums")[start_of("log_sums", query)] = {value, error, std::isfinite(value) ? 1.0 : 0.0};
        }
        if (softmax.is_spoilt) return add("y", query, softmax.log_sum, std::vector<double>(shape_.width));
        for (std::int64_t key = 0; key < std::ssize(softmax.weights); ++key) {
            const Estimate& weight = softmax.weights[key];
            const double boost = weight.error > 0 ? boost_of(query, key) : 0;
            if (boost > 0) add("y", query, {weight.value * boost, weight.error * boost}, values[key]);
        }
    }

    void backward(const Row& query, const std::vector<Estimate>& logits, const Softmaxed& softmax, const Rows& keys,
                  const Rows& values) {
        const std::vector<double> q = values_of("q", query, shape_.size), dy = values_of("dy", query, shape_.width);
        const Estimate mean = dot_of(dy, values_of("y", query, shape_.width));
        if (softmax.is_spoilt) add("dq", query, softmax.log_sum, q);
        for (std::int64_t key = 0; key < std::ssize(logits); ++key) {
            if (logits[key].value == -HUGE_VAL) continue;
            const Row own{query.batch, query.head / shape_.sharers, key};
            const Estimate weight = softmax.is_spoilt ? unknown : softmax.weights[key];
            const double boost = boost_of(query, key);
            if (boost > 0) add("dv", own, {weight.value * boost, weight.error * boost}, dy);

            const Estimate slope = boost > 0 ? dot_of(dy, values[key]) : Estimate{};
            const double excess = slope.value * boost - mean.value;
            const double doubt = slope.error * boost + mean.error +
                                 4 * f32_roundoff * (std::abs(slope.value) * boost + std::abs(mean.value));
            Estimate d_logit = unknown;
            if (std::isfinite(excess + doubt + weight.error)) {
                d_logit = {weight.value * excess,
                           weight.error * (std::abs(excess) + doubt) + weight.value * doubt + f32_least_normal};
            } else if (weight.value > weight.error && std::isfinite(slope.error + mean.error)) {
                d_logit = {excess};
            }
            add("dk", own, d_logit, q);
            if (!softmax.is_spoilt) add("dq", query, d_logit, keys[key]);
        }
    }

    void attend(std::int64_t batch, std::int64_t key_head) {
        const std::int64_t query_count = length_of("query_lengths", batch, shape_.queries);
        const std::int64_t key_count = length_of("key_lengths", batch, shape_.keys);
        const std::int64_t seen_by_first = attention_.causal == Causal::no         ? key_count
                                           : attention_.causal == Causal::top_left ? 1
                                                                                   : key_count - query_count + 1;
        Rows keys, values;
        for (std::int64_t key = 0; key < key_count; ++key) {
            keys.push_back(values_of("k", {batch, key_head, key}, shape_.size));
            values.push_back(values_of("v", {batch, key_head, key}, shape_.width));
        }
        for (std::int64_t row = 0; row < shape_.rows(); ++row) {
            const Row query{batch, key_head * shape_.sharers + row % shape_.sharers, row / shape_.sharers};
            const std::int64_t seen =
                query.number < query_count ? std::clamp<std::int64_t>(seen_by_first + query.number, 0, key_count) : 0;
            const std::vector<Estimate> logits = logits_of(query, keys, seen);
            const Softmaxed softmax(logits);
            attention_.pass == Pass::forward ? forward(query, softmax, values)
                                             : backward(query, logits, softmax, keys, values);
        }
    }

    Attention attention_;
    AttentionShape shape_;
    std::map<std::string, const Array*> arrays_;
    std::map<std::string, std::vector<WeightedSum>> sums_;  // Of each output, by offset.
};

}  // namespace

Judge Operation<Attention>::reference(const Attention& attention, const Inputs& inputs) {
    return AttentionReference(attention, inputs);
}

}  // namespace lockstep::ops
