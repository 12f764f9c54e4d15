#include "ocl/pending_arguments.hpp"

#include <cstring>

namespace lockstep::ocl {
namespace {

std::size_t words_of(std::size_t bytes) { return (bytes + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t); }

}  // namespace

void PendingArguments::add(std::size_t index, std::size_t size, const void* value) {
    const std::size_t start = words_.size();
    words_.resize(start + (value != nullptr ? words_of(size) : 0));
    arguments_.push_back({static_cast<cl_uint>(index), value != nullptr, size, start});
    if (value != nullptr) std::memcpy(&words_[start], value, size);
}

void PendingArguments::take(PendingArguments& other) {
    *this = other;  // A copy, so that each keeps memory that is in its own core's cache and large enough.
    other.arguments_.clear();
    other.words_.clear();
}

cl_int PendingArguments::give_to(cl_kernel kernel) {
    for (const auto& [index, has_value, size, start] : arguments_) {
        const cl_int status = clSetKernelArg(kernel, index, size, has_value ? &words_[start] : nullptr);
        if (status != CL_SUCCESS) return status;
    }
    arguments_.clear();
    words_.clear();
    return CL_SUCCESS;
}

}  // namespace lockstep::ocl
