#pragma once

#include <ATen/ATen.h>
#include <ATen/TensorIterator.h>

#include <span>

#include <lockstep/problem.hpp>

// Runs the library's problems on PyTorch's tensors.
namespace lockstep::pytorch {

/// Of a tensor of the library.
constexpr std::int64_t most_axes = 8;

/// Throws what sends an operator to the CPU. The library's own ErrorKind::unsupported does the same.
[[noreturn]] void refuse(const std::string& reason);
[[noreturn]] void refuse_type(at::ScalarType type);
void require_floating(const at::Tensor& tensor);
/// By PyTorch's rule for `out` arguments and forms in place.
void require_castable(at::ScalarType result, const at::Tensor& out);

/// Whether the library computes in that type.
bool is_native(at::ScalarType type);
DataType type_of(at::ScalarType type);
/// The function of an expression that converts to the type.
std::string_view cast_to(at::ScalarType type);
/// The type in which sums of that type are kept: f32 for f16 and bf16.
at::ScalarType sum_type(const at::Tensor& tensor);
Number number_of(const at::Scalar& scalar);

Tensor described(const at::TensorBase& tensor);
/// A single number has one axis.
Tensor with_an_axis(const at::Tensor& tensor);
/// With the axes that the iterator has broadcast, sorted and merged.
Tensor described(const at::TensorIteratorBase& iterator, int operand);

/// Undefined tensors are left out. The others must be on one device.
void run(const Problem& problem, std::span<const at::Tensor> operands);
inline void run(const Problem& problem, std::initializer_list<at::Tensor> operands) {
    run(problem, std::span(operands));
}

/// While it lives, it notes what this thread runs.
struct CallLog {
    CallLog();
    CallLog(const CallLog&) = delete;
    CallLog& operator=(const CallLog&) = delete;
    ~CallLog();

    mutable std::vector<std::pair<Problem, std::vector<at::Tensor>>> calls;

private:
    const CallLog* outer_;
};

/// Collects the operands of a Map.
class MapCall {
public:
    explicit MapCall(std::string_view expression = {});

    /// A single number on the CPU becomes a scalar.
    MapCall& input(std::string name, const at::Tensor& tensor);
    MapCall& input(std::string name, const at::Tensor& tensor, Tensor description);
    MapCall& output(std::string name, const at::Tensor& tensor);
    MapCall& output(std::string name, const at::Tensor& tensor, Tensor description);
    MapCall& scalar(std::string name, Number value);
    MapCall& along(Dims axes);
    /// Adds to the expression.
    MapCall& then(std::string_view text);

    void run();

private:
    Map map_;
    c10::SmallVector<at::Tensor, 6> operands_;
};

}  // namespace lockstep::pytorch
