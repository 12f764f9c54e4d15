#include "ocl/sub_buffers.hpp"

namespace lockstep::ocl {

namespace compute = boost::compute;

std::pair<compute::buffer, std::size_t> root_of(const compute::buffer& buffer) {
    auto* const parent = buffer.get_info<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
    if (parent == nullptr) return {buffer, 0};
    return {compute::buffer(parent), buffer.get_info<std::size_t>(CL_MEM_OFFSET)};
}

compute::buffer SubBuffers::from(const compute::buffer& whole, std::size_t offset) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = by_offset_.find(offset); known != by_offset_.end()) return known->second;
    auto [root, start] = root_of(whole);  // A sub-buffer cannot have its own.
    return by_offset_.emplace(offset, root.create_subbuffer(0, start + offset, whole.size() - offset)).first->second;
}

bool SubBuffers::are_many() const {
    constexpr std::size_t few = 64;
    const std::scoped_lock lock(mutex_);
    return by_offset_.size() > few;
}

void SubBuffers::release() {
    const std::scoped_lock lock(mutex_);
    by_offset_.clear();
}

}  // namespace lockstep::ocl
