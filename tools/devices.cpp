#include <fmt/ranges.h>

#include "lockstep/device.hpp"
#include "tools/json.hpp"
#include "tools/options.hpp"

namespace lockstep::tools {
namespace {

Status list_devices(const Arguments& arguments) {
    const bool json = arguments.options.has("json");
    const DeviceList list = find_devices();
    for (const Device& device : list.devices) {
        const std::string kind = device.kind == DeviceKind::gpu   ? "gpu"
                                 : device.kind == DeviceKind::cpu ? "cpu"
                                                                  : "other";
        std::vector<std::string> flushed;
        flushed.reserve(device.flushes_subnormals.size());
        for (const DataType type : device.flushes_subnormals) flushed.emplace_back(name_of(type));
        if (json) {
            print_json({{"device", device.id},
                        {"name", device.name},
                        {"kind", kind},
                        {"compute_units", std::int64_t{device.compute_units}},
                        {"memory", static_cast<std::int64_t>(device.memory)},
                        {"driver", device.driver},
                        {"flushes_subnormals", flushed}});
        } else {
            fmt::print("{:<6} {}  ({}, {} compute units, {:.1f} GiB, {})\n", device.id, device.name, kind,
                       device.compute_units, static_cast<double>(device.memory) / (1 << 30), device.driver);
            if (!flushed.empty())
                fmt::print("       It flushes subnormal numbers to 0 in {}.\n", fmt::join(flushed, ", "));
        }
    }
    std::FILE* remarks = json ? stderr : stdout;
    if (list.devices.empty()) fmt::print(remarks, "There are no devices.\n");
    for (const std::string& note : list.notes) fmt::print(remarks, "{}\n", note);
    return Status::ok;
}

}  // namespace

Command devices_command() {
    return {
        "devices",   "", "Lists the devices, and says why a backend is absent.", Operands::none, options_named("json"),
        list_devices};
}

}  // namespace lockstep::tools
