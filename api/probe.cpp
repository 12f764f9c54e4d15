#include "api/probe.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>
#include <set>
#include <span>

#include "solvers/arithmetic.hpp"
#include "solvers/axis.hpp"
#include "solvers/problems/problems.hpp"
#include "verify/inputs.hpp"

namespace lockstep::api {
namespace {

constexpr double most_flops = 2e8, most_bytes = 64 << 20;
constexpr std::int64_t many_groups = 35;
constexpr std::int64_t widest_alignment = 16;  // In elements: no kernel has a variant for more.

/// The sides of a probe's matrix product. They are prime, and the largest exceed every tile.
struct Target {
    std::int64_t m, n, k, batch;
    bool may_grow;
    bool flips_a = false, flips_b = false;  // Of a real GEMM, where the same kernels read a factor either way.
};
constexpr Target wide{263, 257, 19, 2, true, true}, deep{37, 23, 1061, 1, true, false, true},
    cut_down{331, 67, 131, 3, false};

/// One thing about a problem that a probe may change.
template <class Kind>
struct Knob {
    std::int64_t wanted;
    std::function<std::int64_t(const Kind&)> get;
    std::function<void(Kind&, std::int64_t)> set;
};

template <class Kind>
Knob<Kind> knob_of(std::int64_t Kind::* member, std::int64_t wanted) {
    return {wanted, [=](const Kind& problem) { return problem.*member; },
            [=](Kind& problem, std::int64_t value) { problem.*member = value; }};
}

/// The least stride that holds `size` elements, and is a multiple of the same powers of two as `like`.
std::int64_t stride_like(std::int64_t like, std::int64_t size) {
    const auto alignment_of = [](std::int64_t stride) { return std::gcd(stride, widest_alignment); };
    while (alignment_of(size) != alignment_of(like)) ++size;
    return size;
}

std::vector<Knob<Gemm>> knobs_of(const Gemm& /*gemm*/, const Target& target) {
    return {knob_of(&Gemm::batch, target.batch), knob_of(&Gemm::k, target.k), knob_of(&Gemm::m, target.m),
            knob_of(&Gemm::n, target.n)};
}

struct MatrixFields {
    std::optional<std::int64_t> Gemm::*ld, Gemm::*stride;
    Dims Gemm::* offsets;
};
constexpr std::array<MatrixFields, 4> matrices{{{&Gemm::lda, &Gemm::stride_a, &Gemm::offsets_a},
                                                {&Gemm::ldb, &Gemm::stride_b, &Gemm::offsets_b},
                                                {&Gemm::ldc, &Gemm::stride_c, &Gemm::offsets_c},
                                                {&Gemm::ldd, &Gemm::stride_d, &Gemm::offsets_d}}};

Gemm packed(Gemm gemm) {
    for (const auto& [ld, stride, offsets] : matrices) {
        gemm.*ld = gemm.*stride = std::nullopt;
        (gemm.*offsets).clear();
    }
    return gemm;
}

/// With strides and offsets that suit its new sizes, and are aligned as the original's are.
Gemm laid_out(const Gemm& changed, const Gemm& original) {
    const auto used = std::span(matrices).first(original.separate_output ? 4 : 3);
    Gemm gemm = packed(changed);
    const Gemm tight = solvers::validate(gemm);
    for (const auto& [ld, stride, offsets] : used) gemm.*ld = stride_like(*(original.*ld), *(tight.*ld));
    const Gemm padded = solvers::validate(gemm);
    for (const auto& [ld, stride, offsets] : used) {
        if (const Dims& given = original.*offsets; !given.empty()) {
            const std::int64_t room = stride_like(0, *(padded.*stride) + widest_alignment);
            const auto common = [](std::int64_t a, std::int64_t b) { return std::gcd(a, b); };
            const std::int64_t shift =
                std::accumulate(given.begin(), given.end(), widest_alignment, common) % widest_alignment;
            for (std::int64_t i = 0; i < gemm.batch; ++i) (gemm.*offsets).push_back(i * room + (i == 0 ? shift : 0));
            continue;
        }
        const bool is_shared = original.batch > 1 && original.*stride == 0;
        gemm.*stride = is_shared ? 0 : stride_like(original.batch > 1 ? *(original.*stride) : 0, *(padded.*stride));
    }
    return solvers::validate(gemm);
}

std::vector<Knob<Convolution>> knobs_of(const Convolution& conv, const Target& target) {
    const std::int64_t taps = std::reduce(conv.filter.begin(), conv.filter.end(), std::int64_t{1}, std::multiplies());
    const auto with_taps = [&](std::int64_t side) { return side / taps + 1; };
    std::int64_t pixels = target.m, inputs = with_taps(target.k), outputs = target.n;
    if (conv.direction == Direction::backward_data) std::swap(inputs, outputs);
    if (conv.direction == Direction::backward_weights) pixels = target.k, inputs = with_taps(target.m);
    const std::int64_t lanes = std::max(
        {solvers::lanes_of(conv.layout), solvers::lanes_of(*conv.w_layout), solvers::lanes_of(*conv.y_layout)});

    // Groups stand in for GEMM's batches, and there are always several images.
    constexpr std::int64_t images = 2;
    std::vector<Knob<Convolution>> knobs{knob_of(&Convolution::batch, images)};
    knobs.push_back({target.batch, [](const Convolution& c) { return c.groups; },
                     [](Convolution& c, std::int64_t groups) {
                         c.in_channels = c.in_channels / c.groups * groups;
                         c.out_channels = c.out_channels / c.groups * groups;
                         c.groups = groups;
                     }});
    for (const auto& [member, wanted] :
         {std::pair{&Convolution::in_channels, inputs}, std::pair{&Convolution::out_channels, outputs}}) {
        knobs.push_back({solvers::round_up(wanted, lanes),
                         [channels = member](const Convolution& c) { return c.*channels / c.groups; },
                         [channels = member](Convolution& c, std::int64_t each) { c.*channels = each * c.groups; }});
    }
    const auto side = static_cast<std::int64_t>(
        std::pow(static_cast<double>(pixels) / images, 1 / static_cast<double>(conv.image.size())));
    for (std::size_t axis = 0; axis < conv.image.size(); ++axis) {
        const std::int64_t reach = (conv.filter[axis] - 1) * conv.dilation[axis] + 1;
        const std::int64_t steps = side - 1 + static_cast<std::int64_t>(axis);
        const std::int64_t padding =
            conv.padding[axis] + (conv.padding_end.empty() ? conv.padding : conv.padding_end)[axis];
        knobs.push_back({conv.transposed ? steps + 1 + solvers::ceil_div(padding, conv.stride[axis])
                                         : steps * conv.stride[axis] + std::max<std::int64_t>(reach - padding, 1),
                         [=](const Convolution& c) { return c.image[axis]; },
                         [=](Convolution& c, std::int64_t size) { c.image[axis] = size; }});
    }
    return knobs;
}

constexpr std::array tensor_strides{&Convolution::x_strides, &Convolution::w_strides, &Convolution::y_strides};

Convolution packed(Convolution conv) {
    for (const auto strides : tensor_strides) (conv.*strides).clear();
    return conv;
}

/// In the same order, with gaps and repeats on the same axes.
Dims strides_like(const Tensor& like, const Dims& shape) {
    Dims strides(shape.size());
    std::int64_t span = 1, like_span = 1;
    for (const std::size_t axis : solvers::axes_by_stride(like)) {
        const std::int64_t given = like.strides[axis];
        if (given == 0) continue;
        strides[axis] = given == like_span ? span : stride_like(given, span + 1);
        span = strides[axis] * shape[axis];
        like_span = given * like.shape[axis];
    }
    return strides;
}

Convolution laid_out(const Convolution& changed, const Convolution& original) {
    Convolution conv = solvers::validate(packed(changed));
    const std::vector<Tensor> wanted = solvers::operands(conv), like = solvers::operands(original);
    for (std::size_t i = 0; i < tensor_strides.size(); ++i) {
        if (!(original.*tensor_strides.at(i)).empty())
            conv.*tensor_strides.at(i) = strides_like(like[i], wanted[i].shape);
    }
    return solvers::validate(conv);
}

/// The wanted value, its neighbours, which have every remainder, and then round ones, which tiles divide.
std::vector<std::int64_t> values_to_try(std::int64_t wanted, std::int64_t present) {
    std::vector<std::int64_t> values(widest_alignment);
    std::iota(values.begin(), values.end(), wanted);
    for (auto round = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(wanted + widest_alignment));
         round < present; round *= 2) {
        values.push_back(round);
    }
    return values;
}

bool is_small(const Problem& problem) {
    double bytes = 0;
    for (const Tensor& tensor : solvers::operands(problem)) bytes += static_cast<double>(bytes_of(tensor));
    return verify::flops_of(problem) <= most_flops && bytes <= most_bytes;
}

/// Changes a problem one knob at a time, for as long as its kernels stay the same.
template <class Kind>
class Shrinker {
public:
    Shrinker(const solvers::Task& task, const solvers::Solver& solver, const solvers::Config& config,
             const backend::DeviceInfo& device)
        : task_(task), solver_(solver), config_(config), device_(device), needed_(*kernels_of(original())) {}

    [[nodiscard]] Kind toward(const Target& target) const {
        Kind probe = original();
        const std::vector<Knob<Kind>> knobs = knobs_of(probe, target);
        for (const bool keeps_kernels : {true, true, false}) {  // One knob may free another, so twice.
            if (!keeps_kernels && is_small(probe)) break;
            adopt(probe, [](Kind&) {}, keeps_kernels);  // Its strides may be huge, whatever its sizes.
            for (const Knob<Kind>& knob : knobs) {
                const std::int64_t present = knob.get(probe);
                for (const std::int64_t value : values_to_try(knob.wanted, present)) {
                    if (value == present || (value > present && (!target.may_grow || !keeps_kernels))) break;
                    if (adopt(probe, [&](Kind& changed) { knob.set(changed, value); }, keeps_kernels)) break;
                }
            }
        }
        if constexpr (std::is_same_v<Kind, Gemm>) {
            const auto flip = [&](Transpose Gemm::* transpose) {
                const Transpose other = probe.*transpose == Transpose::no ? Transpose::yes : Transpose::no;
                if (!solvers::is_complex(probe.type))
                    adopt(probe, [&](Gemm& changed) { changed.*transpose = other; }, true);
            };
            if (target.flips_a) flip(&Gemm::trans_a);
            if (target.flips_b) flip(&Gemm::trans_b);
        } else {
            // Groups this small may be the lanes of a vector, so there must be several vectors of them.
            const Knob<Kind>& groups = knobs.at(1);
            Kind crowded = probe;
            groups.set(crowded, many_groups);
            if (target.may_grow && original().groups > 1 && verify::flops_of(packed(crowded)) <= most_flops / 10) {
                adopt(probe, [&](Kind& changed) { changed = crowded; }, true);
            }
        }
        if (target.may_grow) adopt(probe, [](Kind& changed) { changed.beta = 1; }, true);
        // The caller's clamp could hide any sum, so only one probe has it.
        if (target.may_grow && probe.activation != Activation{}) probe.activation = {.slope = 2};
        if constexpr (requires { probe.alpha_imag; }) {
            if (solvers::is_complex(probe.type))
                probe.alpha_imag = -probe.alpha_imag, probe.beta_imag = solvers::reads_output(probe) ? 2 : 0;
        }
        probe.alpha = 2;
        probe.beta *= -3;
        if (probe.beta == 0) probe.beta = 0;  // Not -0, which would show in its command.
        return probe;
    }

private:
    using Kernels = std::set<std::pair<backend::Program, std::string>>;

    [[nodiscard]] const Kind& original() const { return std::get<Kind>(task_.problem); }

    [[nodiscard]] std::optional<Kernels> kernels_of(const Kind& problem) const {
        const solvers::Task task{problem, task_.alignment};
        if (solver_.refusal(task, device_)) return std::nullopt;
        const backend::Plan plan = solver_.plan(task, device_, config_);
        if (plan.workspace > device_.max_allocation) return std::nullopt;
        Kernels kernels;
        for (const backend::Launch* launch : launches_of(plan)) kernels.emplace(launch->program, launch->entry);
        return kernels;
    }

    bool adopt(Kind& probe, const std::function<void(Kind&)>& change, bool keeps_kernels) const {
        try {
            Kind changed = probe;
            change(changed);
            changed = laid_out(changed, original());
            if (!is_small(changed) && verify::flops_of(changed) > verify::flops_of(probe)) return false;
            const std::optional<Kernels> kernels = kernels_of(changed);
            if (!kernels || (keeps_kernels && *kernels != needed_)) return false;
            probe = std::move(changed);
            return true;
        } catch (const Error&) {  // The sizes make no problem, or the config does not fit it.
            return false;
        }
    }

    const solvers::Task& task_;
    const solvers::Solver& solver_;
    const solvers::Config& config_;
    const backend::DeviceInfo& device_;
    Kernels needed_;
};

template <class Kind>
std::vector<Problem> probes_by(const Shrinker<Kind>& shrinker) {
    std::vector<Problem> probes;
    for (const Target& target : {wide, deep, cut_down}) {
        const Problem probe = shrinker.toward(target);
        if (std::ranges::find(probes, probe) == probes.end()) probes.push_back(probe);
    }
    return probes;
}

template <class Kind>
std::string key_at_fixed_sizes(Kind problem) {
    for (const Knob<Kind>& knob : knobs_of(problem, deep)) knob.set(problem, knob.wanted);
    return key_of(packed(problem));
}

}  // namespace

std::vector<Problem> probes_for(const solvers::Task& task, const solvers::Solver& solver, const solvers::Config& config,
                                const backend::DeviceInfo& device) {
    if (std::holds_alternative<Gemm>(task.problem)) return probes_by(Shrinker<Gemm>(task, solver, config, device));
    return probes_by(Shrinker<Convolution>(task, solver, config, device));
}

std::string kind_of(const Problem& problem) {
    if (const auto* conv = std::get_if<Convolution>(&problem)) return key_at_fixed_sizes(*conv);
    Gemm gemm = std::get<Gemm>(problem);
    if (!solvers::is_complex(gemm.type)) gemm.trans_a = gemm.trans_b = Transpose::no;
    return key_at_fixed_sizes(gemm);
}

}  // namespace lockstep::api
