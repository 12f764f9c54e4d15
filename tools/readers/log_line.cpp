#include "readers/log_line.hpp"

#include <algorithm>

#include "readers/shell.hpp"
#include "readers/text.hpp"

namespace lockstep::readers {
namespace {

/// Paths, brackets and quotes fall away, and leave a program's bare name.
bool is_name_character(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '.'; }

bool may_end_command(char c) { return !is_name_character(c) && !is_blank(c); }

std::string_view take_name(std::string_view& text) {
    const auto start = std::ranges::find_if(text, is_name_character);
    const auto end = std::find_if_not(start, text.end(), is_name_character);
    text = {end, text.end()};
    return {start, end};
}

std::string_view without_closing_quote(std::string_view text) {
    return text.substr(text.starts_with('"') || text.starts_with('\'') ? 1 : 0);
}

bool flag_follows(std::string_view text) {
    text = without_closing_quote(text);
    return !text.empty() && is_blank(text[0]) && is_flag(trimmed(text, " \t\"'"));
}

std::string_view program_of(std::string_view name) { return name.substr(0, name.find(".exe")); }

/// 0 for any other program.
std::size_t axes_of_test(std::string_view program) {
    if (!program.starts_with("test_")) return 0;
    if (is_one_of(program, "test_conv2d test_immed_conv2d test_conv2d_find2")) return 2;
    return is_one_of(program, "test_conv3d test_immed_conv3d test_conv3d_find2") ? 3 : 0;
}

}  // namespace

std::optional<std::string_view> find_command(std::string_view line) {
    std::string_view before;
    for (std::string_view rest = line; !rest.empty();) {
        const std::string_view name = take_name(rest);
        const std::string_view whole = line.substr(line.size() - rest.size() - name.size());
        const bool is_gemm = name == "gemm";
        if (is_gemm || (name.starts_with("conv") && is_miopen_driver_command(name))) {
            const std::string_view program = program_of(before);
            const bool after_program = program == "lockstep" || (!is_gemm && lower_case(program) == "miopendriver");
            // A script may name the driver by a variable; after a flag, the word is that flag's value.
            const bool may_stand_alone = is_gemm ? before.empty() : !is_flag(before);
            if (flag_follows(rest) ? after_program || may_stand_alone : after_program && trimmed(rest).empty())
                return whole;
        } else if (name.starts_with("rocblas-bench") || axes_of_test(program_of(name)) != 0) {
            if (flag_follows(rest)) return whole;
        }
        before = name;
    }
    return std::nullopt;
}

std::string_view take_command(std::string_view& text) {
    const std::string_view whole = text;
    take_name(text);
    text = without_closing_quote(text);
    if (std::ranges::none_of(text, may_end_command)) {
        text = {};  // As for nearly every line of a long log, whose words need not be split again.
    } else {
        take_words(text);
    }
    return whole.substr(0, whole.size() - text.size());
}

void read_found_command(std::string_view text, Request& request) {
    const std::string_view name = program_of(take_name(text));
    text = without_closing_quote(text);
    const Words words = take_words(text);
    if (is_miopen_driver_command(name)) return read_miopen_driver(name, words, request);
    if (const std::size_t axes = axes_of_test(name)) return read_miopen_test(axes, words, request);
    read_rocblas_bench(words, request);
}

std::optional<std::string_view> find_key(std::string_view line) {
    line = trimmed(line, " \t\"'`$%>*-");
    std::string_view word = line.substr(0, line.find_first_of(" \t=\"'`,;"));
    if (const std::size_t colon = word.rfind(':'); colon != npos) word.remove_prefix(colon + 1);  // grep's "file:12:".
    return looks_like_key(word) ? std::optional(word) : std::nullopt;
}

}  // namespace lockstep::readers
