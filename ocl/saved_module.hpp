#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/signature.hpp"

namespace lockstep::ocl {

/// Drivers report no arguments for a program made from a binary, so what they said of its source is kept with it.
struct SavedModule {
    /// Changes with the encoding. It is part of each recipe, so no release meets another's encoding.
    static constexpr int version = 3;

    std::vector<backend::Signature> kernels;
    std::string binary;
    bool has_scalar_blocks = false;  ///< See scalar_block.hpp.

    [[nodiscard]] std::string encoded() const;
    /// Throws ErrorKind::device_error for anything else than what `encoded` gave.
    static SavedModule decoded(std::string_view bytes);

    bool operator==(const SavedModule&) const = default;
};

}  // namespace lockstep::ocl
