#include <algorithm>

#include "ops/map/stage.hpp"
#include "ops/product/epilogue.hpp"
#include "ops/product/product.hpp"
#include "runtime/buffer_access.hpp"
#include "runtime/fusion/endings.hpp"
#include "verify/number.hpp"

namespace lockstep::runtime::fusion {
namespace {

using Place = Schedule::Place;

constexpr std::size_t weights_operand = 1, bias_position = 3;

/// Whether it is a real product that ends with its one result, which has no gaps.
bool can_take_more(const Step& step) {
    if (!std::holds_alternative<Gemm>(step.problem) && !std::holds_alternative<Convolution>(step.problem)) return false;
    const Tensor& result = step.operands[result_operand].tensor;
    return step.is_free() && ops::epilogue_of(step.problem).expression.empty() &&
           std::cmp_equal(ops::written_operand(step.problem), result_operand) && result.offsets.empty() &&
           !verify::is_integer(result.type) && !ops::is_complex(result.type) && ops::element_count(result) > 0 &&
           ops::element_count(result) == ops::span_of(result);
}

bool is_whole(const Range& range) { return range.offset == 0 && range.size == range.memory->size(); }

/// A product, and the next step that touches its result.
class Absorber {
public:
    Absorber(Schedule& schedule, Place product, Place next)
        : schedule_(schedule), product_(product), next_(next), result_(product->extent(result_operand)) {}

    /// The step that stands for both. A batch norm's factors go into the weights and the bias, if all those are
    /// constant.
    std::optional<Place> fold_batch_norm(const std::set<const Memory*>& constants) {
        const auto* norm = std::get_if<Norm>(&next_->problem);
        const auto* given = std::get_if<Convolution>(&product_->problem);
        if (norm == nullptr || given == nullptr || norm->statistics != Statistics::running ||
            norm->pass != Pass::forward || !next_->is_free() || given->transposed || given->beta != 0 ||
            given->activation != Activation{})
            return std::nullopt;
        const Tensor &y = product_->operands[result_operand].tensor, &w = product_->operands[weights_operand].tensor;
        if (y.type == DataType::f16) return std::nullopt;  // A scaled weight might not fit in it.
        const auto lies_as_y = [&](const Tensor& tensor) {
            return tensor.type == y.type && !ops::same_places({{"", y}}, tensor).empty();
        };
        if (!is_same(next_->extent(0), result_) || !lies_as_y(norm->x) || !lies_as_y(norm->y.value()))
            return std::nullopt;

        const std::string factor = concat("factor = rsqrt(running_var + epsilon)", norm->weight ? " * weight" : "");
        Map of_weights{factor + "; folded = w * factor", {{"w", w}}, {{"folded", w}}, {{"epsilon", norm->epsilon}}};
        Map of_bias{concat(factor, "; folded = (", given->bias ? "b" : "0", " - running_mean) * factor",
                           norm->bias ? " + bias" : ""),
                    {},
                    {{"folded", {y.type, {y.shape[1]}}}},
                    of_weights.scalars};
        std::vector<Buffer> for_weights{product_->buffers[weights_operand]}, for_bias, buffers = product_->buffers;
        if (given->bias)
            of_bias.inputs.push_back({"b", of_bias.outputs[0].tensor}), for_bias.push_back(buffers[bias_position]);
        for (std::size_t i = 1; i < next_->operands.size(); ++i) {
            auto [name, tensor] = std::pair(next_->operands[i].name, next_->operands[i].tensor);
            if (name == "y") {
                buffers[result_operand] = next_->buffers[i];
                continue;
            }
            of_bias.inputs.push_back({name, tensor}), for_bias.push_back(next_->buffers[i]);
            tensor.shape.resize(w.shape.size(), 1), tensor.strides.resize(w.shape.size());
            of_weights.inputs.push_back({name, tensor}), for_weights.push_back(next_->buffers[i]);
        }
        const auto is_constant = [&](const Buffer& buffer) {
            return constants.contains(BufferAccess::range_of(buffer).memory);
        };
        if (!is_constant(for_weights[0]) || !std::ranges::all_of(for_bias, is_constant) ||
            !ops::has_distinct_elements(w))
            return std::nullopt;

        Convolution conv = *given;
        conv.bias = true;
        buffers.resize(bias_position + 1);
        for_weights.push_back(buffers[weights_operand] = schedule_.new_intermediate(bytes_of(w)));
        for_bias.push_back(buffers[bias_position] = schedule_.new_intermediate(bytes_of(of_bias.outputs[0].tensor)));
        std::optional<Step> fused = checked(conv, std::move(buffers));
        if (!fused) return std::nullopt;
        schedule_.steps.insert(next_, {Step(of_weights, for_weights), Step(of_bias, for_bias)});
        return replace_both(std::move(*fused));
    }

    /// The same for an Ending. An addend that nothing else needs becomes the output, to which the product adds itself.
    std::optional<Place> take_ending() {
        const Tensor& y = product_->operands[result_operand].tensor;
        const std::optional<Ending> ending = ending_of(*next_, result_, y.type);
        if (!ending) return std::nullopt;
        const bool adds = ops::reads_output(product_->problem), activates = ending->activation != Activation{};
        if ((activates || ending->addend) && ops::activation_of(product_->problem) != Activation{}) return std::nullopt;
        if (adds && ending->addend) return std::nullopt;

        Problem problem = product_->problem;
        const auto end = [&](auto& product) {
            if (activates) product.activation = ending->activation;
            if (ending->addend) product.beta = 1;
        };
        auto* gemm = std::get_if<Gemm>(&problem);
        gemm != nullptr ? end(*gemm) : end(std::get<Convolution>(problem));
        std::vector<Buffer> buffers = product_->buffers;
        const std::optional<Buffer> addend = adds ? buffers[result_operand] : ending->addend;
        buffers[result_operand] = ending->output;
        std::optional<Step> fused = checked(problem, std::move(buffers));
        if (!fused || (addend && !move_to_output(extent_of(*addend, y), ending->output, *fused))) return std::nullopt;
        return replace_both(std::move(*fused));
    }

    /// The same for any function of the result alone, if the product's own kernels can run that.
    std::optional<Place> take_epilogue() {
        const Tensor& y = product_->operands[result_operand].tensor;
        const std::optional<std::pair<Epilogue, Buffer>> found = epilogue_in(*next_, result_, y.type);
        if (!found) return std::nullopt;
        const auto& [epilogue, output] = *found;
        std::vector<Buffer> buffers = product_->buffers;
        buffers[result_operand] = output;
        std::optional<Step> fused = checked(ops::with_epilogue(product_->problem, epilogue), std::move(buffers));
        if (!fused || schedule_.launches_of(*fused) > schedule_.launches_of(*product_)) return std::nullopt;
        if (ops::reads_output(product_->problem) && !move_to_output(result_, output, *fused)) return std::nullopt;
        return replace_both(std::move(*fused));
    }

private:
    /// As it would run in the place of the second step.
    [[nodiscard]] std::optional<Step> checked(const Problem& problem, std::vector<Buffer> buffers) const try {
        Step step(problem, std::move(buffers));
        const Range output = step.extent(result_operand);
        if (!is_same(output, result_) && schedule_.is_needed_after(next_, result_)) return std::nullopt;
        return schedule_.runs_fast(step) ? std::optional(step) : std::nullopt;
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid && error.kind() != ErrorKind::unsupported) throw;
        return std::nullopt;
    }

    /// Has the earlier steps use the output's memory in the place of the addend's. False if they cannot.
    bool move_to_output(const Range& addend, const Buffer& output, const Step& fused) {
        const Range target = fused.extent(result_operand);
        if (is_same(addend, target)) return true;
        if (!is_whole(addend) || schedule_.is_needed_after(next_, addend) || fused.touches(addend)) return false;
        for (auto step = schedule_.steps.begin(); step != next_; ++step) {
            if (step != product_ && (step->touches(target) || (step->touches(addend) && step->options.workspace)))
                return false;
        }
        Schedule::replace_memory(schedule_.steps.begin(), next_, addend.memory, output);
        return true;
    }

    Place replace_both(Step fused) {
        *next_ = std::move(fused);
        schedule_.steps.erase(product_);
        return next_;
    }

    Schedule& schedule_;
    Place product_, next_;
    Range result_;
};

/// A product moves to the step that it takes in, where the loop meets it again.
void absorb_in_each_product(Schedule& schedule, const std::function<void(Absorber&)>& absorb) {
    for (auto step = schedule.steps.begin(); step != schedule.steps.end();) {
        const auto product = step++;
        if (!can_take_more(*product)) continue;
        const auto next =
            std::find_if(step, schedule.steps.end(), [&](const Step& later) { return product->conflicts_with(later); });
        if (next == schedule.steps.end()) continue;
        Absorber absorber(schedule, product, next);
        absorb(absorber);
    }
}

}  // namespace

void fuse_into_products(Schedule& schedule) {
    const std::set<const Memory*> constants = schedule.constants();
    absorb_in_each_product(schedule, [&](Absorber& absorber) {
        if (!absorber.fold_batch_norm(constants)) absorber.take_ending();
    });
}

void fuse_epilogues(Schedule& schedule) {
    absorb_in_each_product(schedule, [](Absorber& absorber) { absorber.take_epilogue(); });
}

}  // namespace lockstep::runtime::fusion
