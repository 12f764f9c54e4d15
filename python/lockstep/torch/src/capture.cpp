#include "capture.hpp"

#include <ATen/ATen.h>

#include "devices.hpp"

namespace lockstep::pytorch {
namespace {

thread_local Capture* capture_of_thread = nullptr;

}  // namespace

Capture::Capture(c10::DeviceIndex device) : device_(device), handle_(handle_of(device)), graph_(handle_) {
    capture_of_thread = this;
}

Capture::~Capture() { capture_of_thread = nullptr; }

Capture* Capture::on(c10::DeviceIndex device) {
    TORCH_CHECK(capture_of_thread == nullptr || capture_of_thread->device_ == device, "it is on another device");
    return capture_of_thread;
}

void Capture::require_none() { TORCH_CHECK(capture_of_thread == nullptr, "it needs values or a seed from the host"); }

at::Tensor Capture::stored_seed(std::int64_t count) {
    return stored_seeds_.emplace_back(at::empty({2}, at::TensorOptions(at::kLong).device(device_type, device_)), count)
        .first;
}

void Capture::add(const Problem& problem, const std::vector<Buffer>& operands) {
    static_cast<void>(handle_.workspace_size(problem));
    graph_.add(problem, operands);
}

}  // namespace lockstep::pytorch
