#include "ocl/diagnosis.hpp"

#include <CL/cl.h>

#include <fstream>

#include "backend/log.hpp"
#include "backend/os/gpu_access.hpp"
#include "backend/os/shared_library.hpp"
#include "backend/os/temporary_folder.hpp"

namespace lockstep::ocl {
namespace {

namespace fs = std::filesystem;
using os::environment_variable;

struct Registration {
    std::string source;   // An .icd file, or a variable of the environment.
    std::string library;  // Empty if the file cannot be read.
};

Registration registration_in(const fs::path& file) {
    Registration found{file, {}};
    std::ifstream stream(file);
    std::getline(stream, found.library);
    return found;
}

/// By the rules of ocl-icd, the loader of most distributions.
std::vector<Registration> registrations() {
    const std::string usual = environment_variable("OPENCL_VENDOR_PATH"),
                      chosen = environment_variable("OCL_ICD_VENDORS");
    const fs::path vendors = usual.empty() ? "/etc/OpenCL/vendors" : usual;
    std::error_code absent;
    if (!chosen.empty() && !fs::is_directory(chosen, absent)) {
        if (!chosen.ends_with(".icd")) return {{"OCL_ICD_VENDORS", chosen}};
        return {registration_in(fs::exists(vendors / chosen, absent) ? vendors / chosen : fs::path(chosen))};
    }
    std::vector<Registration> found;
    for (const fs::path& file : os::entries_of(chosen.empty() ? vendors : fs::path(chosen))) {
        if (file.extension() == ".icd") found.push_back(registration_in(file));
    }
    return found;
}

bool is_loaded(const Registration& driver) {
    return !driver.library.empty() && os::SharedLibrary::is_in_process(driver.library);
}

std::string pocl_obstacle() {
    std::string folder = environment_variable("POCL_CACHE_DIR");
    for (const auto& [variable, rest] :
         {std::pair{"XDG_CACHE_HOME", "/pocl/kcache"}, {"HOME", "/.cache/pocl/kcache"}}) {
        if (const std::string start = environment_variable(variable); folder.empty() && !start.empty())
            folder = start + rest;
    }
    std::error_code unreadable;
    fs::path nearest = fs::absolute(folder.empty() ? "/tmp" : folder, unreadable);
    while (nearest.has_relative_path() && !fs::exists(nearest, unreadable)) nearest = nearest.parent_path();
    try {
        const os::TemporaryFolder trial(nearest);  // Permissions do not show a full disk.
    } catch (const Error&) {
        return concat("It cannot make its cache in ", nearest.string(),
                      ". Set POCL_CACHE_DIR to a folder that you may write.");
    }
    const std::string devices = environment_variable("POCL_DEVICES");
    if (!devices.empty()) return concat("POCL_DEVICES is '", devices, "': unset it.");
    return "POCL_DEBUG=all shows why.";
}

std::string_view mesa_driver_for(std::string_view kernel_driver) {
    constexpr std::pair<std::string_view, std::string_view> drivers[] = {
        {"amdgpu", "radeonsi"},   {"i915", "iris"},        {"xe", "iris"},       {"nouveau", "nouveau"},
        {"panfrost", "panfrost"}, {"panthor", "panfrost"}, {"msm", "freedreno"}, {"asahi", "asahi"}};
    for (const auto& [kernel, mesa] : drivers) {
        if (kernel == kernel_driver) return mesa;
    }
    return {};
}

std::string rusticl_obstacle(const fs::path& root) {
    const std::string enabled = environment_variable("RUSTICL_ENABLE");
    std::vector<std::string_view> wanted;
    for (const os::RenderNode& node : os::render_nodes(root)) {
        const std::string_view driver = mesa_driver_for(node.kernel_driver);
        if (driver.empty()) continue;
        if (std::string obstacle = os::obstacle_to_file(node.file, root); !obstacle.empty()) return obstacle;
        if (enabled.find(driver) == std::string::npos) wanted.push_back(driver);
    }
    if (!wanted.empty()) return concat("It hides your GPU until you set RUSTICL_ENABLE=", join(wanted, ","), '.');
    if (enabled.empty()) {
        return "It offers only the Mesa drivers that RUSTICL_ENABLE names: radeonsi for AMD, iris for Intel, nouveau "
               "for "
               "NVIDIA, or llvmpipe for the CPU.";
    }
    return concat("RUSTICL_ENABLE is '", enabled, "'. This Mesa must have that driver, and libclc must be installed.");
}

std::string intel_obstacle(const fs::path& root) {
    for (const os::RenderNode& node : os::render_nodes(root)) {
        if (mesa_driver_for(node.kernel_driver) == "iris") return os::obstacle_to_file(node.file, root);
    }
    return {};
}

/// `driver` is the name of a platform, or of the library that would have one. Empty if nothing is known.
std::string obstacle_to(std::string_view driver, const fs::path& root) {
    const auto is = [&](std::string_view platform, std::string_view library) {
        return driver.starts_with(platform) || driver.starts_with(library);
    };
    if (is("Portable Computing Language", "libpocl")) return pocl_obstacle();
    if (is("rusticl", "libRusticlOpenCL")) return rusticl_obstacle(root);
    if (is("Clover", "libMesaOpenCL")) return "It is Mesa's old driver, which rusticl replaces.";
    if (is("AMD Accelerated", "libamdocl")) return os::obstacle_to_rocm(root);
    if (is("Intel(R) OpenCL", "libigdrcl")) return intel_obstacle(root);
    if (is("NVIDIA", "libnvidia-opencl")) {
        return os::may(os::Permission::read_and_write, root / "dev/nvidiactl")
                   ? "If nvidia-smi works, run nvidia-modprobe -u -c 0; if not, restart after the driver's update."
                   : "/dev/nvidiactl cannot be opened: load the kernel module nvidia, or give a container --gpus all.";
    }
    return {};
}

std::string with_obstacle(std::string note, std::string_view driver, const fs::path& root) {
    const std::string obstacle = obstacle_to(driver, root);
    return obstacle.empty() ? std::move(note) : concat(note, ". ", obstacle);
}

/// Empty if it has a platform.
std::string fault_of(const Registration& driver, const fs::path& root) {
    if (driver.library.empty()) return "cannot be read, or names no library. Install the driver again.";
    const os::SharedLibrary library(driver.library);
    if (const std::string& cause = library.failure(); !cause.empty()) {
        return concat("does not load: ", cause, ". ",
                      cause.find(" version `") != std::string::npos
                          ? "That library is too old for it: put a later one first in LD_LIBRARY_PATH."
                          : "Install that library, or add its folder to LD_LIBRARY_PATH.");
    }
    auto* const address_of = library.symbol<void*(const char*)>("clGetExtensionFunctionAddress");
    void* const lister = address_of != nullptr ? address_of("clIcdGetPlatformIDsKHR") : nullptr;
    if (lister == nullptr) return concat("is no OpenCL driver: ", driver.library, " lacks clIcdGetPlatformIDsKHR.");
    cl_uint count = 0;
    if (reinterpret_cast<decltype(&clGetPlatformIDs)>(lister)(0, nullptr, &count) == CL_SUCCESS && count > 0) return {};
    return with_obstacle("loads, but finds no device", fs::path(driver.library).filename().string(), root);
}

}  // namespace

std::vector<std::string> notes_on_registered_drivers(bool loader_has_platforms, const fs::path& root) {
    const std::vector<Registration> drivers = registrations();
    // Then the loader is another, such as Oclgrind's, and two compilers in one process can crash it.
    if (loader_has_platforms && std::ranges::none_of(drivers, is_loaded)) return {};
    if (drivers.empty()) {
        return {
            "OpenCL: no driver is registered in /etc/OpenCL/vendors (or OCL_ICD_VENDORS). Install your GPU's "
            "driver, or pocl-opencl-icd for the CPU."};
    }
    std::vector<std::string> notes;
    for (const Registration& driver : drivers) {
        if (const std::string fault = fault_of(driver, root); !fault.empty())
            notes.push_back(concat("OpenCL: the driver in ", driver.source, ' ', fault));
    }
    if (notes.empty() && !loader_has_platforms) {
        notes.push_back(concat("OpenCL: the loader does not use ", drivers[0].source,
                               ". Set OCL_ICD_VENDORS to the folder of the .icd files, with a / at its end."));
    }
    return notes;
}

std::string note_on_empty_platform(std::string_view platform, const fs::path& root) {
    return with_obstacle(concat("OpenCL: the driver '", platform, "' has no device"), platform, root);
}

}  // namespace lockstep::ocl
