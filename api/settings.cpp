#include "api/settings.hpp"

#include "backend/installation.hpp"

namespace lockstep::api {
namespace {

bool is_on(const char* name, bool by_default) {
    const std::string value = backend::environment_variable(name);
    if (value.empty()) return by_default;
    if (value != "0" && value != "1") fail(ErrorKind::invalid, name, " is '", value, "'; it must be 0 or 1");
    return value == "1";
}

}  // namespace

Settings Settings::from_environment() {
    return {backend::environment_variable("LOCKSTEP_DISABLE"),
            is_on("LOCKSTEP_PROVE", true),
            is_on("LOCKSTEP_GUARD", false),
            store::Store::of_environment(),
            {concat(backend::installation_folder(), backend::helper_name), backend::present_environment()}};
}

}  // namespace lockstep::api
