#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "backend/objects/bytes.hpp"

namespace lockstep::backend::objects {

/// Splits PTX into words, strings and single marks, without its comments. A dot starts a word, so `ld.param.u64` is
/// three of them, and `.ptr.global` is the same as `.ptr .global`.
class PtxTokens {
public:
    explicit PtxTokens(std::string_view text) : text_(text) { advance(); }

    /// Empty at the end.
    [[nodiscard]] std::string_view peek() const { return token_; }
    /// Throws at the end.
    std::string_view take();
    bool take_if(std::string_view token);
    void expect(std::string_view token);
    std::string_view take_name();
    /// An integer that is less than 2^31.
    std::uint32_t take_number();
    /// Drops the next token and the rest of its line.
    void skip_line();

    template <class... Parts>
    [[noreturn]] void error(const Parts&... parts) const {
        malformed("line ", 1 + std::count(text_.begin(), text_.begin() + end_, '\n'), " of the PTX: ", parts...);
    }
    [[noreturn]] void unexpected(std::string_view wanted) const;

    /// Whether a token is an identifier, and not a number, a directive or a mark.
    static bool is_name(std::string_view token);
    static bool is_in_name(char c);

private:
    void advance();
    void skip_to(std::string_view closer, std::size_t from);

    std::string_view text_, token_;
    std::size_t end_ = 0;
};

}  // namespace lockstep::backend::objects
