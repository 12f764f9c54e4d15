#include "backend/signature.hpp"

#include "backend/text.hpp"

namespace lockstep::backend {
namespace {

/// Without qualifiers, and without the * of a pointer parameter.
std::string bare_type(std::string_view spelling, bool is_pointer) {
    static const std::vector<std::string_view> qualifiers = split("const volatile restrict global constant local", " ");
    std::string spaced;
    for (const char c : spelling) spaced += c == '*' ? " * " : std::string(1, c);
    std::vector<std::string_view> words = split(spaced, " ");
    std::erase_if(words, [](std::string_view word) {
        if (word == "__restrict__") return true;
        return std::ranges::count(qualifiers, word.substr(word.starts_with("__") ? 2 : 0)) > 0;
    });
    if (is_pointer && !words.empty() && words.back() == "*") words.pop_back();
    return join(words, " ");
}

}  // namespace

void Parameter::set_type(std::string_view spelling) {
    std::string bare = bare_type(spelling, kind != Kind::scalar);
    if (bare == "unsigned") bare = "uint";
    if (bare == "signed char") bare = "char";
    if (bare.starts_with("unsigned ")) bare.replace(0, bare.find(' ') + 1, "u");

    const std::size_t digits = std::min(bare.find_first_of("0123456789"), bare.size());
    const std::string count = bare.substr(digits);
    const bool is_vector = std::ranges::any_of(vector_lanes, [&](int each) { return count == std::to_string(each); });
    type = scalar_type_named(is_vector ? bare.substr(0, digits) : bare);
    lanes = type && is_vector ? std::stoi(count) : 1;
    other_type = type || bare == "void" ? "" : bare;
    if (kind == Kind::scalar && type && !size) size = size_of(*type) * (lanes == 3 ? 4 : lanes);
}

std::string Parameter::type_name() const {
    return type ? concat(name_of(*type), lanes > 1 ? concat(lanes) : "") : other_type;
}

}  // namespace lockstep::backend
