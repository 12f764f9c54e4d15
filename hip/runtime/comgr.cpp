// Stands in for a comgr that is linked to a shared LLVM, as Debian's is. HIP's runtime opens comgr by name as soon as
// it has a GPU. If PoCL or Mesa is in the process, both then register their options with one LLVM, which aborts.
//
// This library has comgr's soname, so once it is loaded the runtime gets it instead. It passes each call on to the real
// comgr in a link namespace with an LLVM of its own. The runtime cannot move there too: a process has room for only one
// copy of ROCm's driver, which OpenCL and the host program may be using.
#include <dlfcn.h>

#include <climits>
#include <clocale>
#include <cstdint>
#include <cstdio>

#include "hip/runtime/comgr_functions.hpp"

namespace {

char real_file[PATH_MAX];

void* real_symbol(const char* name) {
    static void* const library = dlmopen(LM_ID_NEWLM, real_file, RTLD_LAZY | RTLD_LOCAL);
    return library != nullptr ? dlsym(library, name) : nullptr;
}

// The namespace has its own libc too, whose character tables are null on a thread that it did not start.
void prepare_thread() {
    static auto* const use_locale = reinterpret_cast<decltype(&uselocale)>(real_symbol("uselocale"));
    if (use_locale != nullptr) use_locale(LC_GLOBAL_LOCALE);  // NOLINT(performance-no-int-to-ptr)
}

// Each function takes at most six pointers, integers or handles, which all travel in registers, and returns a status
// or nothing. So one type serves for all, and also for those that the build's own comgr did not declare.
using Word = std::uintptr_t;
using Function = int(Word, Word, Word, Word, Word, Word);
constexpr int status_error = 1;

}  // namespace

void lockstep_comgr_stand_in_for(const char* file) { std::snprintf(real_file, sizeof real_file, "%s", file); }

#define LOCKSTEP_FORWARD(name)                                                                                       \
    extern "C" [[gnu::visibility("default")]] int amd_comgr_##name(Word a, Word b, Word c, Word d, Word e, Word f) { \
        static auto* const real = reinterpret_cast<Function*>(real_symbol("amd_comgr_" #name));                      \
        prepare_thread();                                                                                            \
        return real != nullptr ? real(a, b, c, d, e, f) : status_error;                                              \
    }
LOCKSTEP_COMGR_FUNCTIONS(LOCKSTEP_FORWARD)
