#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "readers/decoder.hpp"

namespace lockstep::readers {

struct Line {
    std::string text;
    std::int64_t number = 0;
    bool too_long = false;  ///< The text is then cut short.
    /// Whether a file of UTF-16 goes on here in single bytes. It is then the last line, and empty.
    bool is_mixed = false;
};

/// The lines of a text file, whatever its encoding and line ends. Colour codes are dropped, and the typographic
/// spaces, quotes and dashes that editors and web pages put in become plain ones.
class LineReader {
public:
    /// Throws ErrorKind::invalid if the stream does not hold text.
    explicit LineReader(std::istream& stream);

    /// False at the end. Throws ErrorKind::invalid if the stream cannot be read or is past the limit.
    bool next(Line& line);

private:
    std::string read_chunk();
    void decode(std::string_view chunk);
    bool refill();

    std::istream& stream_;
    std::uint64_t bytes_read_ = 0;
    std::string text_;
    Decoder decoder_;
    bool is_at_end_ = false, is_cut_ = false;
    std::size_t position_ = 0;
    std::int64_t number_ = 1;
    bool has_line_feeds_ = false;
};

}  // namespace lockstep::readers
