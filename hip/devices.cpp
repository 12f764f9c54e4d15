#include "hip/devices.hpp"

#include <dlfcn.h>

#include "backend/installation.hpp"
#include "backend/text.hpp"
#include "hip/backend.hpp"

namespace lockstep::hip {
namespace {

struct Platform {
    const char *name, *module, *build_needs;
};

constexpr Platform platforms[] = {{"AMD", "liblockstep-hip-amd.so", "HIP's headers and libamdhip64"},
                                  {"NVIDIA", "liblockstep-hip-nvidia.so", "HIP's headers and the CUDA toolkit"}};

const Api& load_module(const Platform& platform) {
    const std::string path = backend::installed_file(platform.module);
    if (path.empty()) {
        fail(ErrorKind::unsupported, platform.module, " is not beside the library. Building it needs ",
             platform.build_needs, '.');
    }
    void* module = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* entry = module != nullptr ? dlsym(module, "lockstep_hip_api") : nullptr;
    if (entry == nullptr) fail(ErrorKind::unsupported, "its runtime does not load: ", dlerror());
    const Api& api = *reinterpret_cast<decltype(&lockstep_hip_api)>(entry)();
    if (api.version != api_version) fail(ErrorKind::unsupported, path, " belongs to another version of Lockstep");
    return api;
}

backend::DeviceInfo info_of(const DeviceFacts& facts, std::size_t index) {
    backend::DeviceInfo info;
    info.id = concat("hip:", index);
    info.name = facts.name;
    info.driver = facts.driver;
    info.kind = DeviceKind::gpu;
    info.compute_units = facts.compute_units;
    info.memory = facts.memory;
    info.architecture = facts.architecture;
    if (info.architecture.starts_with("gfx")) info.name += concat(" (", info.architecture, ')');  // As through OpenCL.
    info.wave_size = facts.wave_size;
    info.max_group_size = facts.max_group_size;
    info.local_memory = facts.local_memory;
    info.max_allocation = facts.max_allocation;
    info.has_f64 = true;
    return info;
}

void add_devices(const Platform& platform, Survey& found) {
    auto& [infos, notes] = found.discovery;
    const auto note = [&](const auto&... parts) { notes.push_back(concat("HIP on ", platform.name, ": ", parts...)); };
    const Api* api = nullptr;
    try {
        api = &load_module(platform);
    } catch (const Error& error) {
        return note(error.what());
    }
    int count = 0;
    if (const Failure failure = api->count_devices(&count)) return note("its runtime does not start: ", failure);
    if (count == 0) note("its runtime finds no device");
    for (int device = 0; device < count; ++device) {
        DeviceFacts facts{};
        if (const Failure failure = api->describe(device, &facts)) {
            note("device ", device, " does not answer: ", failure);
            continue;
        }
        infos.push_back(info_of(facts, infos.size()));
        found.places.push_back({api, device});
    }
}

}  // namespace

const Survey& survey() {
    static const Survey once = [] {
        Survey found;
        for (const Platform& platform : platforms) add_devices(platform, found);
        return found;
    }();
    return once;
}

backend::Discovery discover() { return survey().discovery; }

}  // namespace lockstep::hip
