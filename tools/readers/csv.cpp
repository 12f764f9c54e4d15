#include "readers/csv.hpp"

#include <algorithm>

#include "readers/conv_request.hpp"

namespace lockstep::readers {
namespace {

std::vector<std::string_view> required_columns(bool is_gemm) {
    return split(is_gemm ? "m n k trans_a trans_b" : "n c h w k r s pad_h pad_w stride_h stride_w", ' ');
}

/// "Pad H", "pad-h" and "padH" are one name.
std::string squeezed(std::string_view title) {
    std::string name = lower_case(title);
    std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-' || c == '#'; });
    return name;
}

struct Row {
    std::vector<std::string> cells{1};
    bool open = false;
};

Row row_in(std::string_view text, char separator) {
    Row row;
    for (std::size_t i = 0; i < text.size(); ++i) {
        std::string& cell = row.cells.back();
        if (row.open && text.substr(i).starts_with("\"\"")) {
            cell += text[i++];
        } else if (text[i] == '"' && (row.open || cell.empty())) {
            row.open = !row.open;
        } else if (text[i] == separator && !row.open) {
            row.cells.emplace_back();
        } else if (!cell.empty() || !is_blank(text[i])) {
            cell += text[i];
        }
    }
    for (std::string& cell : row.cells) cell = std::string(trimmed(cell, " \t\n"));
    return row;
}

/// Reads "1,760.0" with the given decimal point, if any other marks part the digits in threes.
std::optional<std::int64_t> localised_integer(std::string_view text, char point) {
    const std::size_t whole = std::min(text.find(point), text.size());
    std::string plain;
    for (std::size_t i = 0; i < whole; ++i) {
        const bool is_mark = std::string_view(",.' ").find(text[i]) != std::string_view::npos;
        if (is_mark && (i == 0 || (whole - i) % 4 != 0 || text[0] == '0')) return std::nullopt;
        if (!is_mark) plain += text[i];
    }
    if (whole < text.size()) plain += fmt::format(".{}", text.substr(whole + 1));
    return integer_in(plain);
}

/// The cell as plain digits, where a spreadsheet may have meant only one whole number by it.
std::string plain_number(const std::string& cell, char separator, std::string_view column) {
    const auto with_point = localised_integer(cell, '.');
    const auto with_comma = separator == ',' ? std::nullopt : localised_integer(cell, ',');
    if (with_point && with_comma && with_point != with_comma) {
        throw invalid("column {} is {}, which may be {} or {}; write it with digits only", column, excerpt(cell),
                      *with_point, *with_comma);
    }
    return with_point ? std::to_string(*with_point) : with_comma ? std::to_string(*with_comma) : cell;
}

void read_gemm_row(Flags& row, Request& request) {
    for (const std::string_view size : {"m", "n", "k"}) {
        row.add(fmt::format("size{}", size), size, std::to_string(*row.integer(size, 0)));
    }
    for (const auto& [column, flag] : {std::pair{"trans_a", "transposeA"}, {"trans_b", "transposeB"}}) {
        row.add(flag, column, is_one_of(row.choice(column, "0 1 n t false true no yes"), "0 n false no") ? "N" : "T");
    }
    read_gemm(row, false, request);
}

void read_conv_row(const Flags& row, Request& request) {
    const auto size = [&](std::string_view column) { return *row.integer(column, 1); };
    const ConvRequest asked{.conv = {.batch = size("n"),
                                     .in_channels = size("c"),
                                     .out_channels = size("k"),
                                     .image = {size("h"), size("w")},
                                     .filter = {size("r"), size("s")},
                                     .padding = {*row.integer("pad_h", 0), *row.integer("pad_w", 0)},
                                     .stride = {size("stride_h"), size("stride_w")},
                                     .dilation = {1, 1}}};
    asked.add_to(request);
}

}  // namespace

Table::Table(char separator, bool is_gemm, std::vector<std::string> titles)
    : separator_(separator), is_gemm_(is_gemm), titles_(std::move(titles)) {
    const std::vector<std::string_view> required = required_columns(is_gemm);
    for (const std::string& title : titles_) {
        const auto found = std::ranges::find(required, squeezed(title), squeezed);
        columns_.emplace_back(found == required.end() ? "" : *found);
    }
}

std::optional<Table> Table::with_header(std::string_view line) {
    constexpr std::size_t longest_header = 4096;
    if (line.size() > longest_header) return std::nullopt;
    for (const char separator : {',', ';', '\t', '|'}) {
        if (std::ranges::count(line, separator) < 2) continue;
        const std::vector<std::string> titles = row_in(line, separator).cells;
        const auto is_letter_title = [](const std::string& title) { return title.size() == 1 && is_letter(title[0]); };
        // rocblas-bench prints its results under a header with the same names.
        const auto is_result = [](const std::string& title) { return title.ends_with("-Gflops"); };
        if (std::ranges::none_of(titles, is_letter_title) || std::ranges::any_of(titles, is_result)) continue;
        for (const bool is_gemm : {false, true}) {
            Table table(separator, is_gemm, titles);
            const std::size_t known = titles.size() - std::ranges::count(table.columns_, "");
            if (2 * known > required_columns(is_gemm).size()) return table;
        }
    }
    return std::nullopt;
}

void Table::check_header(Request& request) const {
    for (const std::string_view column : required_columns(is_gemm_)) {
        const auto times = std::ranges::count(columns_, column);
        if (times != 1) throw invalid("the column {} is {}", column, times == 0 ? "missing" : "repeated");
    }
    for (std::size_t i = 0; i < titles_.size(); ++i) {
        if (columns_[i].empty() && !titles_[i].empty() && squeezed(titles_[i]) != "set") {
            request.warn_of_unknown("column", titles_[i]);
        }
    }
}

bool Table::fits(std::string_view line) const {
    const std::vector<std::string> cells = row_in(line, separator_).cells;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        if (columns_[i].empty() || columns_[i].starts_with("trans")) continue;
        if (i >= cells.size() || cells[i].empty() || !is_digit(cells[i][0])) return false;
    }
    return true;
}

bool Table::is_open(std::string_view text) const {
    return text.find('"') != std::string_view::npos && row_in(text, separator_).open;
}

bool Table::is_empty(std::string_view row) { return trimmed(row, " \t,;|\"-:`").empty(); }

void Table::read_row(std::string_view row, Request& request) const {
    auto [cells, open] = row_in(row, separator_);
    if (open) throw invalid("a quote is not closed");
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.size() > columns_.size()) {
        throw invalid("the row has {} cells, and the header only {}", cells.size(), columns_.size());
    }
    cells.resize(columns_.size());
    if (const std::string& wanted = request.settings.set; !wanted.empty()) {
        const auto set = std::ranges::find(titles_, "set", squeezed);
        if (set == titles_.end() || cells[set - titles_.begin()] != wanted) {
            request.skipped = "rows of other sets";
            return;
        }
    }
    Flags flags;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (columns_[i].empty()) continue;
        flags.add(columns_[i], "column " + titles_[i], plain_number(cells[i], separator_, titles_[i]));
    }
    if (is_gemm_) return read_gemm_row(flags, request);
    read_conv_row(flags, request);
}

}  // namespace lockstep::readers
