#include "solvers/cpu/launches.hpp"

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/contraction/view_arguments.hpp"

namespace lockstep::solvers::cpu {
namespace {

LaunchBuilder launch_of(const std::string& name, DataType input, const Microkernel& microkernel) {
    LaunchBuilder launch("cpu/" + name + ".cl", "cpu_" + name, input);
    return launch.define("INPUT", name_of(input))
        .define("LANES", microkernel.lanes)
        .define("LONGEST_RUNS", std::int64_t{longest_runs} * microkernel.interleave);
}

/// Starts a product's launch, up to its alpha and beta.
LaunchBuilder launch_of(const std::string& name, const Contraction& part, const Blocking& blocking) {
    LaunchBuilder launch = launch_of(name, part.a.storage.type, blocking.microkernel);
    launch.define("OUTPUT", name_of(part.c.storage.type))
        .scalar("m", static_cast<std::uint32_t>(part.m()))
        .scalar("n", static_cast<std::uint32_t>(part.n()))
        .scalar("k", static_cast<std::uint32_t>(part.k()))
        .scalar("blocks_m", static_cast<std::uint32_t>(blocking.blocks_m))
        .scalar("slices", static_cast<std::uint32_t>(blocking.slicing.count))
        .scalar("slice_depth", static_cast<std::uint32_t>(blocking.slicing.depth));
    return blocking.slicing.count > 1 ? launch.real("alpha", 1).real("beta", 0) : launch.alpha_and_beta();
}

/// Adds SOURCE_PARAMETERS.
void add_source(LaunchBuilder& launch, ViewWriter& views, char name, const View& view, const Microkernel& microkernel,
                Form form = Form::unpacked) {
    // A factor in strips is only prefetched, one strip after another.
    Reading reading = reading_of(view, microkernel);
    if (form != Form::unpacked) reading.along = form == Form::row_strips ? Along::columns : Along::rows;
    const Storage& storage = view.storage;
    views.add(name, view, Access::read);
    launch.scalar(concat(name, "_start"), storage.start)
        .scalar(concat(name, "_extent"), static_cast<std::int64_t>(storage.extent / size_of(storage.type)))
        .scalar(concat(name, "_pitch"), static_cast<std::uint32_t>(reading.pitch))
        .scalar(concat(name, "_along_depth"), reading.along == Along::columns ? 1U : 0U);
}

/// Adds the parameters of kernels/cpu/shares.h, and gives the number of groups.
std::int64_t add_claims(LaunchBuilder& launch, std::int64_t shares, const Blocking& blocking,
                        const DeviceInfo& device) {
    constexpr std::int64_t counters = backend::counter_count, in_cache_line = 16;
    if (shares > largest_size) fail(ErrorKind::unsupported, "there are over 2^31 blocks");
    const std::int64_t groups = std::min<std::int64_t>({shares, device.compute_units, counters - 1});
    // Packing a vector of A takes as long as some 16 multiply-adds.
    const std::int64_t packing =
        blocking.forms.a == Form::unpacked ? std::int64_t{16} * blocking.microkernel.speed / blocking.columns : 0;
    launch.scalar("shares", static_cast<std::uint32_t>(shares))
        .scalar("worth_packing", static_cast<std::uint32_t>(packing + 1))
        .scalar("counter_spacing", static_cast<std::uint32_t>(std::min(in_cache_line, counters / (groups + 1))))
        .counters(counters);
    return groups;
}

std::int64_t strip_of(const View& view, Form form) {
    return form == Form::unpacked ? 0 : (form == Form::row_strips ? view.rows : view.columns).at(1).stride;
}

}  // namespace

Axis strips_of(std::int64_t count, std::int64_t lanes, std::int64_t strip) {
    return {{lanes, 1}, {ceil_div(count, lanes), strip}};
}

// Tiles and squares are read and written whole, and an odd number of cache lines spreads the strips over the sets.
std::int64_t strip_size(std::int64_t vectors, std::int64_t lanes) {
    return (ceil_div(round_up(vectors, lanes) * lanes, 16) | 1) * 16;
}

backend::Launch contract(const Contraction& part, const Blocking& blocking, const DeviceInfo& device) {
    const Microkernel& microkernel = blocking.microkernel;
    LaunchBuilder launch = launch_of("contract", part, blocking);
    if (microkernel.interleave > 1) {
        launch.define("INSTRUCTION", microkernel.instruction)
            .define("B_IS_UNSIGNED", microkernel.b_is_unsigned ? 1 : 0)
            .define("EMULATED", availability_of(microkernel, device) == Availability::emulated ? 1 : 0);
    }
    launch.define("TILE_COLUMNS", microkernel.columns)
        .define("TILE_VECTORS", microkernel.vectors)
        .define("INTERLEAVE", microkernel.interleave)
        .define("A_FORM", static_cast<int>(blocking.forms.a))
        .define("B_FORM", static_cast<int>(blocking.forms.b))
        .scalar("blocks_n", static_cast<std::uint32_t>(blocking.blocks_n))
        .scalar("block_k", static_cast<std::uint32_t>(blocking.depth))
        .scalar("panel_width", static_cast<std::uint32_t>(blocking.panel))
        .scalar("carries", blocking.carries ? 1U : 0U)
        .scalar("keeps_a", blocking.kept_steps > 0 ? 1U : 0U)
        .scalar("a_strip", strip_of(part.a, blocking.forms.a))
        .scalar("b_strip", strip_of(part.b, blocking.forms.b));
    const std::int64_t groups = add_claims(launch, blocking.shares(part), blocking, device);
    ViewWriter views(launch, {&part.a, &part.b, &part.c}, Parameters::all);
    add_source(launch, views, 'a', part.a, blocking.microkernel, blocking.forms.a);
    add_source(launch, views, 'b', part.b, blocking.microkernel, blocking.forms.b);
    views.add('c', part.c, Access::write);
    const auto [a, b, sums] = blocking.local_elements();
    launch.local_reals("packed_a", a).local_reals("packed_b", b).local_reals("kept", sums);
    views.add(part.fusion);
    return launch.in_groups(groups, 1);
}

backend::Launch thin(const Contraction& part, const Blocking& blocking, Along along) {
    LaunchBuilder launch = launch_of("thin", part, blocking);
    launch.define("MOST_COLUMNS", thin_columns)
        .define("STREAMS", thin_streams)
        .scalar("along_depth", along == Along::columns ? 1U : 0U);
    const auto add = [&](const std::string& name, const View& view, Access access) {
        launch.buffer(name, view.storage, access)
            .batches(name, view.storage, view.batch_stride)
            .scalar(name + "_row_stride", view.rows[0].stride)
            .scalar(name + "_column_stride", view.columns[0].stride);
    };
    add("a", part.a, Access::read);
    add("b", part.b, Access::read);
    add("c", part.c, Access::write);
    IndexWriter indices(launch, largest_size);
    add_fusion(launch, indices, part.fusion);
    return launch.in_groups(part.batch * blocking.slicing.count * blocking.blocks_m, 1);
}

backend::Launch sum(const Contraction& part, const Blocking& blocking, const DeviceInfo& device) {
    const Microkernel microkernel = ordinary_microkernel(part.a.storage.type, device);
    const std::int64_t blocks_m = ceil_div(part.m(), longest_runs);
    const std::int64_t blocks_n =
        std::min(ceil_div(part.n(), microkernel.columns), ceil_div(std::int64_t{4} * device.compute_units, blocks_m));
    LaunchBuilder launch = launch_of("sum", part.a.storage.type, microkernel);
    launch.define("OUTPUT", name_of(part.c.storage.type))
        .define("TILE_COLUMNS", microkernel.columns)
        .scalar("m", static_cast<std::uint32_t>(part.m()))
        .scalar("n", static_cast<std::uint32_t>(part.n()))
        .scalar("blocks_m", static_cast<std::uint32_t>(blocks_m))
        .scalar("blocks_n", static_cast<std::uint32_t>(blocks_n))
        .scalar("slices", static_cast<std::uint32_t>(blocking.slicing.count))
        .alpha_and_beta()
        .buffer("parts", partial_results(part, blocking.slicing).storage, Access::read);
    ViewWriter views(launch, {&part.c}, Parameters::all);
    views.add('c', part.c, Access::write);
    views.add(part.fusion);
    return launch.in_groups(part.batch * blocks_m * blocks_n, 1);
}

Prepacking prepack(const View& factor, std::int64_t batch, const Microkernel& microkernel, const DeviceInfo& device) {
    const DataType type = factor.storage.type;
    const std::int64_t rows = length_of(factor.rows), k = length_of(factor.columns);
    const std::int64_t copies = is_shared(factor) ? 1 : batch;
    const std::int64_t strips = ceil_div(rows, microkernel.lanes), strip = strip_size(k, microkernel.lanes);
    const View packed{storage_of(backend::derived_role, {type, {copies, strips, strip}}),
                      full_alignment,
                      copies > 1 ? strips * strip : 0,
                      strips_of(rows, microkernel.lanes, strip),
                      {{k, microkernel.lanes}}};

    // Along the rows, a group that made one strip would read one vector from each page.
    const std::int64_t enough =
        std::max(ceil_div(rows, longest_runs), ceil_div(std::int64_t{4} * device.compute_units, copies));
    const std::int64_t blocks =
        reading_of(factor, microkernel).along == Along::rows ? std::min(strips, enough) : strips;

    LaunchBuilder launch = launch_of("prepack", type, microkernel);
    launch.scalar("rows", static_cast<std::uint32_t>(rows))
        .scalar("k", static_cast<std::uint32_t>(k))
        .scalar("blocks", static_cast<std::uint32_t>(blocks));
    ViewWriter views(launch, {&factor}, Parameters::all);
    add_source(launch, views, 'a', factor, microkernel);
    launch.buffer("packed", packed.storage, Access::write).scalar("strip", strip);
    return {launch.in_groups(copies * blocks, 1), packed};
}

}  // namespace lockstep::solvers::cpu
