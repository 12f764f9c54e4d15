#include "readers/decoder.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "readers/text.hpp"

namespace lockstep::readers {
namespace {

std::size_t unit_named_by_mark(std::string_view start) {
    using namespace std::string_view_literals;
    if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) return 4;
    return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ? 2 : 1;
}

}  // namespace

// iconv is in the C library. ICU and Boost.Locale change their libraries' names with each release of a distribution,
// so a program that linked them could not be taken to another machine.
Decoder::Decoder(std::string_view start) : unit_(unit_named_by_mark(start)) {
    const std::string encoding = fmt::format("UTF-{}", 8 * unit_);
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) throw invalid("this system's iconv lacks {}", encoding);
    converter_.reset(converter, iconv_close);
}

std::string Decoder::decode(std::string_view bytes, bool is_last) {
    pending_ += bytes;
    std::string text(replacement.size() * pending_.size(), '\0');
    char *read = pending_.data(), *written = text.data();
    std::size_t left = pending_.size(), room = text.size();
    while (iconv(converter_.get(), &read, &left, &written, &room) == SIZE_MAX && (errno == EILSEQ || is_last)) {
        const std::size_t bad = std::min(unit_, left);
        read += bad;
        left -= bad;
        written += replacement.copy(written, room);
        room -= replacement.size();
    }
    pending_.erase(0, pending_.size() - left);
    text.resize(text.size() - room);
    return text;
}

}  // namespace lockstep::readers
