#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/objects/image.hpp"

namespace lockstep::hip {

/// Code that the runtime can load, and what its kernels declare.
struct Binary {
    std::string name;  ///< For messages.
    backend::objects::Image::Format format;
    std::string bytes;
    std::vector<backend::Signature> kernels{};
    bool is_from_source = false;
    std::string options{};  ///< Those that it was compiled with.
};

Binary binary_of(const backend::objects::Image& image);

/// For what a compiler made of translate()'s text. That holds a record of each kernel (device/entry.h), which adds what
/// the image's metadata lacks: names, types, constness and the required group size. `source` only helps to name a type.
Binary compiled_binary(const std::string& name, const std::string& code, std::string_view source = {});

}  // namespace lockstep::hip
