#include "generator.hpp"

#include <ATen/ATen.h>
#include <ATen/ScalarOps.h>

#include <array>
#include <cstring>
#include <map>
#include <mutex>

#include "capture.hpp"
#include "devices.hpp"

namespace lockstep::pytorch {
namespace {

class Generator final : public c10::GeneratorImpl {
public:
    Generator(c10::DeviceIndex device, std::uint64_t seed, std::uint64_t offset = 0)
        : GeneratorImpl({pytorch::device_type, device}, c10::DispatchKeySet(c10::DispatchKey::PrivateUse1)),
          state_{seed, offset} {}

    static c10::DeviceType device_type() { return pytorch::device_type; }

    void set_current_seed(std::uint64_t seed) override { state_ = {seed, 0}; }
    [[nodiscard]] std::uint64_t current_seed() const override { return state_.seed; }
    void set_offset(std::uint64_t offset) override { state_.offset = offset; }
    [[nodiscard]] std::uint64_t get_offset() const override { return state_.offset; }

    std::uint64_t seed() override {
        set_current_seed(c10::detail::getNonDeterministicRandom());
        return current_seed();
    }

    void set_state(const c10::TensorImpl& bytes) override {
        at::detail::check_rng_state(bytes);
        TORCH_CHECK(bytes.numel() == sizeof state_, "the state of a Lockstep generator has ", sizeof state_,
                    " bytes, not ", bytes.numel());
        std::memcpy(&state_, bytes.data(), sizeof state_);
    }

    [[nodiscard]] c10::intrusive_ptr<c10::TensorImpl> get_state() const override {
        const at::Tensor bytes = at::empty({sizeof state_}, at::TensorOptions(at::kByte));
        std::memcpy(bytes.data_ptr(), &state_, sizeof state_);
        return bytes.getIntrusivePtr();
    }

private:
    [[nodiscard]] Generator* clone_impl() const override {
        return new Generator(device().index(), state_.seed, state_.offset);
    }

    // Users store this in checkpoints.
    struct State {
        std::uint64_t seed, offset;
    } state_;
};

struct DefaultGenerators {
    std::mutex mutex;
    std::map<c10::DeviceIndex, at::Generator> by_device;
    std::uint64_t seed = c10::detail::getNonDeterministicRandom();  // Of those that are not yet made.

    static DefaultGenerators& only() {
        static auto* const all = new DefaultGenerators;
        return *all;
    }
};

}  // namespace

const at::Generator& default_generator(c10::DeviceIndex device) {
    device = checked(device);
    auto& [mutex, by_device, seed] = DefaultGenerators::only();
    const std::lock_guard lock(mutex);
    at::Generator& generator = by_device[device];
    if (!generator.defined()) generator = at::make_generator<Generator>(device, seed);
    return generator;
}

at::Generator new_generator(c10::DeviceIndex device) {
    return at::make_generator<Generator>(checked(device), c10::default_rng_seed_val);
}

void seed_default_generators(std::uint64_t seed) {
    DefaultGenerators& all = DefaultGenerators::only();
    const std::lock_guard lock(all.mutex);
    all.seed = seed;
    for (auto& [device, generator] : all.by_device) {
        const std::lock_guard drawing(generator.mutex());
        generator.set_current_seed(seed);
    }
}

Draw draw(const std::optional<at::Generator>& generator, c10::DeviceIndex device, std::int64_t count) {
    Capture::require_none();
    auto* chosen = at::get_generator_or_default<Generator>(generator, default_generator(device));
    const std::lock_guard lock(chosen->mutex_);
    const std::uint64_t first = chosen->get_offset();
    chosen->set_offset(first + static_cast<std::uint64_t>(count));
    return {static_cast<std::int64_t>(chosen->current_seed()), static_cast<std::int64_t>(first)};
}

std::tuple<at::Tensor, at::Tensor> draw_for(const at::Tensor& result, const std::optional<at::Generator>& generator) {
    if (Capture* capture = Capture::on(result.device().index()); capture != nullptr && !generator) {
        const at::Tensor stored = capture->stored_seed(result.numel());
        return {stored[0], stored[1]};
    }
    const auto [seed, first] = draw(generator, result.device().index(), result.numel());
    return {at::detail::scalar_tensor_static(seed, at::kLong, at::kCPU),
            at::detail::scalar_tensor_static(first, at::kLong, at::kCPU)};
}

}  // namespace lockstep::pytorch
