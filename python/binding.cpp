// lockstep._core: the C++ API as it is, with addresses as integers. The logic is in the Python modules.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstdint>
#include <string_view>

#include <lockstep/hip.hpp>
#include <lockstep/lockstep.hpp>
#include <lockstep/opencl.hpp>

#include "gil.hpp"

namespace {

namespace nb = nanobind;
using namespace lockstep;

using Address = std::uintptr_t;
using WithoutGil = nb::call_guard<python::ReleasedGil>;

template <class Pointer = void*>
Pointer pointer(Address address) {
    return std::bit_cast<Pointer>(address);
}

PyObject* exception_for(const Error& error) {
    switch (error.kind()) {
        case ErrorKind::invalid: return PyExc_ValueError;
        case ErrorKind::unsupported: return PyExc_NotImplementedError;
        case ErrorKind::abi_mismatch: return PyExc_TypeError;
        case ErrorKind::device_error: break;
    }
    return PyExc_RuntimeError;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const OutOfMemory& error) {
        PyErr_SetString(PyExc_MemoryError, error.what());
    } catch (const Error& error) {
        PyErr_SetString(exception_for(error), error.what());
    }
}

/// A Problem, which nanobind would otherwise convert as the variant that it is.
struct AnyProblem {
    Problem value;
};
using Fields = std::vector<std::pair<std::string_view, std::string_view>>;

AnyProblem problem_of(std::string_view operation, const Fields& fields) {
    AnyProblem problem{problem_named(operation)};
    for (const auto& [field, text] : fields) set_field(problem.value, field, text);
    return problem;
}

nb::list described_operands(const AnyProblem& problem) {
    const std::vector<std::string> names = operand_names_of(problem.value);
    nb::list operands;
    for (const Tensor& tensor : operands_of(problem.value))
        operands.append(nb::make_tuple(names[operands.size()], name_of(tensor.type), tensor.shape, tensor.strides));
    return operands;
}

void bind_problems(nb::module_& module) {
    nb::class_<AnyProblem>(module, "Problem").def("operands", &described_operands);
    module.def("problem_of", &problem_of);
    module.def("operations", [] {
        nb::dict fields;
        for (const OperationInfo& operation : operations()) fields[operation.name.c_str()] = operation.fields;
        return fields;
    });
}

std::shared_ptr<Handle> handle_for(const std::string& device) {
    auto handle = [&] {
        const python::ReleasedGil released;
        return std::make_shared<Handle>(device);
    }();
    python::finish_at_exit(handle);
    return handle;
}

void bind_handle(nb::module_& module) {
    nb::class_<Device>(module, "Device")
        .def_ro("id", &Device::id)
        .def_ro("name", &Device::name)
        .def_ro("driver", &Device::driver);
    module.def("find_devices", [] { return find_devices().devices; }, WithoutGil());

    nb::class_<Buffer>(module, "Buffer")
        .def(nb::init<>())
        .def_prop_ro("size", &Buffer::size)
        .def("slice", nb::overload_cast<std::size_t, std::size_t>(&Buffer::slice, nb::const_));
    nb::class_<Handle>(module, "Handle")
        .def_prop_ro("device", &Handle::device)
        .def(
            "allocate", [](Handle& handle, std::size_t bytes) { return handle.allocate(bytes); }, WithoutGil())
        .def(
            "write", [](Handle& handle, const Buffer& to, Address from) { handle.write(to, pointer(from), to.size()); },
            WithoutGil())
        .def(
            "read", [](Handle& handle, const Buffer& from, Address to) { handle.read(from, pointer(to), from.size()); },
            WithoutGil())
        .def(
            "run",
            [](Handle& handle, const AnyProblem& problem, const std::vector<Buffer>& operands) {
                handle.run(problem.value, operands);
            },
            WithoutGil())
        .def("finish", &Handle::finish, WithoutGil())
        .def(
            "memory_use",
            [](const Handle& handle) {
                const MemoryUse use = handle.memory_use();
                return std::vector{use.in_use, use.cached, use.peak};
            },
            WithoutGil())
        .def("release_cached_memory", &Handle::release_cached_memory, WithoutGil());
    module.def("handle_for", &handle_for);
}

void bind_graph(nb::module_& module) {
    nb::class_<Graph>(module, "Graph")
        .def(nb::init<Handle&>())
        .def("intermediate", &Graph::intermediate, WithoutGil())
        .def(
            "add",
            [](Graph& graph, const AnyProblem& problem, const std::vector<Buffer>& operands) {
                graph.add(problem.value, operands);
            },
            WithoutGil())
        .def("prepare", &Graph::prepare, WithoutGil())
        .def("replay", &Graph::replay, WithoutGil());
}

Handle handle_on_queue(Address queue) { return opencl::handle_on(pointer<cl_command_queue>(queue)); }
Handle handle_on_stream(Address stream, int device) { return hip::handle_on(pointer(stream), device); }
Address stream_of(const Handle& handle) { return std::bit_cast<Address>(hip::stream_of(handle)); }

int hip_number_of(hip::Platform platform, int ordinal) { return hip::number_of({platform, ordinal}); }
std::pair<hip::Platform, int> hip_device_of(const Handle& handle) {
    const auto [platform, ordinal] = hip::native_device_of(handle);
    return {platform, ordinal};
}

Buffer wrap_opencl(Handle& handle, Address memory) { return opencl::wrap(handle, pointer<cl_mem>(memory)); }
Buffer wrap_hip(Handle& handle, Address first, std::size_t bytes) { return hip::wrap(handle, pointer(first), bytes); }
Buffer wrap_host(Handle& handle, Address first, std::size_t bytes, bool writable) {
    return writable ? opencl::wrap_host(handle, pointer(first), bytes)
                    : opencl::wrap_host(handle, pointer<const void*>(first), bytes);
}

/// What a DLPack capsule held. The memory lives as long as this does.
struct Borrowed {
    nb::ndarray<nb::ro> array;
};

nb::ndarray<> hip_capsule(const Buffer& buffer, nb::handle owner, const std::vector<std::size_t>& shape,
                          const Dims& strides, std::uint8_t code, std::uint8_t bits, int device_type, int device) {
    const nb::dlpack::dtype type{code, bits, 1};
    return {hip::address_of(buffer), shape.size(), shape.data(), owner, strides.data(), type, device_type, device};
}

void bind_interop(nb::module_& module) {
    nb::enum_<hip::Platform>(module, "Platform")
        .value("amd", hip::Platform::amd)
        .value("nvidia", hip::Platform::nvidia);
    module.def("hip_number_of", &hip_number_of, WithoutGil());
    module.def("native_device_of", &hip_device_of, WithoutGil());
    module.def("handle_on_queue", &handle_on_queue, WithoutGil());
    module.def("handle_on_stream", &handle_on_stream, WithoutGil());
    module.def("stream_of", &stream_of, WithoutGil());
    module.def("shares_host_memory", &opencl::shares_host_memory, WithoutGil());
    module.def("wrap_opencl", &wrap_opencl, WithoutGil());
    module.def("wrap_hip", &wrap_hip, WithoutGil());
    module.def("wrap_host", &wrap_host, WithoutGil());

    module.def("hip_address_of", [](const Buffer& buffer) { return std::bit_cast<Address>(hip::address_of(buffer)); });
    module.def("hip_capsule", &hip_capsule);
    nb::class_<Borrowed>(module, "Borrowed")
        .def(nb::init<nb::ndarray<nb::ro>>())
        .def("describe", [](const Borrowed& borrowed) {
            const auto& array = borrowed.array;
            return nb::make_tuple(std::bit_cast<Address>(array.data()), array.dtype().code,
                                  array.dtype().bits * array.dtype().lanes,
                                  Dims(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                                  Dims(array.stride_ptr(), array.stride_ptr() + array.ndim()));
        });
}

}  // namespace

NB_MODULE(_core, module) {
    nb::set_leak_warnings(false);  // Handles are kept until the process ends.
    nb::register_exception_translator(translate);
    python::wait_for_calls_at_exit();
    module.def("version", &version);
    module.def("cache_folder", &cache_folder);
    bind_problems(module);
    bind_handle(module);
    bind_graph(module);
    bind_interop(module);
}
