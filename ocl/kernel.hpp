#pragma once

#include <boost/compute/kernel.hpp>
#include <memory>

#include "backend/handle.hpp"

namespace lockstep::ocl {

class Queue;

/// With `has_block`, its code takes the scalars as one ScalarBlock.
std::unique_ptr<backend::Kernel> kernel_on(std::shared_ptr<Queue> queue, boost::compute::kernel kernel,
                                           backend::Signature signature, bool has_block);

}  // namespace lockstep::ocl
