#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "lockstep/tensor.hpp"
#include "tools/output_file.hpp"

namespace lockstep::tools {

struct NpyArray {
    Dims shape;
    std::vector<double> values;  ///< The last axis fastest.
};

/// Takes any numeric dtype, in either byte order and either axis order; a complex one must have no imaginary part,
/// unless `as_complex` asks for two values for each element. Throws ErrorKind::invalid with the cause.
NpyArray read_npy(std::istream& stream, bool as_complex = false);
/// The same, and the message names the file.
NpyArray read_npy(const std::string& path, bool as_complex = false);

/// NumPy has no bf16, so that is written as float32. A complex type takes two values for each element.
void write_npy(const std::string& path, const NpyArray& array, DataType type);

/// An array in the dtype of its file, for callers that must not convert it.
struct RawArray {
    Dims shape;
    std::string dtype;  ///< NumPy's code, such as "f4".
    std::string bytes;  ///< Little-endian, the last axis fastest.
};

RawArray read_raw_npy(const std::string& path);
void write_raw_npy(const std::string& path, const RawArray& array);

inline constexpr FileKind npy_file{"a .npy file", "\x93NUMPY"};

/// As Python writes a tuple.
std::string shape_text(const Dims& shape);

}  // namespace lockstep::tools
