// What rocBLAS writes under ROCBLAS_LAYER=1: a function's name and its arguments in order, with commas between.
#include "readers/request.hpp"

namespace lockstep::readers {
namespace {

/// By the names of rocblas-bench's flags.
std::vector<std::string> parameters_of(std::string_view function) {
    const bool is_ex = function.ends_with("_ex"), is_strided = function.find("strided") != npos;
    std::vector<std::string> names{"transposeA", "transposeB", "sizem", "sizen", "sizek", "alpha"};
    for (const char matrix : std::string_view(is_ex ? "abcd" : "abc")) {
        if (matrix == 'c') names.emplace_back("beta");
        names.push_back(fmt::format("the address of {}", matrix));
        if (is_ex) names.push_back(fmt::format("{}_type", matrix));
        names.push_back(fmt::format("ld{}", matrix));
        if (is_strided) names.push_back(fmt::format("stride_{}", matrix));
    }
    if (function.find("batched") != npos) names.emplace_back("batch_count");
    if (is_ex) names.insert(names.end(), {"compute_type", "algo", "solution_index", "flags"});
    return names;
}

/// A complex number has a comma of its own, between brackets.
std::string_view take_argument(std::string_view& text) {
    const std::string_view argument = text.substr(0, text.find(',', text.starts_with('(') ? text.find(')') : 0));
    text.remove_prefix(std::min(argument.size() + 1, text.size()));
    return trimmed(argument);
}

void add_argument(const std::string& name, std::string_view value, Flags& flags) {
    const std::size_t mark = value.find_first_of(",:");
    if (is_one_of(name, "alpha beta") && value.starts_with('(') && mark != npos) {
        flags.add(name + 'i', name, trimmed(value.substr(mark + 1), " )"));
        value = trimmed(value.substr(0, mark), " (");
    } else if (name.starts_with("transpose") && is_one_of(value, "111 112 113")) {  // Old releases print the enum.
        value = std::string_view("NTC").substr(value.back() - '1', 1);
    }
    flags.add(name, name, value);
}

}  // namespace

void read_rocblas_trace(std::string_view text, Request& request) {
    const std::string_view name = take_argument(text);
    Flags flags;
    if (!take_rocblas_function(name, flags)) {
        request.skipped = name;
        return;
    }
    if (flags.text("function").ends_with("_ex3")) throw unsupported(fmt::format("{} (fp8)", name));
    for (const std::string& parameter : parameters_of(flags.text("function"))) {
        if (text.empty()) throw invalid("the call of {} ends before {}", name, parameter);
        add_argument(parameter, take_argument(text), flags);
    }
    read_gemm(flags, false, request);
}

}  // namespace lockstep::readers
