#include "tools/json.hpp"

#include <cstdio>
#include <nlohmann/json.hpp>

namespace lockstep::tools {
namespace {

using Json = nlohmann::ordered_json;

Json json_of(const JsonObject& object) {
    const auto convert = []<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, std::vector<JsonObject>>) {
            Json array = Json::array();
            for (const JsonObject& item : value) array.push_back(json_of(item));
            return array;
        } else {
            return Json(value);
        }
    };
    Json json = Json::object();
    for (const JsonField& field : object) json[field.name] = std::visit(convert, field.value);
    return json;
}

}  // namespace

std::string json_line(const JsonObject& object) {
    return json_of(object).dump(-1, ' ', true, Json::error_handler_t::replace);
}

void print_json(const JsonObject& object) {
    std::puts(json_line(object).c_str());
    std::fflush(stdout);
}

std::optional<std::map<std::string, std::string>> flat_json_in(std::string_view line) {
    const auto is_flat = [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth <= 1; };
    const Json json = Json::parse(line, is_flat, false);
    if (!json.is_object()) return std::nullopt;
    std::map<std::string, std::string> fields;
    for (const auto& [name, value] : json.items()) {
        if (value.is_string()) fields[name] = value.get<std::string>();
        if (value.is_number()) fields[name] = value.dump();
    }
    return fields;
}

}  // namespace lockstep::tools
