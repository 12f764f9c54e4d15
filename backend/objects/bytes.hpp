#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "backend/printable.hpp"
#include "backend/text.hpp"

// Checked access to bytes that nobody has vouched for.
namespace lockstep::backend::objects {

static_assert(std::endian::native == std::endian::little, "the formats are read in place");

template <class... Parts>
[[noreturn]] void malformed(const Parts&... parts) {
    fail(ErrorKind::invalid, parts...);
}

inline std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size, const char* what) {
    if (offset > bytes.size() || size > bytes.size() - offset) malformed(what, " is cut short or out of place");
    return bytes.substr(offset, size);
}

template <class T>
T load(std::string_view bytes, std::uint64_t offset, const char* what) {
    T value;
    slice(bytes, offset, sizeof value, what).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
}

inline std::string_view before_nul(std::string_view bytes) { return bytes.substr(0, bytes.find('\0')); }

/// A target's name from a file. Its length is limited, since it is repeated for each kernel.
inline std::string target_name(std::string_view text) {
    if (text.size() > 100) malformed("it names a target of more than 100 characters");
    return printable(text);
}

inline std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

/// Bounds work that a file could make quadratic by pointing at the same bytes again and again.
class Budget {
public:
    Budget(std::uint64_t limit, const char* complaint) : left_(limit), complaint_(complaint) {}

    void spend(std::uint64_t amount) {
        if (amount > left_) malformed(complaint_);
        left_ -= amount;
    }

private:
    std::uint64_t left_;
    const char* complaint_;
};

}  // namespace lockstep::backend::objects
