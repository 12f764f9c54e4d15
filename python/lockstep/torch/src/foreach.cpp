// The _foreach_ operators. PyTorch's own loop runs the first set of tensors. If that turns out to be one Map, the sets
// that are like it take that Map too, many in a launch.
#include <algorithm>

#include <lockstep/error.hpp>

#include "capture.hpp"
#include "kernel.hpp"
#include "sets.hpp"

namespace lockstep::pytorch {
namespace {

/// A call of such an operator.
class Lists {
public:
    Lists(const c10::OperatorHandle& op, Arguments arguments) : op_(op), arguments_(arguments) {}

    [[nodiscard]] std::size_t size() const { return arguments_[0].toListRef().size(); }
    [[nodiscard]] bool are_of_one_size() const {
        return std::ranges::all_of(arguments_, [&](const c10::IValue& argument) {
            return !argument.isList() || argument.toListRef().size() == size();
        });
    }

    [[nodiscard]] bool is_list(std::size_t argument) const { return arguments_[argument].isList(); }
    /// An argument, or its item for that set.
    [[nodiscard]] const c10::IValue& item(std::size_t argument, std::size_t set) const {
        return is_list(argument) ? arguments_[argument].toListRef()[set] : arguments_[argument];
    }

    [[nodiscard]] std::optional<std::size_t> argument_with(const at::Tensor& tensor, std::size_t set) const {
        for (std::size_t argument = 0; argument < arguments_.size(); ++argument) {
            if (item(argument, set).isTensor() && item(argument, set).toTensor().is_same(tensor)) return argument;
        }
        return std::nullopt;
    }

    /// Whether the operator does to a set just what it did to the `model`.
    [[nodiscard]] bool is_like(std::size_t set, std::size_t model) const {
        for (std::size_t argument = 0; argument < arguments_.size(); ++argument) {
            const c10::IValue &own = item(argument, set), &other = item(argument, model);
            if (!is_list(argument)) {
                if (own.isTensor() && (own.toTensor().dim() > 0 || argument_with(own.toTensor(), model) != argument))
                    return false;
                continue;
            }
            if (!own.isTensor()) {
                if (!is_same_number(own, other)) return false;
                continue;
            }
            const at::Tensor &tensor = own.toTensor(), &earlier = other.toTensor();
            const bool repeats_alike = item(argument_with(earlier, model).value(), set).toTensor().is_same(tensor);
            if (!repeats_alike || tensor.scalar_type() != earlier.scalar_type() ||
                tensor.device() != earlier.device() || (tensor.dim() == 0) != (earlier.dim() == 0) ||
                !lie_alike(tensor, item(0, set).toTensor()))
                return false;
        }
        return true;
    }

    /// By PyTorch's own loop, on one set or on all.
    [[nodiscard]] Results run_plainly(std::optional<std::size_t> set = {}) const {
        torch::jit::Stack stack = arguments_.vec();
        for (c10::IValue& argument : stack) {
            if (!set || !argument.isList()) continue;
            c10::impl::GenericList one(argument.toList().elementType());
            one.push_back(argument.toListRef()[*set]);
            argument = one;
        }
        op_.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), &stack);
        return {stack.begin(), stack.end()};
    }

private:
    static bool is_same_number(const c10::IValue& own, const c10::IValue& other) {
        if (own.isInt() && other.isInt()) return own.toInt() == other.toInt();
        return own.isDouble() && other.isDouble() && own.toDouble() == other.toDouble() &&
               std::signbit(own.toDouble()) == std::signbit(other.toDouble());
    }

    const c10::OperatorHandle& op_;
    Arguments arguments_;
};

/// What the operator did to one set.
struct Pattern {
    std::size_t model;
    std::vector<std::size_t> inputs;  ///< Which argument each is.
    /// Of a new tensor. Without one, the output is the first argument.
    std::optional<at::ScalarType> result_type;
    SetBatch batch;
};

std::optional<Pattern> pattern_of(const Lists& lists, std::size_t set, const CallLog& log, const at::Tensor& result) {
    const Map* seen = log.calls.size() == 1 ? std::get_if<Map>(&log.calls[0].first) : nullptr;
    if (seen == nullptr || !lists.is_like(set, set) || seen->outputs.size() != 1 || !seen->axes.empty()) return {};
    const std::vector<at::Tensor>& operands = log.calls[0].second;
    const at::Tensor& first = lists.item(0, set).toTensor();
    if (!operands.back().is_same(result.defined() ? result : first) || !lie_alike(operands.back(), first)) return {};

    Map map = *seen;
    std::vector<std::size_t> inputs;
    for (std::size_t i = 0; i < map.inputs.size(); ++i) {
        const std::optional<std::size_t> argument = lists.argument_with(operands[i], set);
        if (!argument) return {};
        inputs.push_back(*argument);
        map.inputs[i].tensor = {map.inputs[i].tensor.type, Dims(lists.is_list(*argument) ? 1 : 0, 1)};
    }
    map.outputs[0].tensor = {map.outputs[0].tensor.type, {1}};
    return Pattern{set, inputs, result.defined() ? std::optional(result.scalar_type()) : std::nullopt, SetBatch(map)};
}

/// Returns the output.
at::Tensor add_set(Pattern& pattern, const Lists& lists, std::size_t set) {
    c10::SmallVector<at::Tensor, 5> operands;
    for (const std::size_t argument : pattern.inputs) operands.push_back(lists.item(argument, set).toTensor());
    const at::Tensor& first = lists.item(0, set).toTensor();
    if (!pattern.result_type) first.unsafeGetTensorImpl()->bump_version();
    operands.push_back(pattern.result_type
                           ? first.new_empty_strided(first.sizes(), first.strides(), pattern.result_type, {}, {}, {})
                           : first);
    pattern.batch.add(std::span(operands.data(), operands.size()));
    return operands.back();
}

Results run_for_each(const c10::OperatorHandle& op, Arguments arguments) try {
    const Lists lists(op, arguments);
    // A graph fuses the Maps of one tensor with each other.
    if (lists.size() < 3 || !lists.are_of_one_size() || Capture::on(lists.item(0, 0).toTensor().device().index()))
        return lists.run_plainly();
    c10::List<at::Tensor> results;
    std::optional<Pattern> pattern;
    for (std::size_t set = 0; set < lists.size(); ++set) {
        if (pattern && lists.is_like(set, pattern->model)) {
            at::Tensor output = add_set(*pattern, lists, set);
            if (pattern->result_type) results.push_back(std::move(output));
            continue;
        }
        if (pattern) pattern->batch.flush();
        const CallLog log;
        const Results own = lists.run_plainly(set);
        const at::Tensor result = own.empty() ? at::Tensor() : own[0].toListRef()[0].toTensor();
        if (result.defined()) results.push_back(result);
        if (std::optional<Pattern> found = pattern_of(lists, set, log, result)) pattern = std::move(found);
    }
    if (pattern) pattern->batch.flush();
    return op.schema().returns().empty() ? Results{} : Results{results};
} catch (const Error& error) {
    // Some sets may have been changed already, so the CPU must not take the call over.
    TORCH_CHECK(false, op.schema().name(), " on Lockstep: ", error.what());
}

/// Its lists have an item for each set, and nothing else has.
bool goes_by_sets(const c10::FunctionSchema& schema) {
    const auto is_other = [](const c10::Argument& argument) {
        return argument.is_out() ||
               (argument.name() == "scalars" && argument.type()->kind() == c10::TypeKind::TensorType);
    };
    return *schema.arguments().at(0).type() == *c10::ListType::ofTensors() &&
           std::ranges::none_of(schema.arguments(), is_other);
}

}  // namespace

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
    for (const std::string name :
         {"abs",   "add",     "addcdiv", "addcmul", "clamp_max", "clamp_min", "div", "exp",
          "lerp",  "log",     "maximum", "minimum", "mul",       "neg",       "pow", "reciprocal",
          "rsqrt", "sigmoid", "sign",    "sqrt",    "sub",       "tanh"}) {
        for (const char* in_place : {"", "_"}) {
            for (const c10::OperatorHandle& op : overloads_of("_foreach_" + name + in_place)) {
                if (!goes_by_sets(op.schema())) continue;
                implement(library, c10::toString(op.operator_name()),
                          Kernel([op](Arguments arguments) { return run_for_each(op, arguments); }));
            }
        }
    }
}

}  // namespace lockstep::pytorch
