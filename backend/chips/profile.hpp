#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/device_info.hpp"

// What each kind of chip has and what its driver dislikes. Only this folder knows a chip or a driver by its name.
namespace lockstep::backend::chips {

enum class Maker { other, amd, arm, intel, nvidia };

enum class Compiler { makers, mesa };

/// How f32 kernels write a * b + c.
enum class MultiplyAdd {
    fma,    ///< Rounded once.
    mad,    ///< Whichever the chip does at full rate, where `fma` may be a long routine.
    v_mac,  ///< That instruction by name, which gives OpenCL and HIP the same bits.
};

/// The main loop of kernels/tiled/contract.cl.
enum class MainLoop {
    pipelined,    ///< Loads stay in flight across the barrier, and each step reads the next one's fragments.
    staged,       ///< Loads follow the barrier, behind a branch, or else LLVM delays them or waits for them there.
    fetch_first,  ///< A load and its use are in one iteration, or else Mesa copies its registers and so waits for it.
};

/// NVIDIA's. Each level includes those before it.
enum class MatrixUnits { none, mma, wgmma };

/// The matrix instructions that a kernel can use at full rate, named for the first chip that had just those.
enum class MatrixSet { none, sm_86, sm_80, sm_90, gfx908, gfx90a, gfx942, gfx11, gfx12, xe_hpg, xe_hpc };

/// A group computes m x n sums, k steps of depth at a time; each work-item holds item_m x item_n of them.
struct Tile {
    int m, n, k, item_m, item_n;

    [[nodiscard]] int threads() const { return m / item_m * (n / item_n); }
};

struct RatedTile {
    Tile tile;
    double efficiency;  ///< The share of the multiply-add rate that its main loop reaches on a full device.
};

/// The defaults are cautious ones, for a GPU that is not known.
struct Profile {
    std::string_view name = "generic";
    Maker maker = Maker::other;
    Compiler compiler = Compiler::makers;
    int mesa_release = 0;      ///< Its year, such as 25; 0 for another compiler.
    bool is_software = false;  ///< A GPU that the CPU emulates, whatever kind it reports.
    bool is_simt = true;       ///< Whether work-items are the lanes of a wave. If not, a core runs them in turn.

    int cores = 1;         ///< What a group runs on: SMs, CUs or sub-slices. Drivers differ in what they count.
    int lanes = 32;        ///< The f32 multiply-adds that a core starts in each cycle.
    double bandwidth = 4;  ///< The bytes that a core moves to or from memory in each cycle, while all do.
    int wave_size = 16;
    int register_file = 32768;            ///< A core's 32-bit registers.
    int registers = 64;                   ///< The most that a work-item can use before it spills.
    int most_held = 40;                   ///< The values that the direct kernel may keep in them, beside its addresses.
    int held_in_attention = 48;           ///< The same for attention's scores and sums, with room for a second wave.
    std::size_t static_local_memory = 0;  ///< What a group may declare, which can be more than the driver reports.

    bool takes_always_inline = true;
    bool takes_optimised_code = true;
    bool honours_unroll = false;  ///< The pragma, even for a long loop.
    MultiplyAdd multiply_add = MultiplyAdd::mad;
    bool flushes_f32_subnormals = false, flushes_f64_subnormals = false;
    bool flushes_bf16_subnormals = false;  ///< In its matrix units or dot products, though it keeps f32's.
    int fast_factor_bits = 32;             ///< The widest integers that it multiplies at its highest rate.
    MainLoop main_loop = MainLoop::fetch_first;
    bool waits_for_narrow_loads = false;  ///< Whether one of under 32 bits must end before its branch does.
    bool reads_local_in_pairs = false;    ///< Whether a vector is read faster from local memory as two `ulong`s.
    std::span<const RatedTile> tiles{};
    int most_f64_sums = 16;  ///< Of a work-item.
    /// The registers that a tile's sums and its loads from a padded image may take together, where that has a limit.
    std::optional<int> most_for_sums_and_gathers{};
    MatrixUnits matrix_units = MatrixUnits::none;
    MatrixSet matrix_set = MatrixSet::none;
    std::string_view i8_dot{}, f16_dot{};  ///< Its dot products, as kernels/tiled/dots.h names them.
    bool has_device_fence = false;         ///< Whether it has the instructions of kernels/common/arrival.h.
    bool runs_gfx803_assembly = false;

    /// The shortest time after which a system may end a launch, in cycles at the chip's lowest full clock.
    double watchdog_cycles = 5e8;
    /// The rounds of all its loops after which the driver silently ends a work-item's loops.
    std::int64_t loop_limit = std::numeric_limits<std::int64_t>::max();

    /// Whether a Program may ask for one.
    [[nodiscard]] bool has_large_register_file() const {
        return maker == Maker::intel && matrix_set != MatrixSet::none;
    }
};

/// It compares names, so keep it out of loops.
Profile profile_of(const DeviceInfo& device);

/// For Device::flushes_subnormals.
std::vector<DataType> flushed_types(const DeviceInfo& device);

}  // namespace lockstep::backend::chips
