#include "hip/runtime/comgr_isolation.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "backend/objects/elf.hpp"
#include "backend/text.hpp"
#include "hip/runtime/comgr_functions.hpp"

namespace lockstep::hip::rocm {
namespace {

#define LOCKSTEP_COMGR_NAME(name) std::string_view("amd_comgr_" #name),
constexpr std::string_view forwarded[] = {LOCKSTEP_COMGR_FUNCTIONS(LOCKSTEP_COMGR_NAME)};

bool suits_stand_in(const backend::objects::Elf& comgr) {
    using namespace std::string_view_literals;
    const auto is_lacking = [](const auto& symbol) {
        return symbol.second.type == STT_FUNC && symbol.first.starts_with("amd_comgr_") &&
               std::ranges::count(forwarded, symbol.first) == 0;
    };
    return comgr.section(".dynstr").value_or("").find("\0libLLVM"sv) != std::string_view::npos &&
           std::ranges::none_of(comgr.symbols(), is_lacking);
}

// It is read, not loaded: loading it is what may abort.
bool file_suits_stand_in(const std::filesystem::path& file) {
    std::error_code is_absent;
    const std::size_t size = std::filesystem::file_size(file, is_absent);
    if (is_absent) return false;
    const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return false;
    void* bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    ::close(descriptor);
    if (bytes == MAP_FAILED) return false;
    const std::shared_ptr<void> mapping(bytes, [size](void* start) { munmap(start, size); });
    try {
        return suits_stand_in(backend::objects::Elf({static_cast<const char*>(bytes), size}));
    } catch (const Error&) {
        return false;  // The dynamic linker will say what is wrong with it.
    }
}

std::filesystem::path own_folder() {
    Dl_info own{};
    dladdr(reinterpret_cast<void*>(&own_folder), &own);
    return std::filesystem::path(own.dli_fname).parent_path();
}

}  // namespace

void isolate_comgr_beside(const std::filesystem::path& runtime) {
    if (!runtime.has_parent_path()) return;
    for (const int major : {LOCKSTEP_COMGR_MAJORS}) {
        const std::string soname = concat("libamd_comgr.so.", major);
        const std::filesystem::path real = std::filesystem::absolute(runtime.parent_path() / soname);
        if (dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr || !file_suits_stand_in(real)) continue;
        void* stand_in = dlopen((own_folder() / concat("lockstep-comgr-", major, ".so")).c_str(), RTLD_LAZY);
        void* entry = stand_in != nullptr ? dlsym(stand_in, "lockstep_comgr_stand_in_for") : nullptr;
        if (entry != nullptr) reinterpret_cast<decltype(&lockstep_comgr_stand_in_for)>(entry)(real.c_str());
    }
}

}  // namespace lockstep::hip::rocm
