#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "lockstep/attention.hpp"    // IWYU pragma: export
#include "lockstep/concat.hpp"       // IWYU pragma: export
#include "lockstep/convolution.hpp"  // IWYU pragma: export
#include "lockstep/copy.hpp"         // IWYU pragma: export
#include "lockstep/export.hpp"
#include "lockstep/fill.hpp"      // IWYU pragma: export
#include "lockstep/gather.hpp"    // IWYU pragma: export
#include "lockstep/gemm.hpp"      // IWYU pragma: export
#include "lockstep/map.hpp"       // IWYU pragma: export
#include "lockstep/map_each.hpp"  // IWYU pragma: export
#include "lockstep/norm.hpp"      // IWYU pragma: export
#include "lockstep/pad.hpp"       // IWYU pragma: export
#include "lockstep/pool.hpp"      // IWYU pragma: export
#include "lockstep/reduce.hpp"    // IWYU pragma: export
#include "lockstep/resize.hpp"    // IWYU pragma: export
#include "lockstep/scan.hpp"      // IWYU pragma: export
#include "lockstep/scatter.hpp"   // IWYU pragma: export
#include "lockstep/softmax.hpp"   // IWYU pragma: export
#include "lockstep/sort.hpp"      // IWYU pragma: export

// Problems are plain values, meant for designated initialisers. Later releases may append fields, enumerators and
// kinds of problem.
namespace lockstep {

using Problem = std::variant<Gemm, Convolution, Fill, Copy, Reduce, Map, Softmax, Norm, Concat, Pool, Resize, Pad,
                             Gather, Scatter, Scan, Sort, Attention, MapEach>;

/// The same problem with every default filled in, except that a convolution's padding_end, output_padding and tensor
/// strides are empty unless they make a difference. Throws ErrorKind::invalid, naming the field and the cause, or
/// ErrorKind::unsupported for types that do not go together. Like the functions below, it touches no device.
LOCKSTEP_API Problem validated(const Problem& problem);

/// The operands in the order that Handle takes them, with logical shapes and explicit strides: A, B, C and any D as
/// (batch, rows, columns) before any transpose; x, w and y as (N, C, image...) whatever their layout, or with vectors
/// of V channels as (N, C / V, V, image...). Then come any bias, and the inputs of any epilogue.
LOCKSTEP_API std::vector<Tensor> operands_of(const Problem& problem);

/// What messages and the command call them: "A", "dy", ...
LOCKSTEP_API std::vector<std::string> operand_names_of(const Problem& problem);

/// A canonical name that leaves out alpha, beta and the other run-time scalars. For a convolution it is MIOpen's
/// database key, with a suffix for what MIOpen lacks.
LOCKSTEP_API std::string key_of(const Problem& problem);

/// A `lockstep` command line that runs the problem.
LOCKSTEP_API std::string command_of(const Problem& problem);

// Problems by name, for other languages and for files. docs/operations.md gives the text of each kind of field.

struct OperationInfo {
    std::string name;  ///< "gemm", "softmax", ...
    std::string summary;
    std::vector<std::string> fields;
};
LOCKSTEP_API std::vector<OperationInfo> operations();

/// A problem of that operation, with every field at its default.
LOCKSTEP_API Problem problem_named(std::string_view operation);
/// A field that is a list of tensors or scalars gains an item, or has the one of that name replaced.
LOCKSTEP_API void set_field(Problem& problem, std::string_view field, std::string_view text);

}  // namespace lockstep
