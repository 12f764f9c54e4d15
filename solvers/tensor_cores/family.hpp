#pragma once

#include "solvers/contraction/family.hpp"
#include "solvers/contraction/slices.hpp"
#include "solvers/tensor_cores/inputs.hpp"

namespace lockstep::solvers::tensor_cores {

/// What a kernel of kernels/tensor_cores/ is built with, whichever its main loop.
struct Shape {
    int tile_m, tile_n, stages;
    int buffers, chunk;  ///< Through which a warp or a warpgroup stores C, and the columns in each.
};

/// What the families for matrix units share: types, packed inputs and slices.
class TensorCoreFamily : public Family {
public:
    [[nodiscard]] bool runs_epilogues() const final { return true; }
    [[nodiscard]] bool needs_vectors() const final { return true; }
    [[nodiscard]] bool mends(const Contraction& part, const DeviceInfo& device, const Config& config) const final;
    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const final;
    [[nodiscard]] Objection drawback(const Contraction& part, const DeviceInfo& device) const override;
    [[nodiscard]] std::vector<Config> configs(const Contraction& part, const DeviceInfo& device) const final;
    [[nodiscard]] Plan plan(const Contraction& part, const DeviceInfo& device, const Config& config) const final;

protected:
    /// Of a tile.
    [[nodiscard]] virtual int depth_bytes() const = 0;
    [[nodiscard]] virtual Objection device_refusal(const DeviceInfo& device) const = 0;
    /// Of the inputs' type and layout, on a device that it takes.
    [[nodiscard]] virtual Objection input_refusal(const Contraction& part, const DeviceInfo& device) const;
    /// Whether its loaders take only vectors_of an input, so that others are packed. The real sums of such factors are
    /// truncated.
    [[nodiscard]] virtual bool has_short_factors(const Contraction& /*part*/, const DeviceInfo& /*device*/) const {
        return true;
    }
    // The next four are given A and B after packing, and the last a C that holds the slices' results if those need
    // summing.
    [[nodiscard]] virtual bool can_mend(const Contraction& /*part*/, const DeviceInfo& /*device*/,
                                        const Config& /*config*/) const {
        return false;
    }
    [[nodiscard]] virtual bool joins_slices(const Contraction& /*part*/, const DeviceInfo& /*device*/,
                                            const Config& /*config*/) const {
        return false;
    }
    [[nodiscard]] virtual std::vector<Config> ranked_configs(const Contraction& part,
                                                             const DeviceInfo& device) const = 0;
    [[nodiscard]] virtual Plan contract(const Contraction& part, const Slicing& slicing, const DeviceInfo& device,
                                        const Config& config) const = 0;

private:
    [[nodiscard]] Packings packings_on(const DeviceInfo& device, const Contraction& part, bool widens) const;
};

/// All but i8 and complex numbers.
Features real_features();

/// Adds the options of the shared parts, and CONTRACTION_PARAMETERS. `inputs` says how A and B are read.
void add_shared_parts(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing, const Shape& shape,
                      const std::array<Vectors, 2>& inputs);

/// With those, for short factors.
LaunchBuilder contraction_launch(std::string_view file, std::string entry, const Contraction& part,
                                 const Slicing& slicing, const Shape& shape);

/// Adds PHASE_PARAMETERS of kernels/tensor_cores/schedule.h.
void add_phases(LaunchBuilder& launch, const Contraction& part);

/// The jobs of a kernel that uses the part's Phases.
double phased_job_count(const Contraction& part, int tile_m, int tile_n);

/// If the slices are joined, adds JOINING_PARAMETERS, and gives the place of their sums. `words` are the registers that
/// other slices' sums may take.
Storage add_joining(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing, std::pair<int, int> tile,
                    int words);

/// What that adds to a job, in which one group reads the sums of all slices.
double joining_cycles(int tile_m, int tile_n, std::int64_t slices);

/// The host's time for a launch, which is longer than a short kernel's.
constexpr double enqueuing_cycles = 8000;

/// Whether joining is quicker than a second launch, and there is a counter for each of a tile's `warp_tiles`.
bool is_worth_joining(const Contraction& part, int tile_m, int tile_n, std::int64_t slices, int warp_tiles);

/// The elements in a tile's depth of so many bytes.
std::int64_t tile_depth(const Contraction& part, int bytes);

/// The bytes of a stage: a tile of A and one of B.
int stage_bytes(int tile_m, int tile_n, bool b_is_along_depth, int depth_bytes);

/// How many rows of C can be moved at a time: 8, 4, 2 or 1.
std::int64_t output_vector(const View& c);

}  // namespace lockstep::solvers::tensor_cores
