#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "backend/scalar.hpp"
#include "backend/signature.hpp"
#include "lockstep/buffer.hpp"
#include "lockstep/numerics.hpp"

namespace lockstep::backend {

struct Program {
    enum class Kind {
        portable,  ///< The project's dialect, with its prelude written out.
        opencl_c,  ///< A user's, with no prelude.
        image,     ///< A file that objects/image.hpp reads. The Executor takes what suits the device from it.
    };

    std::string name;  ///< For messages and dumps.
    std::string source;
    std::map<std::string, std::string> defines{};  ///< Values hold no white space.
    int register_limit = 0;  ///< Per work-item, for compilers that take one, so that more groups fit; 0 for none.
    Kind kind = Kind::portable;
    /// Build for sm_90a rather than sm_90. Inline PTX that needs it starts with the dialect's EXACT_PTX.
    bool exact_architecture = false;
    /// On Intel's GPUs with XMX: twice the registers, and so half as many threads on each unit.
    bool large_register_file = false;

    auto operator<=>(const Program&) const = default;
};

/// Which of a call's buffers is meant: an operand's position, the workspace, or what is Derived.
using Role = int;
inline constexpr Role workspace_role = -1, derived_role = -2;
inline constexpr std::size_t workspace_alignment = 256;

/// Four u64 that are zero until a kernel meets an index out of range. Then they hold the operation (1 for a gather, 2
/// for a scatter), the signed index, the axis and its size. For attention's lengths they hold 3 (of queries) or 4 (of
/// keys), the length, its batch and the longest that it may be. The Executor binds it.
inline constexpr Role index_fault_role = -11;
inline constexpr std::size_t index_fault_bytes = 32;

/// 32-bit counters of the handle's own, by which the groups of one launch share out work or find the last of them. A
/// launch finds them 0, and must leave them so.
inline constexpr Role counters_role = -12;
inline constexpr std::size_t counter_count = 2048;

/// The u64 that say where each batch of an operand starts, in bytes: Bindings::lists, or else Plan::lists.
constexpr Role list_role(Role operand) { return -32 - operand; }

/// Where a pointer that no BufferOffset goes with may start. It suits every OpenCL driver's sub-buffers.
inline constexpr std::size_t pointer_alignment = 4096;

using lockstep::Access;

/// A pointer to a role's buffer. OpenCL cannot point just anywhere, so a kernel should take a BufferOffset for the role
/// too: the pointer is then to the start of the memory. Without one, a slice must start at a pointer_alignment.
struct BufferUse {
    Role role = 0;
    Access access = Access::read;
    ScalarType element = ScalarType::f32;
    std::size_t extent = 0;  ///< The step touches no byte of the buffer at or past this one.
    bool is_typed = true;    ///< False if the caller does not say what it holds.

    bool operator==(const BufferUse&) const = default;
};

/// A `long`: where a role's buffer starts in its memory, plus `start`, in elements.
struct BufferOffset {
    Role role = 0;
    ScalarType element = ScalarType::f32;
    std::int64_t start = 0;

    bool operator==(const BufferOffset&) const = default;
};

/// One of the call's run-time scalars, such as alpha. They are no part of a Plan, so that changing them costs nothing.
struct Coefficient {
    std::size_t index = 0;  ///< Among Bindings::scalars.
    ScalarType type = ScalarType::f32;

    bool operator==(const Coefficient&) const = default;
};

struct LocalMemory {
    std::size_t bytes = 0;

    bool operator==(const LocalMemory&) const = default;
};

struct Argument {
    std::string name;  ///< Compared with the parameter's where both are known, which catches two swapped `int`s.
    std::variant<Scalar, BufferUse, BufferOffset, Coefficient, LocalMemory> value;

    bool operator==(const Argument&) const = default;
};

using GroupCount = std::array<std::int64_t, 3>;

/// What keeps a GPU's jobs shorter than its system's watchdog allows. A launch with more groups than one job may have
/// is enqueued in pieces along its first axis.
struct JobLimit {
    std::int64_t groups = 0;      ///< 0 for no limit.
    std::size_t first_group = 0;  ///< The index of the `uint` argument that tells a piece where it starts.

    bool operator==(const JobLimit&) const = default;
};

struct Launch {
    Program program;
    std::string entry;
    GroupSize group_size{1, 1, 1};
    GroupCount groups{1, 1, 1};
    std::vector<Argument> arguments{};
    JobLimit job_limit{};

    bool operator==(const Launch&) const = default;
};

/// A column-major, strided-batched GEMM that the backend hands to its BLAS.
struct LibraryGemm {
    struct Matrix {
        BufferUse buffer;
        bool transposed = false;
        std::int64_t ld = 0, batch_stride = 0;
        std::int64_t start = 0;  ///< In elements.

        bool operator==(const Matrix&) const = default;
    };
    std::int64_t m = 0, n = 0, k = 0, batch = 1;
    std::array<Matrix, 3> matrices;  ///< A, B and C.
    bool adds = false;               ///< With 1 in the place of beta.

    bool operator==(const LibraryGemm&) const = default;
};

using Step = std::variant<Launch, LibraryGemm>;

/// Another form of one operand, such as packed weights. The steps that write it read that operand alone, and neither
/// alpha nor beta, so it can be kept for as long as the operand does not change.
struct Derived {
    Role from = 0;
    std::size_t bytes = 0;

    bool operator==(const Derived&) const = default;
};

/// All that one call does, as plain data.
struct Plan {
    std::size_t workspace = 0;  ///< Bytes.
    std::vector<Step> steps{};
    Derived derived{};
    Numerics numerics{};
    std::vector<std::vector<std::uint64_t>> lists{};  ///< By operand, if a step reads a list_role.

    bool operator==(const Plan&) const = default;
};

bool touches(const Plan& plan, Role role);
/// Whether it writes the plan's Derived.
bool derives(const Step& step);
/// Its steps, less those that a library runs.
std::vector<const Launch*> launches_of(const Plan& plan);

std::string name_of(const Step& step);
std::string describe(const Step& step);

}  // namespace lockstep::backend
