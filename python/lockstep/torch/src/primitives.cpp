// torch.ops.lockstep: what the operators that are written in Python stand on, and what torch.lockstep needs.
#include <lockstep/error.hpp>

#include "devices.hpp"
#include "fallback.hpp"
#include "generator.hpp"
#include "kernel.hpp"
#include "sets.hpp"

namespace lockstep::pytorch {
namespace {

/// The names are those of the inputs, the outputs and the scalars.
void map_expression(const std::string& expression, const std::vector<std::string>& names, at::TensorList inputs,
                    at::TensorList outputs, at::ArrayRef<at::Scalar> scalars, at::IntArrayRef axes) {
    MapCall call(expression);
    std::size_t name = 0;
    for (const at::Tensor& input : inputs) call.input(names.at(name++), input);
    for (const at::Tensor& output : outputs) call.output(names.at(name++), output);
    for (const at::Scalar& scalar : scalars) call.scalar(names.at(name++), number_of(scalar));
    call.along(axes.vec()).run();
}

/// The same for several sets, whose tensors come one set after another. An input of no axes is a single number.
void map_each(const std::string& expression, const std::vector<std::string>& names, at::TensorList inputs,
              at::TensorList outputs, at::ArrayRef<at::Scalar> scalars, std::int64_t sets) {
    const std::size_t input_count = inputs.size() / sets, output_count = outputs.size() / sets;
    std::optional<SetBatch> batch;
    Map batched;
    for (std::int64_t set = 0; set < sets; ++set) {
        const at::TensorList read = inputs.slice(set * input_count, input_count);
        const at::TensorList written = outputs.slice(set * output_count, output_count);
        Map map{.expression = expression};
        std::vector<at::Tensor> operands = read.vec();
        operands.insert(operands.end(), written.begin(), written.end());
        bool is_flat = true;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const bool is_input = i < input_count, is_number = is_input && operands[i].dim() == 0;
            is_flat = is_flat &&
                      (is_number ? operands[i].device() == written[0].device() : lie_alike(operands[i], written[0]));
            (is_input ? map.inputs : map.outputs)
                .push_back({names.at(i), {type_of(operands[i].scalar_type()), Dims(is_number ? 0 : 1, 1)}});
        }
        for (const at::Scalar& scalar : scalars)
            map.scalars.push_back({names.at(operands.size() + map.scalars.size()), number_of(scalar)});
        if (batch && (!is_flat || map != batched)) batch->flush(), batch.reset();
        if (is_flat && !batch) batch.emplace(batched = map);
        is_flat ? batch->add(operands) : map_expression(expression, names, read, written, scalars, {});
    }
    if (batch) batch->flush();
}

void scatter(const at::Tensor& y, std::int64_t axis, const at::Tensor& indices, const at::Tensor& x,
             const std::string& combine) {
    Problem problem = Scatter{.axis = axis, .x = described(x), .indices = described(indices), .y = described(y)};
    set_field(problem, "combine", combine);
    run(problem, {x, indices, y});
}

void scan(const at::Tensor& y, std::int64_t axis, const at::Tensor& x, const std::string& combine) {
    Problem problem = Scan{.axis = axis, .x = described(x), .y = described(y)};
    set_field(problem, "combine", combine);
    run(problem, {x, y});
}

/// What the library does not support is a NotImplementedError in Python.
template <auto Function>
constexpr auto for_python = nullptr;

template <class... Parameters, void (*Function)(Parameters...)>
constexpr auto for_python<Function> = +[](Parameters... arguments) {
    try {
        Function(std::forward<Parameters>(arguments)...);
    } catch (const Error& error) {
        TORCH_CHECK_NOT_IMPLEMENTED(error.kind() != ErrorKind::unsupported, error.what());
        throw;
    }
};

at::Generator generator_of(at::Device device) { return default_generator(device.index()); }
void seed_all(std::int64_t seed) { seed_default_generators(static_cast<std::uint64_t>(seed)); }

std::tuple<std::string, std::string, std::string, std::int64_t, std::int64_t> properties_of(at::Device place) {
    const Device& device = handle_of(place.index()).device();
    return {device.id, device.name, device.driver, static_cast<std::int64_t>(device.memory), device.compute_units};
}

void finish_open_devices() {
    for (c10::DeviceIndex index = 0; index < std::numeric_limits<c10::DeviceIndex>::max(); ++index) {
        if (is_open(index)) handle_of(index).finish();
    }
}

}  // namespace

TORCH_LIBRARY(lockstep, library) {
    library.def(
        "map(str expression, str[] names, Tensor[] inputs, Tensor(a!)[] outputs, Scalar[] scalars, int[] axes) -> ()");
    library.def(
        "map_each(str expression, str[] names, Tensor[] inputs, Tensor(a!)[] outputs, Scalar[] scalars, int sets) -> "
        "()");
    library.def("scatter(Tensor(a!) y, int axis, Tensor indices, Tensor x, str combine) -> ()");
    library.def("scan(Tensor(a!) y, int axis, Tensor x, str combine) -> ()");
    library.def("draw(Tensor tensor, Generator? generator) -> (Tensor, Tensor)");
    library.def("default_generator(Device device) -> Generator?", generator_of);
    library.def("seed_all(int seed) -> ()", seed_all);
    library.def("properties(Device device) -> (str, str, str, int, int)", properties_of);
    library.def("report_fallback(str name, str reason) -> ()", report_fallback);
    library.def("device_count() -> int", [] { return std::int64_t{device_count()}; });
    library.def("finish() -> ()", finish_open_devices);
}

TORCH_LIBRARY_IMPL(lockstep, PrivateUse1, library) {
    library.impl("map", for_python<map_expression>);
    library.impl("map_each", for_python<map_each>);
    library.impl("scatter", for_python<scatter>);
    library.impl("scan", for_python<scan>);
    library.impl("draw", draw_for);
}

}  // namespace lockstep::pytorch
