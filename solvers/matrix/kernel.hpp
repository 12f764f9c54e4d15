#pragma once

#include <optional>

#include "solvers/matrix/instructions.hpp"
#include "solvers/tensor_cores/family.hpp"

namespace lockstep::solvers::matrix {

struct Tile {
    int m, n;

    bool operator==(const Tile&) const = default;
};

/// Whether the instruction takes 16-bit factors or TF32, which are packed if they have no vectors.
bool is_short(const Instruction& instruction);

/// How the loaders read an input, after any packing. Empty for i8 that has no aligned runs of 4.
std::optional<tensor_cores::Vectors> vectors_for(const Instruction& instruction, const View& input);

/// kernels/matrix/contract.cl, for one contraction whose inputs have vectors_for the instruction.
class Kernel {
public:
    Kernel(const Instruction& instruction, const Contraction& part, const DeviceInfo& device);

    /// For each tile that fits, the most promising first.
    [[nodiscard]] std::vector<Config> ranked_configs() const;
    /// Throws ErrorKind::unsupported if the tile does not fit.
    [[nodiscard]] Plan plan(const Tile& tile, const Slicing& slicing) const;
    /// Whether it sums NaNs again, if the part omits_padding.
    [[nodiscard]] bool can_mend() const { return is_async_; }
    /// Whether it adds up so many slices itself, which it does if that is quicker than a second launch.
    [[nodiscard]] bool joins(const Tile& tile, std::int64_t slices) const;

private:
    [[nodiscard]] Objection tile_refusal(const Tile& tile) const;
    [[nodiscard]] bool is_phased(const Slicing& slicing) const;
    [[nodiscard]] bool is_double(const Tile& tile) const;
    [[nodiscard]] int threads(const Tile& tile) const;
    [[nodiscard]] int depth_bytes(const Tile& tile) const;
    [[nodiscard]] int sum_registers(const Tile& tile) const;
    [[nodiscard]] int registers(const Tile& tile) const;
    [[nodiscard]] int stages(const Tile& tile) const;
    [[nodiscard]] int residents(const Tile& tile) const;
    [[nodiscard]] double jobs(const Tile& tile, const Slicing& slicing) const;
    [[nodiscard]] std::int64_t steps(const Slicing& slicing) const;
    [[nodiscard]] Effort effort(const Tile& tile, std::int64_t steps) const;
    [[nodiscard]] double estimated_cycles(const Tile& tile, Slicing slicing) const;

    const Instruction& instruction_;
    const Contraction& part_;
    const DeviceInfo& device_;
    Profile profile_;
    std::array<tensor_cores::Vectors, 2> inputs_;
    std::int64_t tile_depth_;
    bool is_async_;
};

}  // namespace lockstep::solvers::matrix
