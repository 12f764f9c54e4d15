#include "solvers/contraction/slices.hpp"

#include <algorithm>
#include <cmath>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/contraction/view_arguments.hpp"

namespace lockstep::solvers {
namespace {

bool has_channels_last(const Planes& w) { return w.channels > 1 && w.vector_stride < w.strides[1]; }

/// A weights gradient as the result of a contraction, which is all that sum_slices needs of one.
Contraction as_result(const Planes& w) {
    Axis filter{{w.sizes[1], w.strides[1]}, {w.sizes[0], w.strides[0]}};
    filter.insert(has_channels_last(w) ? filter.begin() : filter.end(), {w.channels, w.vector_stride});
    const View view{
        w.region.storage, size_of(w.region.storage.type), 0, simplified(filter), {{w.items, w.item_stride}}};
    return {1, view, view, view};
}

}  // namespace

Slicing slice_depth(const Contraction& part, std::int64_t wanted, std::int64_t tile_depth) {
    const std::int64_t depth = round_up(ceil_div(part.k(), wanted), tile_depth);
    return {ceil_div(part.k(), depth), depth};
}

double job_count(const Contraction& part, std::int64_t tile_m, std::int64_t tile_n, const Slicing& slicing) {
    return static_cast<double>(ceil_div(part.m(), tile_m) * ceil_div(part.n(), tile_n)) *
           static_cast<double>(part.batch * slicing.count);
}

std::int64_t launch_size(const Contraction& part, std::int64_t tile_m, std::int64_t tile_n, const Slicing& slicing) {
    return static_cast<std::int64_t>(std::min(job_count(part, tile_m, tile_n, slicing), 0x1p62));
}

double soft_maximum(std::initializer_list<double> times) {
    double sum = 0;
    for (const double time : times) sum += time * time * time * time;
    return std::sqrt(std::sqrt(sum));
}

double summing_cycles(const Contraction& part, const Slicing& slicing, const Profile& profile) {
    constexpr double launch = 6000;
    if (slicing.count == 1) return 0;
    const double results = job_count(part, 1, 1, slicing);
    return launch + results * static_cast<double>(size_of(arithmetic_type(part.a.storage.type))) / profile.bandwidth /
                        profile.cores;
}

View partial_results(const Contraction& part, const Slicing& slicing, Role role) {
    const std::int64_t m = part.m(), n = part.n();
    if (m * n > largest_size / part.batch)
        fail(ErrorKind::unsupported, "the output is too large to be summed in slices");
    const Tensor all{arithmetic_type(part.a.storage.type), {part.batch, slicing.count, n, m}};
    return {storage_of(role, all), full_alignment, m * n, {{m, 1}}, {{n, m}}};
}

void add_sizes_and_coefficients(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing) {
    launch.scalar("m", static_cast<std::uint32_t>(part.m()))
        .scalar("n", static_cast<std::uint32_t>(part.n()))
        .scalar("k", static_cast<std::uint32_t>(part.k()))
        .scalar("slices", static_cast<std::uint32_t>(slicing.count))
        .scalar("slice_depth", static_cast<std::uint32_t>(slicing.depth));
    if (slicing.needs_summing()) {
        launch.real("alpha", 1).real("beta", 0);
    } else {
        launch.alpha_and_beta();
    }
}

void add_contraction(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing) {
    add_sizes_and_coefficients(launch, part, slicing);
    ViewWriter views(launch, {&part.a, &part.b, &part.c});
    views.add('a', part.a, Access::read);
    views.add('b', part.b, Access::read);
    views.add('c', part.c, Access::write);
    views.add(part.fusion);
}

backend::Launch sum_slices(const Contraction& part, const Slicing& slicing, const DeviceInfo& device, Role role) {
    const int threads = group_size_for(device, 256);
    const int vector = part.m() % 4 == 0 && has_vectors(part.c, Along::rows, 4) ? 4 : 1;
    const std::int64_t results = part.m() * part.n() / vector;
    const Profile profile = profile_of(device);
    const std::int64_t enough_items = std::int64_t{profile.cores} * 4 * threads;
    int lanes = 1;
    while (profile.is_simt && lanes * 16 <= threads && lanes <= slicing.count / 4 &&
           results * part.batch * lanes < enough_items) {
        lanes *= 2;
    }

    LaunchBuilder launch("contraction/sum_slices.cl", "sum_slices", part.a.storage.type);
    launch.define("THREADS", threads)
        .define("C_VECTOR", vector)
        .define("OUTPUT", name_of(part.c.storage.type))
        .scalar("m", static_cast<std::uint32_t>(part.m()))
        .scalar("n", static_cast<std::uint32_t>(part.n()))
        .scalar("slices", static_cast<std::uint32_t>(slicing.count))
        .scalar("lanes", static_cast<std::uint32_t>(lanes))
        .alpha_and_beta()
        .buffer("parts", partial_results(part, slicing, role).storage, Access::read);
    ViewWriter views(launch, {&part.c});
    views.add('c', part.c, Access::write);
    views.add(part.fusion);
    const Effort effort{.steps = static_cast<double>(ceil_div(slicing.count, lanes))};
    return launch.in_grid(ceil_div(results, threads / lanes) * part.batch, threads, effort, device);
}

Plan in_slices(const Contraction& part, std::int64_t wanted, std::int64_t tile_depth, const DeviceInfo& device,
               const std::function<Plan(const Contraction&, const Slicing&)>& contract) {
    if (wanted < 1) fail(ErrorKind::unsupported, "there must be at least one slice");
    const Slicing slicing = slice_depth(part, wanted, tile_depth);
    if (slicing.count == 1) return contract(part, slicing);

    Contraction sliced = part;
    sliced.c = partial_results(part, slicing, partial_role);
    sliced.reads_c = false;
    sliced.fusion = {};
    Plan plan = contract(sliced, slicing);
    plan.steps.emplace_back(sum_slices(part, slicing, device, partial_role));
    plan.numerics.roundings += slicing.count;
    move_to_workspace(plan, partial_role, sliced.c.storage.extent);
    return plan;
}

Planes partial_filters(const Planes& w, const Slicing& slicing) {
    Planes partial = w;
    partial.region.storage = partial_results(as_result(w), slicing).storage;
    const std::int64_t taps = w.sizes[0] * w.sizes[1], tap_stride = has_channels_last(w) ? w.channels : 1;
    partial.strides = {w.sizes[1] * tap_stride, tap_stride};
    partial.vector_stride = has_channels_last(w) ? 1 : taps;
    partial.item_stride = taps * w.channels;
    return partial;
}

backend::Launch sum_filters(const Planes& w, const Slicing& slicing, const DeviceInfo& device) {
    return sum_slices(as_result(w), slicing, device);
}

}  // namespace lockstep::solvers
