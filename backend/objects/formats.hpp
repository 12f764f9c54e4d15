#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/objects/elf.hpp"
#include "backend/objects/image.hpp"

// The reader of each format, for image.cpp to choose from.
namespace lockstep::backend::objects {

/// `label` is the target that its bundle gives it, if any.
Image read_amdgpu(const Elf& elf, std::string_view label);

bool is_ptx(std::string_view file);
Image read_ptx(std::string_view file);

struct Member {
    std::string target;  ///< As the bundle labels it.
    std::string_view bytes;
};

bool is_bundle(std::string_view file);
/// The device code of one bundle, or of several that follow each other with padding between them.
std::vector<Member> read_bundles(std::string_view bytes);

}  // namespace lockstep::backend::objects
