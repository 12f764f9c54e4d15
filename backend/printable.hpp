#pragma once

#include <string>
#include <string_view>

namespace lockstep {

/// Text from a file, a driver or a user, with each character that a terminal would obey, other than those `kept`,
/// written as `\x1b` or `\u009b`.
inline std::string printable(std::string_view text, std::string_view kept = {}) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string shown;
    int awaited = 0;  // Bytes that the current character of UTF-8 still needs.
    for (const char c : text) {
        const auto byte = static_cast<unsigned char>(c);
        const bool continues = awaited > 0 && byte >= 0x80 && byte < 0xc0;
        awaited = continues ? awaited - 1 : byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : byte >= 0xc2 ? 1 : 0;
        const bool is_control = byte < ' ' || (byte >= 0x7f && byte < 0xa0);
        if (!is_control || kept.find(c) != std::string_view::npos || (continues && shown.back() != '\xc2')) {
            shown += c;
            continue;
        }
        if (continues) shown.pop_back();
        shown.append(continues ? "\\u00" : "\\x").append({digits[byte / 16], digits[byte % 16]});
    }
    return shown;
}

/// The same for a message of several lines.
inline std::string printable_lines(std::string_view text) { return printable(text, "\t\n"); }

}  // namespace lockstep
