#pragma once

#include <boost/compute/buffer.hpp>
#include <map>
#include <mutex>
#include <utility>

namespace lockstep::ocl {

/// A buffer that is no sub-buffer, and where `buffer` starts in it.
std::pair<boost::compute::buffer, std::size_t> root_of(const boost::compute::buffer& buffer);

/// Those of one buffer, each from some offset to its end. To release one while commands on the others run has crashed
/// PoCL 7 and NVIDIA's driver. So they are kept, and only released together and while the queue is idle.
class SubBuffers {
public:
    [[nodiscard]] boost::compute::buffer from(const boost::compute::buffer& whole, std::size_t offset);
    /// A driver may walk them all for each command.
    [[nodiscard]] bool are_many() const;
    void release();

private:
    mutable std::mutex mutex_;
    std::map<std::size_t, boost::compute::buffer> by_offset_;
};

}  // namespace lockstep::ocl
