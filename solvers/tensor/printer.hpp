#pragma once

#include <string>
#include <vector>

#include "ops/map/expression.hpp"
#include "solvers/common/launch_builder.hpp"

namespace lockstep::solvers::tensor {

/// Whether the tensor is broadcast, and so is likely to be in the cache.
bool is_small(const ops::Expression::Operand& operand);

// What the kernel calls the tensors that it walks, and the scalars. A user's names never reach a compiler.
std::string input_name(std::size_t operand);
std::string output_name(std::size_t operand);
std::string index_name(std::size_t node);
std::string scalar_name(std::size_t node);

struct Printed {
    std::string macros;             ///< What kernels/tensor/map.cl expects before it.
    int fields = 0;                 ///< Of all its partial results.
    int most_fields = 0;            ///< In one phase.
    bool keeps_values = false;      ///< Costly ones, from one phase to a later one.
    bool has_writing_pass = false;  ///< After those that reduce.
    bool has_wide_fields = false;
};

/// The arguments for SCALAR_PARAMETERS, given where the expression's scalars start among the call's.
NamedCoefficients scalars_of(const ops::Expression& expression, std::size_t first_scalar);

Printed print(const ops::Expression& expression);

}  // namespace lockstep::solvers::tensor
