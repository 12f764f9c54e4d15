#include "readers/lines.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <istream>
#include <utility>

#include "readers/text.hpp"
#include "readers/workload.hpp"

namespace lockstep::readers {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t chunk_size = 1 << 16;

bool is_control(unsigned char c) { return c < ' ' && c != '\t'; }

void refuse_if_compressed(std::string_view start) {
    for (const std::string_view magic : {"\x1f\x8b"sv, "PK\3\4"sv,
                                         "\xfd"
                                         "7zXZ"sv,
                                         "\x28\xb5\x2f\xfd"sv}) {
        if (start.starts_with(magic)) throw invalid("it is compressed, or a workbook; unpack it or save it as CSV");
    }
}

/// `start` is what the first `bytes` of the file came to.
void refuse_if_binary(std::string_view start, std::size_t bytes) {
    const auto odd = std::ranges::count_if(
        start, [](char c) { return is_control(c) && "\n\r\b\033"sv.find(c) == std::string_view::npos; });
    if (static_cast<std::size_t>(odd) > 4 + start.size() / 20 || bytes > 4 + 5 * start.size())
        throw invalid("it is not a text file");
}

/// The ASCII that a character stands for, if any.
std::optional<std::string> plain_form(char32_t c) {
    if (c < ' ' && "\a\b\v\f\x0e\x0f\x1a"sv.find(static_cast<char>(c)) != npos) return "";  // Terminals leave these.
    if (c == 0xa0 || (c >= 0x2000 && c <= 0x200a) || c == 0x202f || c == 0x3000) return " ";
    if (c == 0xfeff || (c >= 0x200b && c <= 0x200f)) return "";
    if ((c >= 0x2010 && c <= 0x2013) || c == 0x2212) return "-";
    if (c == 0x2014) return "--";
    if (c == 0x2018 || c == 0x2019) return "'";
    if (c == 0x201c || c == 0x201d) return "\"";
    if (c >= 0xff01 && c <= 0xff5e) return std::string(1, static_cast<char>(c - 0xff01 + '!'));
    return std::nullopt;
}

/// The length of the terminal's escape sequence that starts the text.
std::size_t escape_length(std::string_view text) {
    if (text.starts_with("\033]")) return std::min(text.find_first_of("\a\\"), text.size() - 1) + 1;
    if (text.starts_with("\033(")) return 3;
    if (!text.starts_with("\033[")) return 1;
    return std::min(text.find_first_not_of("0123456789;?", 2), text.size()) + 1;
}

void make_plain(std::string& line) {
    if (std::ranges::none_of(line, [](unsigned char c) { return is_control(c) || c >= 0x80; })) return;
    std::string plain;
    for (std::string_view rest = line; !rest.empty();) {
        auto end = rest.begin();
        const char32_t code = boost::locale::utf::utf_traits<char>::decode(end, rest.end());
        std::size_t length = end - rest.begin();
        if (code == '\033') {
            length = std::min(escape_length(rest), rest.size());
        } else if (const auto form = plain_form(code)) {
            plain += *form;
        } else {
            plain += rest.substr(0, length);
        }
        rest.remove_prefix(length);
    }
    line = std::move(plain);
}

/// Where ASCII that was appended to UTF-16 starts, or the end. It would decode as Chinese, and its calls would be lost.
std::size_t start_of_appended_text(std::string_view bytes) {
    const auto is_ascii = [](char c, bool /*value*/) { return (c >= ' ' && c <= '~') || c == '\n'; };
    return std::search_n(bytes.begin(), bytes.end(), 24, true, is_ascii) - bytes.begin();
}

}  // namespace

LineReader::LineReader(std::istream& stream) : stream_(stream), text_(read_chunk()), decoder_(text_) {
    refuse_if_compressed(text_);
    decode(std::exchange(text_, {}));
    refuse_if_binary(text_, bytes_read_);
    has_line_feeds_ = text_.find('\n') != std::string::npos;
}

std::string LineReader::read_chunk() {
    std::string chunk(chunk_size, '\0');
    stream_.read(chunk.data(), chunk_size);
    if (stream_.bad()) throw invalid("it cannot be read");
    chunk.resize(stream_.gcount());
    bytes_read_ += chunk.size();
    if (bytes_read_ > largest_file) throw invalid("it is larger than the limit of {} GiB", largest_file >> 30);
    return chunk;
}

void LineReader::decode(std::string_view chunk) {
    const std::size_t end = decoder_.is_utf16() ? start_of_appended_text(chunk) : chunk.size();
    is_cut_ = end < chunk.size();
    is_at_end_ = is_cut_ || chunk.size() < chunk_size;
    text_ = decoder_.decode(chunk.substr(0, is_cut_ ? end + end % 2 : end), is_at_end_);
    std::erase(text_, '\0');  // What is left of ASCII in UTF-16 or UTF-32 with no mark is then its text.
    position_ = 0;
}

bool LineReader::refill() {
    while (position_ == text_.size() && !is_at_end_) decode(read_chunk());
    return position_ < text_.size();
}

bool LineReader::next(Line& line) {
    line.text.clear();
    line.number = number_;
    line.too_long = false;
    line.is_mixed = !refill() && std::exchange(is_cut_, false);
    if (!refill()) return line.is_mixed;
    while (refill()) {
        const auto start = text_.begin() + static_cast<std::ptrdiff_t>(position_);
        const auto end = std::find_if(start, text_.end(), [](char c) { return c == '\n' || c == '\r'; });
        line.too_long |= line.text.size() + (end - start) > longest_line;
        if (!line.too_long) line.text.append(start, end);
        position_ = end - text_.begin();
        if (end == text_.end()) continue;

        while (refill() && text_[position_] == '\r') {
            ++position_;
            if (!has_line_feeds_) break;
        }
        const bool line_feed = refill() && text_[position_] == '\n';
        position_ += line_feed;
        // Among line feeds, a lone carriage return redraws a progress bar, and editors do not count it.
        number_ += line_feed || !has_line_feeds_;
        break;
    }
    make_plain(line.text);
    return true;
}

}  // namespace lockstep::readers
