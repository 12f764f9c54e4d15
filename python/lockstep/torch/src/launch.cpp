#include "launch.hpp"

#include <ATen/OpMathType.h>
#include <ATen/record_function.h>

#include "capture.hpp"
#include "devices.hpp"
#include "memory.hpp"

namespace lockstep::pytorch {
namespace {

thread_local const CallLog* open_log = nullptr;

std::optional<DataType> library_type(at::ScalarType type) {
    switch (type) {
        case at::kFloat: return DataType::f32;
        case at::kDouble: return DataType::f64;
        case at::kHalf: return DataType::f16;
        case at::kBFloat16: return DataType::bf16;
        case at::kBool: return DataType::boolean;
        case at::kByte: return DataType::u8;
        case at::kChar: return DataType::i8;
        case at::kShort: return DataType::i16;
        case at::kInt: return DataType::i32;
        case at::kLong: return DataType::i64;
        default: return std::nullopt;
    }
}

void require_rank(std::int64_t axes) {
    if (axes > most_axes) refuse(c10::str("a tensor has ", axes, " axes, and the limit is ", most_axes));
}

/// What PyTorch's profiler shows under the operator.
const char* profiled_name(const Problem& problem) {
    static const auto* const names = [] {
        auto* all = new std::vector<std::string>;
        for (const OperationInfo& operation : operations()) all->push_back("lockstep::" + operation.name);
        return all;
    }();
    return (*names)[problem.index()].c_str();
}

}  // namespace

void refuse(const std::string& reason) { throw Error(ErrorKind::unsupported, reason); }

void refuse_type(at::ScalarType type) { refuse(c10::str("it does not take the type ", type)); }

void require_floating(const at::Tensor& tensor) {
    if (!tensor.is_floating_point()) refuse_type(tensor.scalar_type());
}

void require_castable(at::ScalarType result, const at::Tensor& out) {
    TORCH_CHECK(c10::canCast(result, out.scalar_type()), "result type ", result,
                " can't be cast to the desired output type ", out.scalar_type());
}

bool is_native(at::ScalarType type) { return library_type(type).has_value(); }

DataType type_of(at::ScalarType type) {
    if (const std::optional<DataType> found = library_type(type)) return *found;
    refuse_type(type);
}

std::string_view cast_to(at::ScalarType type) { return type == at::kBool ? "bool" : name_of(type_of(type)); }

at::ScalarType sum_type(const at::Tensor& tensor) { return at::toOpMathType(tensor.scalar_type()); }

Number number_of(const at::Scalar& scalar) {
    if (scalar.isComplex()) refuse("it takes no complex numbers");
    return scalar.isFloatingPoint() ? Number(scalar.toDouble()) : Number(scalar.toLong());
}

Tensor described(const at::TensorBase& tensor) {
    require_rank(tensor.dim());
    return {type_of(tensor.scalar_type()), tensor.sizes().vec(), tensor.strides().vec()};
}

Tensor with_an_axis(const at::Tensor& tensor) { return described(tensor.dim() == 0 ? tensor.view(1) : tensor); }

Tensor described(const at::TensorIteratorBase& iterator, int operand) {
    require_rank(iterator.ndim());
    const at::IntArrayRef shape = iterator.shape(), strides = iterator.strides(operand);
    Tensor tensor{type_of(iterator.dtype(operand)), {shape.rbegin(), shape.rend()}, {strides.rbegin(), strides.rend()}};
    for (std::int64_t& stride : tensor.strides) stride /= iterator.element_size(operand);
    return tensor;
}

void run(const Problem& problem, std::span<const at::Tensor> operands) {
    std::optional<c10::Device> device;
    std::vector<Buffer> buffers;
    buffers.reserve(operands.size());
    for (const at::Tensor& operand : operands) {
        if (!operand.defined()) continue;
        device = device.value_or(operand.device());
        TORCH_CHECK(operand.device() == *device,
                    "Expected all tensors to be on the same device, but found at least two devices, ", *device, " and ",
                    operand.device(), "!");
        if (operand.device().type() == device_type) buffers.push_back(buffer_of(operand));
    }
    TORCH_CHECK(device && device->type() == device_type, "Expected tensors on a Lockstep device");
    if (open_log != nullptr) open_log->calls.emplace_back(problem, std::vector(operands.begin(), operands.end()));
    if (Capture* capture = Capture::on(device->index())) return capture->add(problem, buffers);
    RECORD_FUNCTION(profiled_name(problem), c10::ArrayRef<const c10::IValue>());
    try {
        handle_of(device->index()).run(problem, buffers);
    } catch (const OutOfMemory& error) {
        report(error);
    }
}

CallLog::CallLog() : outer_(std::exchange(open_log, this)) {}
CallLog::~CallLog() { open_log = outer_; }

MapCall::MapCall(std::string_view expression) : map_{.expression = std::string(expression)} { map_.inputs.reserve(3); }

MapCall& MapCall::input(std::string name, const at::Tensor& tensor) {
    if (tensor.is_cpu() && tensor.dim() == 0) return scalar(std::move(name), number_of(tensor.item()));
    return input(std::move(name), tensor, described(tensor));
}

MapCall& MapCall::input(std::string name, const at::Tensor& tensor, Tensor description) {
    operands_.insert(operands_.begin() + std::ssize(map_.inputs), tensor);
    map_.inputs.push_back({std::move(name), std::move(description)});
    return *this;
}

MapCall& MapCall::output(std::string name, const at::Tensor& tensor) {
    return output(std::move(name), tensor, described(tensor));
}

MapCall& MapCall::output(std::string name, const at::Tensor& tensor, Tensor description) {
    operands_.push_back(tensor);
    map_.outputs.push_back({std::move(name), std::move(description)});
    return *this;
}

MapCall& MapCall::scalar(std::string name, Number value) {
    map_.scalars.push_back({std::move(name), value});
    return *this;
}

MapCall& MapCall::along(Dims axes) {
    map_.axes = std::move(axes);
    return *this;
}

MapCall& MapCall::then(std::string_view text) {
    map_.expression += text;
    return *this;
}

void MapCall::run() { pytorch::run(std::move(map_), std::span(operands_.data(), operands_.size())); }

}  // namespace lockstep::pytorch
