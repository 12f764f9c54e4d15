#pragma once

#include "backend/backend.hpp"

namespace lockstep::ocl {

backend::Discovery discover();
backend::Discovery diagnose();
std::unique_ptr<backend::Handle> open(std::size_t index);

}  // namespace lockstep::ocl
