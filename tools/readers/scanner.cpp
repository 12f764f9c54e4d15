#include "readers/scanner.hpp"

#include <algorithm>

#include "readers/csv.hpp"
#include "readers/lines.hpp"
#include "readers/log_line.hpp"
#include "readers/text.hpp"

namespace lockstep::readers {
namespace {

constexpr int most_lines_joined = 64;  // A quote or a brace that is never closed must not swallow the file.
constexpr std::string_view profile_mark = "rocblas_function";

bool has(std::string_view text, std::string_view part) { return text.find(part) != npos; }

bool has_call(std::string_view text) { return find_command(text) || find_key(text) || has(text, profile_mark); }

/// "#12 3.45" is the prefix of a container build's output, and "#REF!" is a spreadsheet's broken cell.
bool is_comment(std::string_view text) {
    if (!text.starts_with('#')) return text.starts_with("//");
    const std::string_view cell = text.substr(0, text.find_first_of(",;\t"));
    const bool is_broken_cell = is_one_of(cell, "#N/A #DIV/0! #REF! #VALUE! #NAME? #NUM! #NULL! #SPILL! #ERROR!") ||
                                (cell.starts_with("##") && trimmed(cell, "#").empty() && cell != text);
    return !is_broken_cell && (text.size() == 1 || !is_digit(text[1]));
}

/// The marks of sh, cmd and PowerShell.
bool is_continued(std::string_view text) {
    return text.ends_with('\\') || text.ends_with(" ^") || text.ends_with(" `");
}

/// As in "-u 2" or "--lda 8".
bool starts_with_flag(std::string_view text) {
    return text.size() > 3 && text[0] == '-' &&
           (text[1] == '-' ? is_letter(text[2]) : is_letter(text[1]) && text[2] == ' ');
}

class Scanner {
public:
    Scanner(std::istream& stream, std::string_view name, Collector& collector)
        : lines_(stream), name_(name), collector_(collector) {
        has_next_ = lines_.next(next_);
    }

    void run() {
        while (has_next_) {
            std::swap(line_, next_);
            has_next_ = lines_.next(next_);
            if (line_.is_mixed) {
                refuse(invalid("the file is UTF-16, but goes on here in another encoding"));
                continue;
            }
            if (!line_.too_long) read_line();
            if (line_.too_long) refuse(invalid("the line is longer than the limit of {} bytes", longest_line));
        }
        // In a log, what looks like part of a header is more likely some program's output.
        for (const auto& [where, cause] : broken_headers_) {
            has_calls_ ? collector_.warn(where, fmt::format("a table is skipped: {}", cause.what()))
                       : collector_.refuse(where, "", cause);
        }
        if (!has_entries_ && broken_headers_.empty()) {
            throw invalid(
                "it holds no GEMM or convolution: no command line, database key, rocBLAS profile or row under "
                "DeepBench's columns");
        }
        if (other_calls_ > 0) {
            collector_.warn({name_}, fmt::format("{} line(s) for other operations are skipped", other_calls_));
        }
    }

private:
    [[nodiscard]] Origin origin() const { return {name_, line_.number}; }

    void add(std::string_view text, const Collector::Read& read) {
        const bool gave_entries = collector_.add(origin(), text, read);
        has_entries_ |= gave_entries;
        other_calls_ += !gave_entries;
    }

    void refuse(const Error& error) {
        collector_.refuse(origin(), trimmed(line_.text), error);
        has_entries_ = true;
    }

    /// Appends the next line, or a part of it, to this one.
    bool join(std::string_view joint, std::string_view text) {
        if (!has_next_) return false;
        line_.too_long = next_.too_long || line_.text.size() + text.size() >= longest_line;
        line_.text.append(joint).append(text);
        has_next_ = lines_.next(next_);
        return !line_.too_long;
    }

    void read_line() {
        const std::string_view text = trimmed(line_.text);
        if (text.empty() || read_header()) return;
        if (is_comment(text)) {
            if (find_command(text)) collector_.warn(origin(), "a command after # is taken for a comment, not a prompt");
            if (table_ && table_->fits(line_.text)) collector_.warn(origin(), "a row after # is taken for a comment");
        } else if (table_ && (!has_call(text) || table_->fits(line_.text))) {
            read_row();
        } else if (read_profile_item() || read_commands() || read_key_line()) {
            has_calls_ = true;
            table_.reset();
        }
    }

    bool read_header() {
        std::optional<Table> table = Table::with_header(line_.text);
        const bool commented = is_comment(trimmed(line_.text));  // As NumPy writes a header.
        if (!table || (table_ && commented)) return false;
        Request request;
        try {
            table->check_header(request);
        } catch (const Error& error) {
            if (commented) return false;
            constexpr std::size_t most_reported = 10;
            if (broken_headers_.size() < most_reported) broken_headers_.emplace_back(origin(), error);
            table.reset();
        }
        for (const std::string& warning : request.warnings) collector_.warn(origin(), warning);
        table_ = std::move(table);
        collector_.forget_texts();
        return true;
    }

    bool read_key_line() {
        const auto key = find_key(line_.text);
        if (key) add(*key, [&](Request& request) { read_key(*key, request); });
        return key.has_value();
    }

    void read_row() {
        if (Table::is_empty(line_.text)) return;
        for (int lines = 1; lines < most_lines_joined && table_->is_open(line_.text); ++lines) {
            const bool is_next_row = std::ranges::count(next_.text, '"') % 2 == 0 && table_->fits(next_.text);
            if (is_next_row || !join("\n", next_.text)) break;
        }
        if (!line_.too_long) add(line_.text, [&](Request& request) { table_->read_row(line_.text, request); });
    }

    /// A flow mapping, on one line or more, or an item of a list in block style.
    bool read_profile_item() {
        const std::size_t indent = line_.text.find_first_not_of(" \t");
        const std::string_view text = std::string_view(line_.text).substr(indent);
        const bool starts_item = text == "-" || (text.starts_with("- ") && (has(text, ":") || has(text, "{")));
        if (!has(text, profile_mark) && (!starts_item || find_command(text))) return false;

        const bool is_flow = has(text, "{");
        if (!is_flow && !starts_item) return false;
        const auto item_goes_on = [&] {
            const std::string_view next = trimmed(next_.text);
            if (next.starts_with("- ") || find_command(next) || find_key(next)) return false;
            return next.empty() || next_.text.find_first_not_of(" \t") > indent || is_comment(next) || is_flow;
        };
        bool closed = is_flow && has(text, "}");
        for (int lines = 1; lines < most_lines_joined && !closed && item_goes_on(); ++lines) {
            closed = is_flow && has(next_.text, "}");
            if (!join("\n", next_.text)) break;
        }
        if (line_.too_long) return true;
        if (!has(line_.text, profile_mark)) return false;

        std::string_view item = line_.text;
        if (is_flow) {
            item.remove_prefix(item.find('{'));
            item = item.substr(0, std::min(item.find('}'), item.size() - 1) + 1);
        }
        add(item, [&](Request& request) { read_rocblas_profile(std::string(item), request); });
        return true;
    }

    bool read_commands() {
        while (is_continued(trimmed(line_.text))) {
            if (has_call(next_.text) && !find_command(line_.text))
                break;  // The end of a path on Windows, or a spinner.
            line_.text.resize(line_.text.find_last_not_of(" \t"));
            const std::string_view next = next_.text;
            if (!join("", next.substr(next.starts_with("> ") ? 1 : 0))) break;  // A shell's second prompt.
        }
        // Mail and terminals wrap a long command with no mark. Without its end it would be another problem.
        const auto unquoted_next = [&] { return trimmed(next_.text, " \t>"); };
        if (starts_with_flag(unquoted_next()) && find_command(line_.text)) {
            while (starts_with_flag(unquoted_next()) && join(" ", unquoted_next())) continue;
        }
        if (line_.too_long) return true;

        std::string_view rest = line_.text;
        std::optional<std::string_view> command = find_command(rest);
        const bool found = command.has_value();
        for (; command; command = find_command(rest)) {
            rest = *command;
            const std::string_view text = take_command(rest);
            add(text, [&](Request& request) { read_found_command(text, request); });
        }
        return found;
    }

    LineReader lines_;
    std::string_view name_;
    Collector& collector_;
    Line line_, next_;
    bool has_next_ = false, has_entries_ = false;
    bool has_calls_ = false;  // Entries from anything but a table.
    std::vector<std::pair<Origin, Error>> broken_headers_;
    std::int64_t other_calls_ = 0;
    std::optional<Table> table_;
};

}  // namespace

void scan(std::istream& stream, std::string_view name, Collector& collector) {
    collector.forget_texts();
    Scanner(stream, name, collector).run();
}

}  // namespace lockstep::readers
