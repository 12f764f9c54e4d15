// The signatures as words, a NUL, and the binary.
#include "ocl/saved_module.hpp"

#include "backend/archive.hpp"

namespace lockstep::ocl {

std::string SavedModule::encoded() const {
    return backend::archive::words_of(kernels, has_scalar_blocks) + '\0' + binary;
}

SavedModule SavedModule::decoded(std::string_view bytes) {
    const std::size_t end = bytes.find('\0');
    if (end == std::string_view::npos || end + 1 == bytes.size()) fail(ErrorKind::device_error, "it has no binary");
    SavedModule module{{}, std::string(bytes.substr(end + 1))};
    backend::archive::Reader reader(bytes.substr(0, end));
    reader(module.kernels, module.has_scalar_blocks);
    return module;
}

}  // namespace lockstep::ocl
