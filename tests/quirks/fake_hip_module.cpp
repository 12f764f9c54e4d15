// Takes the place of a HIP module: two devices of ARCHITECTURE, the second twice as large, which can only be opened.
#include <cstdio>

#include "hip/api.hpp"

namespace lockstep::hip {
namespace {

Failure describe(int device, DeviceFacts* facts) {
    std::snprintf(facts->name, sizeof facts->name, "%s \033[2J", ARCHITECTURE);
    std::snprintf(facts->architecture, sizeof facts->architecture, "%s", ARCHITECTURE);
    facts->compute_units = 36 << device;
    facts->pci_bus = device;
    return nullptr;
}

}  // namespace

const Api* lockstep_hip_api() {
    static const Api api = [] {
        Api made{};
        made.version = api_version;
        made.count_devices = [](int* count) { return *count = 2, Failure{}; };
        made.describe = describe;
        made.open = [](int /*device*/, Stream** /*stream*/) { return Failure{}; };
        made.wait = [](Stream* /*stream*/) { return Failure{}; };
        made.close = [](Stream* /*stream*/) {};
        return made;
    }();
    return &api;
}

}  // namespace lockstep::hip
