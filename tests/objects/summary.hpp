#pragma once

#include <string>

#include "backend/objects/image.hpp"
#include "backend/text.hpp"

namespace lockstep::test {

/// All that was read of an entry, on one line: "NAME(PARAMETER, ...) local=BYTES threads<=N [threads=XxYxZ] [!FAULT]".
inline std::string summary_of(const backend::objects::Image& image, std::string_view name) {
    const backend::objects::Entry* entry = image.find(name);
    if (entry == nullptr) return "absent";
    const backend::Signature& signature = entry->signature;
    std::vector<std::string> parameters;
    for (const backend::Parameter& parameter : signature.parameters) {
        constexpr const char* kinds[] = {"scalar", "buffer", "local", "opaque"};
        std::string& text = parameters.emplace_back(kinds[static_cast<int>(parameter.kind)]);
        if (parameter.kind == backend::Parameter::Kind::scalar) text += concat(parameter.size.value());
        if (parameter.is_const) text += *parameter.is_const ? " const" : " mutable";
        if (!parameter.type_name().empty()) text += concat(' ', parameter.type_name(), parameter.any_sign ? "?" : "");
        text += concat(parameter.name.empty() ? "" : " ", parameter.name, " @", parameter.offset.value());
    }
    std::string text = concat(signature.name, '(', join(parameters, ", "), ") local=", signature.static_local_memory,
                              " threads<=", signature.max_group_size);
    if (signature.required_group_size) text += " threads=" + join(*signature.required_group_size, "x");
    for (const std::string& fault : entry->faults) text += " !" + fault;
    return text;
}

}  // namespace lockstep::test
