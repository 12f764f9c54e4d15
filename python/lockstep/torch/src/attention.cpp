// scaled_dot_product_attention. PyTorch composes the cases that are not chosen here of other operators.
#include <ATen/ExpandUtils.h>
#include <ATen/SDPBackend.h>
#include <ATen/native/transformers/attention.h>

#include "capture.hpp"
#include "generator.hpp"
#include "kernel.hpp"
#include "launch.hpp"
#include "memory.hpp"

namespace lockstep::pytorch {
namespace {

bool is_fusable(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                const std::optional<at::Tensor>& mask, bool has_groups) {
    const auto has_heads = [&](const at::Tensor& tensor) {
        return !tensor.is_nested() && tensor.dim() == 4 && tensor.sym_numel() > 0 &&
               tensor.sym_size(0) == query.sym_size(0);
    };
    const at::ScalarType type = query.scalar_type();
    if (type != at::kFloat && type != at::kHalf && type != at::kBFloat16) return false;
    if (!has_heads(query) || !has_heads(key) || !has_heads(value) || key.sym_size(1) != value.sym_size(1)) return false;
    if (has_groups || key.sym_size(1) == 1 ? query.sym_size(1) % key.sym_size(1) != 0
                                           : query.sym_size(1) != key.sym_size(1))
        return false;
    if (!mask || !mask->defined()) return true;
    const std::array logits{query.sym_size(0), query.sym_size(1), query.sym_size(2), key.sym_size(2)};
    return !(mask->requires_grad() && at::GradMode::is_enabled()) && at::is_expandable_to(mask->sym_sizes(), logits);
}

std::int64_t choose_attention(const at::Tensor& query, const at::Tensor& key, const at::Tensor& value,
                              const std::optional<at::Tensor>& mask, double /*dropout*/, bool /*is_causal*/,
                              std::optional<double> /*scale*/, bool has_groups) {
    const at::Context& settings = at::globalContext();
    const bool is_wanted = settings.userEnabledOverrideableSDP() || settings.userEnabledFlashSDP() ||
                           settings.userEnabledMemEfficientSDP() || settings.userEnabledCuDNNSDP();
    // torch.func has no rules for the fused operator.
    const bool is_transformed =
        c10::impl::tls_is_dispatch_key_included(c10::DispatchKey::FuncTorchDynamicLayerBackMode);
    const bool applies = is_wanted && !is_transformed && is_fusable(query, key, value, mask, has_groups);
    return static_cast<std::int64_t>(applies ? at::SDPBackend::overrideable : at::SDPBackend::math);
}

/// So that heads that were split from one projection can be joined again without a copy.
at::Tensor new_in_order_of(const at::Tensor& like, std::int64_t features) {
    const std::array shape{like.size(0), like.size(1), like.size(2), features};
    return like.new_empty_strided(shape, at::infer_dense_strides(shape, like.strides()));
}

/// From the arguments that both passes have, in this order.
Attention attention_of(const at::Tensor& q, const at::Tensor& k, const at::Tensor& v, const at::Tensor& mask,
                       const c10::IValue& dropout, const c10::IValue& is_causal, const c10::IValue& scale) {
    TORCH_CHECK(!mask.defined() || !is_causal.toBool(), "Explicit attn_mask should not be set when is_causal=True");
    return {.q = described(q),
            .k = described(k),
            .v = described(v),
            .scale = scale.toOptional<double>(),
            .causal = is_causal.toBool() ? Causal::top_left : Causal::no,
            .mask = mask.defined() ? std::optional(described(mask)) : std::nullopt,
            .dropout = dropout.toDouble()};
}

Results attend(Arguments given) {
    const at::Tensor &q = given[0].toTensor(), &k = given[1].toTensor(), &v = given[2].toTensor();
    const auto mask = unboxed<at::Tensor>(given[3]);
    Attention attention = attention_of(q, k, v, mask, given[4], given[5], given[7]);
    const at::Tensor y = new_in_order_of(q, v.size(3)), log_sums = new_tensor(q, q.sizes().slice(0, 3), at::kFloat);
    at::Tensor stored_seed;
    if (Capture* capture = Capture::on(q.device().index()); attention.dropout > 0 && capture != nullptr) {
        stored_seed = capture->stored_seed(log_sums.numel());
    } else if (attention.dropout > 0) {
        const Draw drawn = draw({}, q.device().index(), log_sums.numel());
        attention.seed = drawn.seed, attention.first_draw = drawn.first;
    }
    attention.y = described(y);
    attention.stored_seed = stored_seed.defined();
    attention.log_sums = true;
    run(attention, {q, k, v, mask, stored_seed, y, log_sums});
    const auto for_gradient = [&](std::int64_t number) {
        return stored_seed.defined() ? stored_seed : at::scalar_tensor(number, at::kLong);
    };
    const at::Tensor none;
    return {y,
            log_sums,
            none,
            none,
            q.size(2),
            k.size(2),
            for_gradient(attention.seed),
            for_gradient(attention.first_draw),
            none};
}

Results attention_gradient(Arguments given) {
    const at::Tensor &dy = given[0].toTensor(), &q = given[1].toTensor(), &k = given[2].toTensor(),
                     &v = given[3].toTensor(), &y = given[6].toTensor();
    const auto mask = unboxed<at::Tensor>(given[4]);
    TORCH_CHECK(!given[5].toBoolList()[3], "fused attention has no gradient for its mask");
    Attention attention = attention_of(q, k, v, mask, given[12], given[13], given[16]);
    attention.stored_seed = attention.dropout > 0 && given[14].toTensor().numel() == 2;
    const at::Tensor stored_seed = attention.stored_seed ? given[14].toTensor() : at::Tensor();
    if (attention.dropout > 0 && !attention.stored_seed) {
        attention.seed = given[14].toTensor().item<std::int64_t>();
        attention.first_draw = given[15].toTensor().item<std::int64_t>();
    }
    const at::Tensor dq = new_in_order_of(q, q.size(3)), dk = new_in_order_of(k, k.size(3)),
                     dv = new_in_order_of(v, v.size(3));
    attention.pass = Pass::backward;
    attention.y = described(y), attention.dy = described(dy);
    attention.dq = described(dq), attention.dk = described(dk), attention.dv = described(dv);
    run(attention, {q, k, v, mask, stored_seed, y, dy, dq, dk, dv});
    return {dq, dk, dv, at::Tensor()};
}

using at::native::_fused_sdp_choice_stub;
using at::native::RegisterPRIVATEUSE1Dispatch;
const RegisterPRIVATEUSE1Dispatch attention_choice(_fused_sdp_choice_stub, &choose_attention);

}  // namespace

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
    implement(library, "_scaled_dot_product_fused_attention_overrideable", Kernel(attend));
    implement(library, "_scaled_dot_product_fused_attention_overrideable_backward", Kernel(attention_gradient));
}

}  // namespace lockstep::pytorch
