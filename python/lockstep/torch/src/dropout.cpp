// The one random operator that a step of training runs many times. The others are in _operators/random.py.
#include "generator.hpp"
#include "kernel.hpp"
#include "launch.hpp"

namespace lockstep::pytorch {
namespace {

std::tuple<at::Tensor, at::Tensor> dropout(const at::Tensor& x, double chance, std::optional<bool> is_training) {
    if (is_training == false) return {x.clone(), at::ones_like(x, at::kBool)};
    const at::Tensor y = at::empty_like(x), mask = at::empty_like(x, at::kBool);
    const auto [seed, first] = draw_for(x, {});
    MapCall("mask = uniform(seed, first + index()) >= chance; y = x * mask * scale")
        .input("x", x)
        .input("seed", seed)
        .input("first", first)
        .scalar("chance", chance)
        .scalar("scale", chance < 1 ? 1 / (1 - chance) : 0.0)
        .output("y", y)
        .output("mask", mask)
        .run();
    return {y, mask};
}

}  // namespace

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) { implement(library, "native_dropout", dropout); }

}  // namespace lockstep::pytorch
