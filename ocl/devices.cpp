#include "ocl/devices.hpp"

#include <boost/compute/platform.hpp>
#include <mutex>

#include "backend/chips/driver.hpp"
#include "backend/chips/profile.hpp"
#include "backend/os/fork.hpp"
#include "backend/os/processor.hpp"
#include "backend/os/shared_library.hpp"
#include "backend/os/system.hpp"
#include "backend/printable.hpp"
#include "ocl/backend.hpp"
#include "ocl/clblast.hpp"
#include "ocl/diagnosis.hpp"
#include "ocl/status.hpp"

namespace lockstep::ocl {
namespace {

// From cl_nv_device_attribute_query and cl_amd_device_attribute_query.
constexpr cl_device_info nvidia_major = 0x4000, nvidia_minor = 0x4001, nvidia_warp_size = 0x4003, nvidia_bus = 0x4008;
constexpr cl_device_info amd_topology = 0x4037, amd_board_name = 0x4038, amd_wavefront_width = 0x4043;
constexpr cl_device_info pci_bus_info = 0x410f;  // From cl_khr_pci_bus_info.
constexpr cl_int no_platform_found = -1001;      // From cl_khr_icd.

// Some drivers start up on the first query, and show a second thread no device meanwhile.
std::mutex one_at_a_time;

DeviceKind kind_of(const compute::device& device) {
    if ((device.type() & CL_DEVICE_TYPE_GPU) != 0) return DeviceKind::gpu;
    return (device.type() & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu : DeviceKind::other;
}

/// Why Lockstep cannot use the device; empty if it can.
std::string shortcoming_of(const compute::device& device) {
    if (!device.get_info<bool>(CL_DEVICE_AVAILABLE)) return "it is not available";
    if (!device.get_info<bool>(CL_DEVICE_COMPILER_AVAILABLE)) return "it has no compiler";
    if (!device.check_version(1, 2)) return "it is " + device.version() + ", and OpenCL 1.2 is needed";
    if (!device.get_info<bool>(CL_DEVICE_ENDIAN_LITTLE)) return "it is big-endian";
    return {};
}

backend::DeviceInfo describe(const compute::device& device, std::size_t index) {
    backend::DeviceInfo info;
    info.id = concat("ocl:", index);
    info.name = device.name();
    info.driver = concat(device.platform().name(), ' ', device.driver_version());
    info.kind = kind_of(device);
    info.compute_units = static_cast<int>(device.compute_units());
    info.memory = device.global_memory_size();
    info.vector_width = static_cast<int>(device.get_info<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT));
    const auto item_limits = device.get_info<std::vector<std::size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    info.max_group_size = static_cast<int>(std::min(device.max_work_group_size(), item_limits.at(0)));
    info.local_memory = device.local_memory_size();
    info.max_allocation = device.max_memory_alloc_size();
    info.has_f64 = device.supports_extension("cl_khr_fp64");
    info.reports_f32_subnormals =
        (device.get_info<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0;
    info.has_library_gemm = clblast_is_usable();
    info.has_opencl_c = true;
    if (device.supports_extension("cl_nv_device_attribute_query")) {
        info.architecture =
            concat("sm_", device.get_info<cl_uint>(nvidia_major), device.get_info<cl_uint>(nvidia_minor));
        info.wave_size = static_cast<int>(device.get_info<cl_uint>(nvidia_warp_size));
        info.max_allocation = info.memory;  // The driver reports a quarter of it, and allocates all.
    } else if (device.supports_extension("cl_amd_device_attribute_query") && info.kind == DeviceKind::gpu) {
        if (info.name.starts_with("gfx")) {  // ROCm names a device by its target id. This is its name through HIP too.
            info.architecture = info.name;
            info.name = concat(device.get_info<std::string>(amd_board_name).c_str(), " (", info.architecture, ')');
        }
        info.wave_size = static_cast<int>(device.get_info<cl_uint>(amd_wavefront_width));
    }
    info.name = printable(info.name);
    info.driver = printable(info.driver);
    info.architecture = printable(info.architecture);
    if (backend::chips::driver_of(info).takes_host_assembly) info.instruction_sets = os::instruction_sets();
    info.flushes_subnormals = backend::chips::flushed_types(info);
    return info;
}

/// Nothing if the driver does not answer, which is no reason to lose the device.
template <class Answer>
std::optional<Answer> optional_info(const compute::device& device, cl_device_info name) {
    Answer answer{};
    const cl_int status = clGetDeviceInfo(device.id(), name, sizeof answer, &answer, nullptr);
    return status == CL_SUCCESS ? std::optional(answer) : std::nullopt;
}

std::optional<unsigned> pci_bus_of(const compute::device& device) {
    if (device.supports_extension("cl_khr_pci_bus_info")) {
        // The domain, the bus, the device and the function.
        if (const auto address = optional_info<std::array<cl_uint, 4>>(device, pci_bus_info)) return (*address)[1];
    }
    if (device.supports_extension("cl_nv_device_attribute_query")) return optional_info<cl_uint>(device, nvidia_bus);
    if (device.supports_extension("cl_amd_device_attribute_query")) {
        // It ends with the bus, the device and the function.
        if (const auto topology = optional_info<std::array<cl_uchar, 24>>(device, amd_topology)) return (*topology)[21];
    }
    return std::nullopt;
}

// compute::system would hide the loader's status, and would stop at the first broken platform.
std::vector<cl_platform_id> platforms(std::vector<std::string>& notes) {
    cl_uint count = 0;
    cl_int status = clGetPlatformIDs(0, nullptr, &count);
    std::vector<cl_platform_id> found(status == CL_SUCCESS ? count : 0);
    if (!found.empty()) status = clGetPlatformIDs(count, found.data(), nullptr);
    if (status != CL_SUCCESS && status != no_platform_found) {
        notes.push_back("OpenCL: the loader cannot list its drivers: " + text_of(status));
        return {};
    }
    return found;
}

void add_devices(const compute::platform& platform, Survey& found) {
    auto& [infos, notes] = found.discovery;
    if (platform.device_count() == 0) found.empty_platforms.push_back(platform.name());
    for (const compute::device& device : platform.devices()) {
        try {
            if (const std::string shortcoming = shortcoming_of(device); !shortcoming.empty()) {
                notes.push_back(concat("OpenCL: cannot use ", device.name(), ": ", shortcoming));
                continue;
            }
            infos.push_back(
                {describe(device, infos.size()),
                 static_cast<int>(optional_info<cl_uint>(device, CL_DEVICE_MAX_CLOCK_FREQUENCY).value_or(0)),
                 optional_info<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE, pci_bus_of(device)});
            found.devices.push_back(device);
        } catch (const compute::opencl_error& error) {
            notes.push_back(
                concat("OpenCL: a device of '", platform.name(), "' does not answer: ", text_of(error.error_code())));
        }
    }
}

/// Containers are often given NVIDIA's driver without the file that registers it.
void note_unregistered_nvidia_driver(backend::Discovery& discovery) {
    for (const backend::DeviceInfo& info : discovery.devices) {
        const backend::chips::Profile profile = backend::chips::profile_of(info);
        if (profile.maker == backend::chips::Maker::nvidia && profile.compiler != backend::chips::Compiler::mesa)
            return;
    }
    if (!os::may(os::Permission::exist, "/dev/nvidiactl")) return;
    if (!os::SharedLibrary("libnvidia-opencl.so.1").failure().empty()) return;
    discovery.notes.emplace_back(
        "OpenCL: NVIDIA's driver is installed, but gives no device. If it is not registered, run: mkdir -p "
        "/etc/OpenCL/vendors && echo libnvidia-opencl.so.1 > /etc/OpenCL/vendors/nvidia.icd (or put that file in "
        "any folder, and name the folder in OCL_ICD_VENDORS).");
}

}  // namespace

Survey survey() {
    os::require_own_drivers();
    const std::lock_guard lock(one_at_a_time);

    Survey found;
    for (cl_platform_id platform : platforms(found.discovery.notes)) {
        found.has_platforms = true;
        try {
            add_devices(compute::platform(platform), found);
        } catch (const compute::opencl_error& error) {
            found.discovery.notes.push_back("OpenCL: a driver cannot list its devices: " + text_of(error.error_code()));
        }
    }
    return found;
}

backend::DeviceInfo info_of(const compute::device& device) {
    if (const std::string shortcoming = shortcoming_of(device); !shortcoming.empty()) {
        fail(ErrorKind::unsupported, "cannot use ", device.name(), ": ", shortcoming);
    }
    compute::device root = device;
    while (auto* const parent = root.get_info<cl_device_id>(CL_DEVICE_PARENT_DEVICE)) root = compute::device(parent);
    const std::vector<compute::device> listed = survey().devices;
    return describe(device, std::ranges::find(listed, root) - listed.begin());
}

backend::Discovery discover() { return survey().discovery; }

backend::Discovery diagnose() {
    Survey found = survey();
    std::vector<std::string>& notes = found.discovery.notes;
    const std::lock_guard lock(one_at_a_time);
    for (std::string& note : notes_on_registered_drivers(found.has_platforms)) notes.push_back(std::move(note));
    for (const std::string& platform : found.empty_platforms) notes.push_back(note_on_empty_platform(platform));
    note_unregistered_nvidia_driver(found.discovery);
    return found.discovery;
}

}  // namespace lockstep::ocl
