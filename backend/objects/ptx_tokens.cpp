#include "backend/objects/ptx_tokens.hpp"

#include <charconv>

namespace lockstep::backend::objects {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%'; }

}  // namespace

bool PtxTokens::is_name(std::string_view token) { return !token.empty() && is_letter(token.front()); }
bool PtxTokens::is_in_name(char c) { return is_letter(c) || is_digit(c); }

void PtxTokens::skip_to(std::string_view closer, std::size_t from) {
    const std::size_t found = text_.find(closer, from);
    end_ = found == std::string_view::npos ? text_.size() : found + closer.size();
}

void PtxTokens::advance() {
    while (true) {
        end_ = std::min(text_.find_first_not_of(" \t\r\n\f\v", end_), text_.size());
        const auto rest = text_.substr(end_);
        if (rest.starts_with("//") || rest.starts_with('#')) {
            skip_to("\n", end_);
        } else if (rest.starts_with("/*")) {
            skip_to("*/", end_ + 2);
        } else {
            break;
        }
    }
    const std::size_t start = end_;
    if (start < text_.size()) {
        const char first = text_[end_++];
        if (first == '"') {
            skip_to("\"", end_);
        } else if (first == '.' || is_in_name(first)) {
            while (end_ < text_.size() && is_in_name(text_[end_])) ++end_;
        }
    }
    token_ = text_.substr(start, end_ - start);
}

std::string_view PtxTokens::take() {
    if (token_.empty()) error("the text is cut short");
    const auto token = token_;
    advance();
    return token;
}

bool PtxTokens::take_if(std::string_view token) {
    if (token_ != token) return false;
    advance();
    return true;
}

void PtxTokens::unexpected(std::string_view wanted) const {
    if (token_.empty()) error("the text is cut short");
    error("expected ", wanted, ", found '", printable(token_.substr(0, 40)), "'");
}

void PtxTokens::expect(std::string_view token) {
    if (!take_if(token)) unexpected(concat("'", token, "'"));
}

std::string_view PtxTokens::take_name() {
    if (!is_name(token_)) unexpected("a name");
    return take();
}

std::uint32_t PtxTokens::take_number() {
    std::string_view digits = token_;
    if (digits.ends_with('U')) digits.remove_suffix(1);
    int base = digits.starts_with('0') ? 8 : 10;
    if (digits.starts_with("0x") || digits.starts_with("0X")) base = 16;
    if (digits.starts_with("0b") || digits.starts_with("0B")) base = 2;
    if (base == 2 || base == 16) digits.remove_prefix(2);

    std::int32_t value = 0;
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (failure != std::errc() || end != digits.data() + digits.size()) unexpected("a number below 2^31");
    advance();
    return value;
}

void PtxTokens::skip_line() {
    skip_to("\n", end_);
    advance();
}

}  // namespace lockstep::backend::objects
