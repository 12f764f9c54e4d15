#pragma once

#include <map>
#include <string_view>

#include "backend/chips/profile.hpp"

// The matrix instructions that the family can use. Each has a header in kernels/matrix/instructions/.
namespace lockstep::solvers::matrix {

using backend::chips::MatrixSet;

/// What the instructions of one header share.
struct Unit {
    std::string_view header;
    int threads;              ///< Of a group.
    int most_sums;            ///< The registers that a work-item's sums may take.
    int sum_run;              ///< How many of a lane's sums in turn are neighbouring rows: 1, or 4 and more.
    bool has_ptx = false;     ///< Whether there are cp.async, ldmatrix and movmatrix beside them.
    bool rounds_f32 = false;  ///< To TF32.
};

struct Instruction {
    MatrixSet first, last;  ///< The sets that have it.
    DataType input;
    const Unit* unit;
    std::string_view name;
    int m, n, k;
    double rate;  ///< The results of a tile that a core can take through one stage in a cycle. It only ranks configs.
    DataType factor = input;    ///< The type that it multiplies, if that is wider.
    std::string_view caveat{};  ///< Why it is never the default.
};

/// Null if the set has none for the type.
const Instruction* instruction_for(MatrixSet set, DataType input);

std::map<std::string_view, MatrixSet> named_sets();

/// The set that LOCKSTEP_EMULATE names, or none. Throws ErrorKind::invalid for an unknown name.
MatrixSet emulated_set();

/// Its own, or emulated ones.
bool has_matrix_units(const backend::DeviceInfo& device);

}  // namespace lockstep::solvers::matrix
