#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// All that the commands need of JSON, so that only one file compiles the library.
namespace lockstep::tools {

struct JsonField;
using JsonObject = std::vector<JsonField>;

struct JsonField {
    std::string name;
    std::variant<std::string, bool, std::int64_t, double, std::vector<std::string>, std::vector<std::int64_t>,
                 std::vector<JsonObject>>
        value;
};

/// In ASCII, so that it holds no control code, and with no line end. Bytes that are not UTF-8 are replaced, and a
/// number that is not finite becomes null.
std::string json_line(const JsonObject& object);

/// Writes the line to standard output at once.
void print_json(const JsonObject& object);

/// The strings and numbers of an object, as text. Nothing if the line is not an object.
std::optional<std::map<std::string, std::string>> flat_json_in(std::string_view line);

}  // namespace lockstep::tools
