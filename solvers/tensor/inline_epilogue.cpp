#include "solvers/tensor/inline_epilogue.hpp"

#include "kernels/source.hpp"
#include "solvers/tensor/form.hpp"
#include "solvers/tensor/printer.hpp"
#include "verify/number.hpp"

namespace lockstep::solvers::tensor {
namespace {

/// Some kernels have a copy for each of 128 sums.
bool is_short_function(const Expression& expression) {
    constexpr double most_instructions = 128;
    double instructions = 0;
    for (const Node& node : expression.nodes) {
        if (node.kind == Node::Kind::index || node.kind == Node::Kind::count || node.kind == Node::Kind::reduce)
            return false;
        if (node.function != nullptr && node.function->loop_rounds > 0) return false;
        instructions += node.function != nullptr ? node.function->instructions : 1;
    }
    return instructions <= most_instructions;
}

}  // namespace

std::shared_ptr<const InlineEpilogue> inline_epilogue_of(const Stage& stage, const DeviceInfo& device) {
    Map map = stage.map;
    Tensor& result = map.outputs.front().tensor;
    if (!map.inputs.empty() || verify::is_integer(result.type)) return nullptr;
    if (const Expression given = expression_of(map); given.real != DataType::f32 || !is_short_function(given))
        return nullptr;
    result = {result.type, {2}, {1}};
    const Expression expression = expression_of(map);

    auto epilogue = std::make_shared<InlineEpilogue>();
    epilogue->scalars = scalars_of(expression, stage.first_scalar);
    std::string& code = epilogue->code = "#define EPILOGUE_SCALARS(f)";
    for (const auto& [name, coefficient] : epilogue->scalars)
        code += concat(" f(", name_of(coefficient.type), ", ", name, ')');
    code += profile_of(device).matrix_units != backend::chips::MatrixUnits::none ? "\n#define SM_80 1\n" : "\n";
    code += print(expression).macros + kernels::source("tensor/epilogue.h");
    return epilogue;
}

}  // namespace lockstep::solvers::tensor
