#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/scalar.hpp"

namespace lockstep::backend {

using GroupSize = std::array<int, 3>;

inline constexpr std::array vector_lanes{2, 3, 4, 8, 16};

/// One explicit argument, as the kernel declares it. What the compiler or the metadata does not say is left empty.
struct Parameter {
    enum class Kind {
        scalar,  ///< Anything passed by value.
        buffer,  ///< A pointer to global or constant memory.
        local,   ///< A pointer to local memory that the launch sizes.
        opaque,  ///< An image, sampler, pipe or queue, which no Plan can pass.
    };

    std::string name{};
    Kind kind = Kind::scalar;
    std::optional<std::size_t> size{};    ///< In bytes. A compiler reports that of a scalar at most.
    std::optional<ScalarType> type{};     ///< Of a scalar, or of the elements that a pointer points to.
    std::optional<bool> is_const{};       ///< Whether a buffer is declared read-only.
    std::optional<std::size_t> offset{};  ///< In the argument segment.
    bool any_sign = false;                ///< Whether `type` may have either sign: PTX declares `int` as `.u32`.
    int lanes = 1;                        ///< More if it is a vector of `type`.
    /// The name of a declared type that is not known to be a scalar or a vector, such as a struct.
    std::string other_type{};

    /// Sets `type`, `lanes` and `other_type` from "unsigned int", "const float4*" and the like. `kind` must be set.
    /// A value that has no `size` yet gets its type's.
    void set_type(std::string_view spelling);
    /// Such as "float4" or "Pair". Empty if it has none, as a pointer to void has not.
    [[nodiscard]] std::string type_name() const;

    bool operator==(const Parameter&) const = default;
};

/// What a kernel declares, read from its metadata or its compiler's report and never from the host's word.
struct Signature {
    std::string name{};
    std::vector<Parameter> parameters{};  ///< Without hidden arguments.
    std::optional<GroupSize> required_group_size{};
    int max_group_size = 0;
    std::size_t static_local_memory = 0;  ///< Bytes.

    bool operator==(const Signature&) const = default;
};

}  // namespace lockstep::backend
