#pragma once

#include <string>

#include "solvers/common/correlation.hpp"
#include "solvers/solver.hpp"

// The host's side of kernels/tiled/planes.h.
namespace lockstep::solvers::tiled {

enum class Vectors { none, of_rows, of_channels };

/// Whether a tensor has aligned vectors of four of this kind, each all inside the image or all outside.
bool has_vectors(const Task& task, const Planes& planes, Vectors kind);

bool is_channels_last(const Planes& planes);

/// How many tiles there are along each axis of a tensor.
struct TileCounts {
    std::int64_t items, channels, down, across;
};

/// Which tiles neighbouring work-items take.
enum class TileOrder { channels_first, items_last, channels_last };

/// Writes the launch of a kernel that includes planes.h.
class PlanesLaunch : public LaunchBuilder {
public:
    /// `largest` bounds every offset and the number of tiles.
    PlanesLaunch(std::string_view file, std::string entry, DataType input, DataType output, std::int64_t largest,
                 const DeviceInfo& device);
    PlanesLaunch(const PlanesLaunch&) = delete;
    PlanesLaunch& operator=(const PlanesLaunch&) = delete;

    void index(std::string name, std::int64_t value) { indices_.value(std::move(name), value); }
    /// Adds `count`, which it returns, and TILING_PARAMETERS.
    std::int64_t add_tiling(const TileCounts& counts, TileOrder order);
    /// Adds the pointer `name` and PLANES_PARAMETERS(name), and defines NAME_DENSE and NAME_VECTORS.
    void add_planes(char name, const Planes& planes, Access access, Vectors vectors);
    /// Adds the pointer `w`, and its strides: w_group, w_written, w_read, w_row and w_column.
    void add_filters(const Correlation& conv);
    /// Adds FUSION_PARAMETERS, after the written planes.
    void add_ending(const Convolution& conv, std::shared_ptr<const InlineEpilogue> epilogue = {});

private:
    IndexWriter indices_;
    bool writes_channel_vectors_ = false;
};

/// A bound on the offsets into the three tensors, and on the parts of them that the kernels add up.
std::int64_t largest_span(const Correlation& conv);

}  // namespace lockstep::solvers::tiled
