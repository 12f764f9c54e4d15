#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace lockstep::readers {

/// Turns a file's bytes into UTF-8, piece by piece, with iconv. Bytes that stand for no character become U+FFFD.
class Decoder {
public:
    static constexpr std::string_view replacement = "\ufffd";

    /// For the encoding that the file's byte order mark names, or else UTF-8.
    explicit Decoder(std::string_view start);

    [[nodiscard]] bool is_utf16() const { return unit_ == 2; }
    /// A character may be split between two calls.
    std::string decode(std::string_view bytes, bool is_last);

private:
    std::size_t unit_;  // Bytes in a code unit.
    std::shared_ptr<void> converter_;
    std::string pending_;
};

}  // namespace lockstep::readers
