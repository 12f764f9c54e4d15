#include "hip/runtime/rocm.hpp"

#include <dlfcn.h>
#include <hip/hip_version.h>
#include <link.h>

#include <cstdlib>

#include "backend/text.hpp"

namespace lockstep::hip::rocm {
namespace {

// A folder is not listed, since the system's holds thousands of files.
constexpr int later_releases = 10;

std::vector<std::string> sonames_of(std::initializer_list<std::string_view> libraries) {
    std::vector<std::string> sonames;
    for (int major = HIP_VERSION_MAJOR; major <= HIP_VERSION_MAJOR + later_releases; ++major) {
        for (const std::string_view library : libraries) sonames.push_back(concat(library, '.', major));
    }
    return sonames;
}

std::string search_path() {
    const char *own = secure_getenv("LD_LIBRARY_PATH"), *root = secure_getenv("ROCM_PATH");
    return concat(own != nullptr ? own : "", ':', root != nullptr && *root != '\0' ? concat(root, "/lib") : "", ':',
                  LOCKSTEP_ROCM_FOLDERS);
}

}  // namespace

std::vector<std::filesystem::path> candidates(std::initializer_list<std::string_view> libraries) {
    const std::vector<std::string> sonames = sonames_of(libraries);
    std::vector<std::filesystem::path> found;
    for (const std::string& soname : sonames) {
        void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
        link_map* loaded = nullptr;
        if (handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0)
            found.emplace_back(loaded->l_name);
    }
    const std::string folders = search_path();
    for (const std::string_view folder : split(folders, ":;")) {
        for (const std::string& soname : sonames) {
            std::error_code unreadable;
            if (auto file = std::filesystem::path(folder) / soname; exists(file, unreadable))
                found.push_back(std::move(file));
        }
    }
    found.insert(found.end(), sonames.begin(), sonames.end());
    return found;
}

bool Library::open(const std::filesystem::path& file) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle_ == nullptr) {
        note_failure();
        return false;
    }
    failure_.clear();
    return true;
}

void* Library::symbol(const char* name) {
    void* found = dlsym(RTLD_DEFAULT, name);
    if (found == nullptr) found = dlsym(handle_, name);
    if (found == nullptr) note_failure();
    return found;
}

void Library::note_failure() {
    const char* error = dlerror();
    if (failure_.empty()) failure_ = error != nullptr ? error : "a function is null";
}

}  // namespace lockstep::hip::rocm
