// A comgr that tells which link namespace it is in.
#include <dlfcn.h>

#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {

int llvm_status();

int amd_comgr_get_isa_count(std::size_t* is_apart) {
    Dl_info symbol{};
    void* own = nullptr;
    Lmid_t space = LM_ID_BASE;
    dladdr1(__func__, &symbol, &own, RTLD_DL_LINKMAP);
    dlinfo(own, RTLD_DI_LMID, &space);
    *is_apart = space != LM_ID_BASE ? 1 : 0;
#ifdef SHARES_LLVM
    return llvm_status();
#else
    return 0;
#endif
}

#ifdef HAS_NEW_FUNCTION
int amd_comgr_new_function() { return 0; }
#endif
}
#pragma GCC visibility pop
