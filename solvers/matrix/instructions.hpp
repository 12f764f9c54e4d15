#pragma once

#include <map>
#include <string_view>

#include "solvers/common/launch_builder.hpp"
#include "solvers/solver.hpp"

// The matrix instructions that the family can use. Each has a header in kernels/matrix/instructions/.
namespace lockstep::solvers::matrix {

using backend::chips::MatrixSet;

inline constexpr int stage_depth_bytes = 64;

/// What the instructions of one header share.
struct Unit {
    std::string_view header;
    int wave;
    int threads;              ///< Of a contraction's group.
    int most_sums;            ///< The registers that its work-items' sums may take.
    int held_in_attention;    ///< Those that attention's tiles may take.
    int sum_run;              ///< How many of a lane's sums in turn are neighbouring rows: 1, or 4 and more.
    int core_kibibytes = 0;   ///< Of local memory, if that may limit the groups on a core before its registers do.
    int factor_copies = 1;    ///< The lanes that hold each element of a factor.
    bool has_ptx = false;     ///< Whether there are cp.async, ldmatrix and movmatrix beside them.
    bool rounds_f32 = false;  ///< To TF32.
};

struct Instruction {
    MatrixSet first, last;  ///< The sets that have it.
    DataType input;
    const Unit* unit;
    std::string_view name;
    int m, n, k;
    double rate;  ///< The results of a tile that a core can take through one stage in a cycle. It only ranks configs.
    DataType factor = input;    ///< The type that it multiplies, if that is wider.
    std::string_view caveat{};  ///< Why it is never the default.
};

/// Null if the set has none for the type.
const Instruction* instruction_for(MatrixSet set, DataType input);

std::map<std::string_view, MatrixSet> named_sets();

/// The set that LOCKSTEP_EMULATE names, or none. Throws ErrorKind::invalid for an unknown name.
MatrixSet emulated_set();

/// Its own, or emulated ones.
bool has_matrix_units(const DeviceInfo& device);
/// Whether any that it has are emulated.
bool is_emulated(const Profile& profile);

/// Those of each device, as LOCKSTEP_EMULATE stood when this was made.
class Units {
public:
    [[nodiscard]] Objection refusal(const DeviceInfo& device) const;
    /// Null if there is none for the type.
    [[nodiscard]] const Instruction* instruction(const DeviceInfo& device, DataType input) const;
    /// Why that instruction is not the default.
    [[nodiscard]] Objection drawback(const DeviceInfo& device, DataType input) const;

private:
    [[nodiscard]] MatrixSet set_of(const DeviceInfo& device) const;

    MatrixSet emulated_ = emulated_set();
};

/// The bytes of local memory that a group's tiles may take. Where that is more than the device reports, so many
/// groups still fit on a core.
int local_room(const DeviceInfo& device, const Profile& profile, int threads, int groups_on_core = 3);

/// Puts its header before the kernel, and defines what that needs.
void add_instruction(LaunchBuilder& launch, const Instruction& instruction, const Profile& profile);

}  // namespace lockstep::solvers::matrix
