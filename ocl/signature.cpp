#include "ocl/signature.hpp"

#include <boost/compute/platform.hpp>

#include "ocl/status.hpp"

namespace lockstep::ocl {
namespace {

using backend::Parameter;

Parameter parameter_of(const compute::kernel& kernel, std::size_t index) {
    Parameter parameter{.name = kernel.get_arg_info<std::string>(index, CL_KERNEL_ARG_NAME)};
    // PoCL renames whatever is called like a built-in function, such as `length`.
    if (parameter.name.starts_with("_cl_")) parameter.name.erase(0, 4);
    const auto type_name = kernel.get_arg_info<std::string>(index, CL_KERNEL_ARG_TYPE_NAME);
    const auto space = kernel.get_arg_info<cl_kernel_arg_address_qualifier>(index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    const auto image_access =
        kernel.get_arg_info<cl_kernel_arg_access_qualifier>(index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    const auto qualifiers = kernel.get_arg_info<cl_kernel_arg_type_qualifier>(index, CL_KERNEL_ARG_TYPE_QUALIFIER);

    if (image_access != CL_KERNEL_ARG_ACCESS_NONE || type_name == "sampler_t" || type_name == "queue_t") {
        parameter.kind = Parameter::Kind::opaque;
    } else if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
        parameter.kind = Parameter::Kind::local;
    } else if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE) {
        parameter.kind = Parameter::Kind::buffer;
        parameter.is_const = space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
    }
    if (parameter.kind == Parameter::Kind::scalar || parameter.kind == Parameter::Kind::buffer) {
        parameter.set_type(type_name);
    }
    return parameter;
}

/// For every kernel, whatever it can run, NVIDIA's driver answers 256 and Mesa 22 the size of a sub-group.
bool reports_group_limits(const compute::device& device) {
    const bool is_mesa_22 = device.platform().name() == "rusticl" && device.driver_version().starts_with("22.");
    return !is_mesa_22 && !device.supports_extension("cl_nv_device_attribute_query");
}

}  // namespace

backend::Signature signature_of(const compute::kernel& kernel, const compute::device& device) {
    backend::Signature signature{.name = kernel.name()};
    for (std::size_t i = 0; i < kernel.arity(); ++i) signature.parameters.push_back(parameter_of(kernel, i));

    const auto required =
        kernel.get_work_group_info<std::array<std::size_t, 3>>(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if (required[0] != 0) {
        signature.required_group_size = {static_cast<int>(required[0]), static_cast<int>(required[1]),
                                         static_cast<int>(required[2])};
    }
    // The limit binds a kernel with a required size too.
    signature.max_group_size = static_cast<int>(
        reports_group_limits(device) ? kernel.get_work_group_info<std::size_t>(device, CL_KERNEL_WORK_GROUP_SIZE)
                                     : device.max_work_group_size());
    signature.static_local_memory = kernel.get_work_group_info<cl_ulong>(device, CL_KERNEL_LOCAL_MEM_SIZE);
    return signature;
}

}  // namespace lockstep::ocl
