#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lockstep::ocl {

/// Values for clSetKernelArg that the driver has not been given yet.
class PendingArguments {
public:
    /// For local memory, `value` is null.
    void add(std::size_t index, std::size_t size, const void* value);
    /// In place of its own. The other is left with none.
    void take(PendingArguments& other);
    /// Sets them in the order in which they were added, and forgets them unless that fails.
    [[nodiscard]] cl_int give_to(cl_kernel kernel);

private:
    struct Argument {
        cl_uint index;
        bool has_value;
        std::size_t size, start;
    };

    std::vector<Argument> arguments_;
    std::vector<std::uint64_t> words_;  // Drivers read a cl_mem in place, so each value is aligned.
};

}  // namespace lockstep::ocl
