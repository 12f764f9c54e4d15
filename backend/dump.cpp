#include "backend/dump.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <functional>

namespace lockstep::backend {
namespace {

bool holds(const std::filesystem::path& path, std::string_view contents) {
    std::ifstream file(path, std::ios::binary);
    return std::equal(contents.begin(), contents.end(), std::istreambuf_iterator<char>(file), {});
}

}  // namespace

void dump(const std::string& folder, const std::string& device, const Program& program, std::string_view extension,
          std::string_view contents, const Log& log) {
    std::string identity = device + '\n' + program.source;
    for (const auto& [name, value] : program.defines) identity += concat('\n', name, '=', value);
    const std::string stem =
        concat(std::filesystem::path(program.name).stem().string(), '-', std::hex, std::hash<std::string>{}(identity));

    std::error_code shows_when_writing;
    std::filesystem::create_directories(folder, shows_when_writing);
    // What has the name already may be a dump that someone has edited, or a link.
    std::filesystem::path path = std::filesystem::path(folder) / concat(stem, '.', extension);
    for (int number = 2; exists(symlink_status(path, shows_when_writing)); ++number) {
        if (is_regular_file(path, shows_when_writing) && holds(path, contents)) return;
        path.replace_filename(concat(stem, '-', number, '.', extension));
    }
    std::ofstream file(path, std::ios::binary);
    file << contents << std::flush;
    if (!file) log.write(LogLevel::warning, "LOCKSTEP_DUMP_DIR: cannot write ", path.string());
}

}  // namespace lockstep::backend
