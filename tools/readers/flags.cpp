#include "readers/flags.hpp"

#include <algorithm>

namespace lockstep::readers {
namespace {

/// The long name of the flag, if the list has it.
std::optional<std::string_view> name_in(std::string_view list, std::string_view flag) {
    const bool is_long = flag.starts_with("--");
    flag.remove_prefix(is_long ? 2 : 1);
    while (!list.empty()) {
        const std::string_view item = list.substr(0, list.find(' '));
        list.remove_prefix(std::min(item.size() + 1, list.size()));
        const std::size_t slash = item.find('/');
        const std::string_view name = item.substr(0, slash);
        if (is_long ? name == flag : slash != npos && item.substr(slash + 1) == flag) return name;
    }
    return std::nullopt;
}

std::optional<std::string_view> name_in(std::initializer_list<Grammar> grammars, std::string_view Grammar::* kind,
                                        std::string_view flag) {
    for (const Grammar& grammar : grammars) {
        if (const auto name = name_in(grammar.*kind, flag)) return name;
    }
    return std::nullopt;
}

}  // namespace

void Flags::add(std::string_view name, std::string_view spelling, std::string_view value) {
    items_.push_back({std::string(name), std::string(spelling), std::string(value)});
}

const Flags::Item* Flags::find(std::string_view name) const {
    const auto found =
        std::find_if(items_.rbegin(), items_.rend(), [&](const Item& item) { return item.name == name; });
    return found == items_.rend() ? nullptr : &*found;
}

std::string Flags::text(std::string_view name, std::string_view otherwise) const {
    const Item* item = find(name);
    return item ? item->value : std::string(otherwise);
}

std::vector<std::string> Flags::all(std::string_view name) const {
    std::vector<std::string> values;
    for (const Item& item : items_) {
        if (item.name == name) values.push_back(item.value);
    }
    return values;
}

std::optional<double> Flags::real(std::string_view name) const {
    const Item* item = find(name);
    if (!item) return std::nullopt;
    if (const auto value = real_in(item->value)) return value;
    throw must_be(name, "a finite number");
}

std::optional<std::int64_t> Flags::integer(std::string_view name, std::int64_t least, std::int64_t most) const {
    const Item* item = find(name);
    if (!item) return std::nullopt;
    const auto value = integer_in(item->value);
    if (value ? *value > most : real_in(item->value) > static_cast<double>(most)) {
        throw must_be(name, fmt::format("at most {}", most));
    }
    if (!value) throw must_be(name, "a whole number");
    if (*value < least) throw must_be(name, fmt::format("at least {}", least));
    return value;
}

std::vector<std::int64_t> Flags::integers(std::string_view name, std::size_t count, std::int64_t most) const {
    if (!has(name)) return {};
    std::string list = text(name);
    std::ranges::replace(list, ',', ' ');
    const auto refusal = [&] { return must_be(name, fmt::format("{} whole numbers from 0 to {}", count, most)); };
    std::vector<std::int64_t> values;
    for (const std::string_view piece : split(list, ' ')) {
        if (piece.empty()) continue;
        const auto value = integer_in(piece);
        if (!value || *value < 0 || *value > most) throw refusal();
        values.push_back(*value);
    }
    if (values.size() != count) throw refusal();
    return values;
}

std::string Flags::choice(std::string_view name, std::string_view choices) const {
    std::string value = lower_case(text(name, choices.substr(0, choices.find(' '))));
    if (!is_one_of(value, choices)) throw must_be(name, fmt::format("one of: {}", choices));
    return value;
}

std::string Flags::as_written(std::string_view name) const {
    const Item* item = find(name);
    if (!item) return std::string(name);
    return item->value.empty() ? item->spelling
                               : fmt::format("{} {}", item->spelling, trimmed(excerpt(item->value), "'"));
}

Error Flags::must_be(std::string_view name, std::string_view requirement) const {
    const Item* item = find(name);
    if (!item) return invalid("{} is missing; it must be {}", name, requirement);
    return invalid("{} is {}; it must be {}", item->spelling, item->value.empty() ? "empty" : excerpt(item->value),
                   requirement);
}

bool is_flag(std::string_view word) {
    return word.size() > 1 && word[0] == '-' && !is_digit(word[1]) && word[1] != '.' && !is_blank(word[1]);
}

Flags flags_in(std::span<const std::string> words, std::initializer_list<Grammar> grammars,
               std::vector<std::string>& unknown) {
    Flags flags;
    for (std::size_t next = 0; next < words.size();) {
        const std::string_view word = words[next++];
        if (!is_flag(word)) throw invalid("{} is neither a flag nor the value of one", excerpt(word));
        const std::size_t equals = word.starts_with("--") ? word.find('=') : npos;
        const std::string_view flag = word.substr(0, equals);
        std::optional<std::string> value;
        if (equals != npos) value = word.substr(equals + 1);
        const auto take_values = [&](std::size_t most) {
            for (; most > 0 && next < words.size() && !is_flag(words[next]); --most) {
                if (value)
                    *value += ' ' + words[next++];
                else
                    value = words[next++];
            }
        };

        auto name = name_in(grammars, &Grammar::one_value, flag);
        if (name) {
            take_values(value ? 0 : 1);
        } else if (name = name_in(grammars, &Grammar::no_value, flag); name) {
            if (value) throw invalid("{} takes no value", flag);
            value.emplace();
        } else {
            name = name_in(grammars, &Grammar::many_values, flag);
            take_values(words.size());
        }
        if (name && !value) throw invalid("{} needs a value", flag);
        if (name) {
            flags.add(*name, flag, *value);
        } else if (flag.size() > 2 && is_digit(flag[2]) && name_in(grammars, &Grammar::one_value, flag.substr(0, 2))) {
            throw invalid("{} needs a space between the flag and its value", excerpt(flag));
        } else {
            unknown.emplace_back(flag);
        }
    }
    return flags;
}

}  // namespace lockstep::readers
