#pragma once

#include <boost/compute/buffer.hpp>
#include <boost/compute/command_queue.hpp>
#include <cstddef>
#include <memory>

namespace lockstep::ocl {

/// Moves large transfers through page-locked memory, on several threads. NVIDIA's driver does that on one, which is far
/// slower than the bus, above all into pages that have never been touched.
class Staging {
public:
    static constexpr std::size_t slot_bytes = std::size_t{2} << 20;
    /// Below this, starting the threads costs about what they save.
    static constexpr std::size_t least_bytes = 4 * slot_bytes;

    /// The queue must be in order. Null if the driver has no such memory to give.
    static std::unique_ptr<Staging> on(cl_command_queue queue, std::size_t threads);
    Staging(const Staging&) = delete;
    Staging& operator=(const Staging&) = delete;
    ~Staging();

    // Both wait for themselves. Finish the queue first: its work may still be using the host's memory, and the threads
    // would all spin while they wait for it.
    [[nodiscard]] cl_int write(cl_mem to, std::size_t offset, const void* from, std::size_t bytes);
    [[nodiscard]] cl_int read(cl_mem from, std::size_t offset, void* to, std::size_t bytes);

private:
    Staging(cl_command_queue queue, std::size_t threads);

    template <class Move>
    cl_int in_pieces(std::size_t bytes, const Move& move);

    boost::compute::command_queue queue_;
    std::size_t threads_;
    boost::compute::buffer buffer_;
    std::byte* slots_;  // One for each thread.
};

}  // namespace lockstep::ocl
