#include "kernels/source.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "lockstep/error.hpp"

namespace lockstep::kernels {
namespace {

struct File {
    std::string_view name, text;
};

constexpr File files[] = {
#include "embedded.inc"
};

std::string with_includes(std::string_view file) {
    const File* found = std::ranges::find(files, file, &File::name);
    if (found == std::end(files)) throw Error(ErrorKind::invalid, "no kernel file is named " + std::string(file));

    constexpr std::string_view directive = "#include \"";
    std::string_view rest = found->text;
    std::string text;
    for (std::size_t at = rest.find(directive); at != std::string_view::npos; at = rest.find(directive)) {
        text += rest.substr(0, at);
        rest.remove_prefix(at + directive.size());
        const std::size_t end = rest.find('"');
        text += with_includes(rest.substr(0, end));
        rest.remove_prefix(end + 1);
    }
    return text += rest;
}

}  // namespace

const std::string& source(std::string_view file) {
    // Never destroyed, since a static Handle may plan a call while the process exits.
    static auto& sources = *new std::map<std::string, std::string, std::less<>>;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    const auto found = sources.find(file);
    return (found != sources.end() ? found : sources.emplace(file, with_includes(file)).first)->second;
}

std::string all_source() {
    std::string text;
    for (const File& file : files) text += file.text;
    return text;
}

}  // namespace lockstep::kernels
