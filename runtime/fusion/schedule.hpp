#pragma once

#include <functional>
#include <list>
#include <map>
#include <set>
#include <vector>

#include "backend/handle.hpp"
#include "lockstep/handle.hpp"
#include "ops/operand.hpp"

// A graph's calls as the passes of this folder see them.
namespace lockstep::runtime::fusion {

using backend::Memory;
using backend::Range;

/// Of a GEMM or a convolution, after its two factors.
inline constexpr std::size_t result_operand = 2;

/// From a tensor's first element to its last.
Range extent_of(const Buffer& buffer, const Tensor& tensor);
bool overlap(const Range& first, const Range& second);
bool is_same(const Range& first, const Range& second);

struct Step {
    /// Throws as the call would for a bad problem, or for buffers that are too short or overlap.
    Step(const Problem& given, std::vector<Buffer> its_buffers, Options its_options = {});

    [[nodiscard]] Range extent(std::size_t operand) const { return extents[operand]; }
    [[nodiscard]] bool reads(const Range& range) const;
    [[nodiscard]] bool writes(const Range& range) const;
    [[nodiscard]] bool touches(const Range& range) const { return reads(range) || writes(range); }
    /// Whether their order matters.
    [[nodiscard]] bool conflicts_with(const Step& other) const;
    /// A call that has options is left as it is.
    [[nodiscard]] bool is_free() const;

    Problem problem;
    std::vector<Buffer> buffers;
    Options options;
    std::vector<ops::Operand> operands;
    std::vector<Range> extents;
};

struct Schedule {
    using Place = std::list<Step>::iterator;

    std::list<Step> steps;
    std::set<const Memory*> transient;  ///< What only the graph's own calls can read.
    std::set<const Memory*> weights;
    /// Whether a fast solver takes the call.
    std::function<bool(const Step&)> runs_fast;
    std::function<std::size_t(const Step&)> launches_of;
    /// Whether the device's convolutions of that type are faster in NHWC.
    std::function<bool(DataType)> prefers_channels_last;

    [[nodiscard]] Buffer new_intermediate(std::size_t bytes);
    /// Whether the caller, or a step after this one, may read it.
    [[nodiscard]] bool is_needed_after(Place step, const Range& range) const;
    /// Whether a step may pass all those between the two.
    [[nodiscard]] static bool commutes_between(const Step& step, Place first, Place last);
    /// Has the steps from `first` to before `last` use a buffer in the place of that memory.
    static void replace_memory(Place first, Place last, const Memory* memory, const Buffer& buffer);
    /// How many steps write each. A workspace counts as two.
    [[nodiscard]] std::map<const Memory*, int> writers() const;
    /// The weights that no step writes, and the intermediates that one step makes of those alone.
    [[nodiscard]] std::set<const Memory*> constants() const;
};

/// Gives each GEMM and convolution the batch norm, residual and activation that follow it, as far as its kernel can.
void fuse_into_products(Schedule& schedule);
/// Joins expressions, reductions, softmax and norms into Maps, and drops the results that nothing reads.
void fuse_maps(Schedule& schedule);
/// Gives each product the Map that follows it, if that is a function of its result alone and saves a launch.
void fuse_epilogues(Schedule& schedule);
/// Drops each step that computes what an earlier one has.
void drop_repetitions(Schedule& schedule);
/// Runs short Maps that are alike, and do not wait for each other, as a MapEach.
void join_small_maps(Schedule& schedule);
/// Runs the products of one vector with several constant matrices as one. It copies those that have up to
/// `longest_matrix` bytes, and no more than `room` in all.
void join_vector_products(Schedule& schedule, std::size_t longest_matrix, std::size_t room);
/// Keeps the images between convolutions with their channels last.
void put_channels_last(Schedule& schedule);

}  // namespace lockstep::runtime::fusion
