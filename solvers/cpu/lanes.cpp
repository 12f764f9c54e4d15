#include "solvers/cpu/lanes.hpp"

#include "ops/product/product.hpp"
#include "solvers/common/fusion.hpp"
#include "solvers/cpu/blocks.hpp"

namespace lockstep::solvers::cpu {

int lanes_for(const DeviceInfo& device) { return ordinary_microkernel(DataType::f32, device).lanes; }

std::int64_t room_in_pixels(const DeviceInfo& device) {
    constexpr std::int64_t lost_in_aligning = 1024;
    return (static_cast<std::int64_t>(device.local_memory) - lost_in_aligning) / (std::int64_t{4} * lanes_for(device));
}

LaunchBuilder lanes_launch(std::string_view file, std::string entry, DataType input, DataType output,
                           const DeviceInfo& device) {
    LaunchBuilder launch(file, std::move(entry), DataType::f32);
    launch.define("INPUT", name_of(input)).define("OUTPUT", name_of(output)).define("LANES", lanes_for(device));
    return launch;
}

void add_planes(LaunchBuilder& launch, const std::string& name, const Planes& planes, Access access) {
    launch.buffer(name, planes.region.storage, access)
        .scalar(name + "_item", planes.item_stride)
        .scalar(name + "_channel", planes.vector_stride)
        .scalar(name + "_row", planes.strides[0])
        .scalar(name + "_column", planes.strides[1])
        .scalar(name + "_height", static_cast<std::uint32_t>(planes.sizes[0]))
        .scalar(name + "_width", static_cast<std::uint32_t>(planes.sizes[1]));
}

void add_ending(LaunchBuilder& launch, const Convolution& conv) {
    if (conv.bias)
        launch.define("BIASED", 1)
            .buffer("bias", storage_of(*bias_operand(conv), tensors_of(conv).back()), Access::read);
    if (conv.bias || conv.activation != Activation{}) add_activation(launch, conv.activation);
}

Planes with_items_as_channels(Planes planes) {
    std::swap(planes.items, planes.channels);
    std::swap(planes.item_stride, planes.vector_stride);
    return planes;
}

}  // namespace lockstep::solvers::cpu
