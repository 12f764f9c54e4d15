#include <fmt/ranges.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <array>

#include "tools/command.hpp"

namespace lockstep::tools {
namespace {

void print_flags(readers::Grammar grammar) {
    for (const readers::Flag& row : grammar) {
        for (const std::string_view flag : readers::split(row.names, ' ')) {
            const std::string spellings = fmt::format("{} {}", fmt::join(readers::split(flag, ','), ", "), row.value);
            fmt::print("  {:<34}  {}\n", spellings, row.help);
        }
    }
}

void print_command_help(const Command& command) {
    fmt::print("{}\nUsage: lockstep {} {}{}[OPTIONS]\n", command.summary, command.name, command.usage,
               command.usage.empty() ? "" : " ");
    if (!command.foreign_flags.empty()) fmt::print("\nFlags:\n");
    for (const readers::Grammar grammar : command.foreign_flags) print_flags(grammar);
    fmt::print("\nOptions:\n");
    print_flags(command.options);
    print_flags(std::to_array<Option>({{"-h,--help", "", "Print this help"}}));
}

/// Takes out each option that lacks its value. CLI11 would take the next word whatever it is, and swallow an option.
std::optional<Error> refusal_of_missing_values(const Command& command, std::vector<std::string>& words) {
    const auto lacks_value = [&](const std::string& word, const std::string& next) {
        return next.starts_with("--") && std::ranges::any_of(command.options, [&](const Option& option) {
                   return !option.value.empty() && std::ranges::count(readers::split(option.names, ','), word) > 0;
               });
    };
    std::optional<Error> refusal;
    for (auto word = words.begin(); (word = std::adjacent_find(word, words.end(), lacks_value)) != words.end();) {
        refusal = invalid("{} needs a value", *word);
        word = words.erase(word);
    }
    return refusal;
}

/// Takes out the "--" that ends the options.
std::optional<Error> refusal_of_operands(const Command& command, std::vector<std::string>& words) {
    if (command.operands == Operands::foreign_flags) return std::nullopt;
    const auto end_of_options = std::ranges::find(words, "--");
    if (const auto flag = std::find_if(words.begin(), end_of_options, readers::is_flag); flag != end_of_options) {
        return invalid("unknown flag {}; see `lockstep {} --help`", readers::excerpt(*flag), command.name);
    }
    if (end_of_options != words.end()) words.erase(end_of_options);
    if (words.empty() == (command.operands == Operands::none)) return std::nullopt;
    return words.empty() ? invalid("`lockstep {}` needs {}", command.name, command.usage)
                         : invalid("`lockstep {}` takes no {}", command.name, readers::excerpt(words.front()));
}

}  // namespace

std::optional<Arguments> parse_arguments(const Command& command, std::span<const std::string> words) {
    CLI::App app{std::string(command.summary), fmt::format("lockstep {}", command.name)};
    app.allow_extras();
    app.allow_windows_style_options(false);
    for (const Option& option : command.options) {
        const std::string names(option.names), help(option.help);
        if (option.value.empty()) {
            app.add_flag(names, help)->disable_flag_override();
        } else {
            app.add_option(names, CLI::callback_t{}, help)->type_name(std::string(option.value))->take_all();
        }
    }
    std::vector<std::string> kept(words.begin(), words.end());
    std::optional<Error> refusal = refusal_of_missing_values(command, kept);
    try {
        app.parse(std::vector(kept.rbegin(), kept.rend()));
    } catch (const CLI::CallForHelp&) {
        print_command_help(command);
        return std::nullopt;
    } catch (const CLI::ParseError& error) {
        refusal = invalid("{}", error.what());
    }

    Arguments arguments{std::string(command.name), {}, app.remaining()};
    for (const CLI::Option* option : app.get_options()) {
        for (const std::string& value : option->results())
            arguments.options.add(option->get_lnames().front(), option->get_name(false, true), value);
    }
    if (!refusal) refusal = refusal_of_operands(command, arguments.rest);
    if (!refusal) return arguments;
    if (command.on_refusal != nullptr) command.on_refusal(arguments, *refusal);
    throw Error(*refusal);
}

}  // namespace lockstep::tools
