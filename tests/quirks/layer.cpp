#include <CL/cl_layer.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "backend/text.hpp"
#include "quirks.hpp"

namespace lockstep::quirks {
namespace {

constexpr std::array known{"gpu", "device_group", "device_local", "kernel_group", "double_local",
                           "pin", "lazy",         "fail",         "nvidia",       "other_threads"};

}  // namespace

std::optional<std::string> setting(std::string_view name) {
    const char* list = std::getenv("LOCKSTEP_QUIRKS");
    std::optional<std::string> found;
    for (const std::string_view item : split(list != nullptr ? list : "", ",")) {
        const std::string_view key = item.substr(0, item.find('='));
        if (std::ranges::find(known, key) == known.end()) {  // Or a misspelt test would pass on a sound driver.
            std::fprintf(stderr, "LOCKSTEP_QUIRKS: there is no quirk '%s'\n", std::string(key).c_str());
            std::abort();
        }
        if (key == name) found = item.substr(std::min(key.size() + 1, item.size()));
    }
    return found;
}

std::size_t limit(std::string_view name) {
    const std::optional<std::string> text = setting(name);
    return text ? std::stoul(*text) : SIZE_MAX;
}

}  // namespace lockstep::quirks

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name): the loader's names.
[[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, std::size_t size, void* value,
                                                     std::size_t* size_out) {
    constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version)) return CL_INVALID_VALUE;
    if (value != nullptr) std::memcpy(value, &version, sizeof version);
    if (size_out != nullptr) *size_out = sizeof version;
    return CL_SUCCESS;
}

[[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_out,
                                                  const cl_icd_dispatch** layer_out) {
    using namespace lockstep::quirks;
    static cl_icd_dispatch layer{};  // The loader fills the null entries from the target.
    driver = target;
    override_descriptions(layer);
    override_arguments(layer);
    override_commands(layer);
    *entries_out = std::min<cl_uint>(entries, sizeof layer / sizeof(void*));
    *layer_out = &layer;
    return CL_SUCCESS;
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
