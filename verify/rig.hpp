#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lockstep/handle.hpp"
#include "verify/array.hpp"
#include "verify/guarded_buffer.hpp"
#include "verify/inputs.hpp"
#include "verify/reference.hpp"

namespace lockstep::verify {

struct Placement {
    /// By operand: how many elements (or parts of complex ones) past a multiple of 256 bytes it starts. Missing ones
    /// are 0.
    std::vector<std::int64_t> offsets{};
    /// Without guard bands a buffer ends with its operand, so that a tool such as Oclgrind sees stray reads.
    bool guards = true;
    /// Bytes of workspace past what the call asks for, with which a solver may pack operands that are not aligned.
    std::size_t spare_workspace = 0;
};

/// What one call left behind.
struct Outcome {
    Array output;
    std::string damage;  ///< The first guard band, gap or input that changed. Empty if none did.
    Numerics numerics{};
};

/// A problem's operands on a device, between guard bands. Errors of the library pass through.
class Rig {
public:
    /// Keeps references to both `handle` and `inputs`.
    Rig(Handle& handle, const Inputs& inputs, const Placement& placement = {});
    Rig(Handle& handle, Inputs&& inputs, const Placement& placement = {}) = delete;

    /// One call on the inputs as they were given, whatever ran before. Unless `options` has a workspace, the call gets
    /// a guarded and poisoned one of exactly the size that it asks for.
    [[nodiscard]] Outcome run(const Options& options = {});

    /// Seconds for each of `calls` calls enqueued back to back, after one that is not timed.
    [[nodiscard]] double time(const Options& options, int calls);

    /// One call on whatever the buffers hold, with no wait and no check.
    void enqueue(const Options& options);

    [[nodiscard]] const Buffer& buffer(std::size_t operand) const { return buffers_.at(operand).inside(); }

private:
    const std::vector<Buffer>& operands_for(const Options& options);

    Handle& handle_;
    const Inputs& inputs_;
    bool guards_;
    std::size_t spare_workspace_;
    std::vector<GuardedBuffer> buffers_;
    std::vector<Buffer> operands_;
    std::map<std::size_t, std::vector<Buffer>> with_constant_;  // By its position.
    bool output_is_fresh_ = true;
};

/// Damage if there is any, else the reference's verdict on the output.
Verdict judge(const Outcome& outcome, const Reference& reference);

}  // namespace lockstep::verify
