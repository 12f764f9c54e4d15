#include "solvers/tensor_cores/family.hpp"

#include <algorithm>
#include <cmath>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/contraction/view_arguments.hpp"

namespace lockstep::solvers::tensor_cores {
namespace {

/// Whether the taps of a patch share sectors of the second-level cache, which each would otherwise fetch for itself.
bool shares_sectors(const View& view, Along along) {
    constexpr std::int64_t sector_bytes = 32;
    const Axis& run = along == Along::columns ? view.columns : view.rows;
    return is_windowed(view) && run[0].size * static_cast<std::int64_t>(size_of(view.storage.type)) % sector_bytes != 0;
}

void define_loader(LaunchBuilder& launch, const std::string& name, const View& view, Vectors vectors, int tile_rows) {
    const auto [along, width] = vectors;
    launch.define(name + "_TILE", tile_rows)
        .define(name + "_ALONG_DEPTH", along == Along::columns ? 1 : 0)
        .define(name + "_VECTOR", width)
        .define(name + "_CACHED", shares_sectors(view, along) ? 1 : 0)
        .define(name + "_RAGGED", length_of(along == Along::columns ? view.columns : view.rows) % width != 0 ? 1 : 0);
}

}  // namespace

Features real_features() {
    Features features = all_features();
    std::erase(features, Feature::int8);
    std::erase(features, Feature::complex);
    return features;
}

Objection TensorCoreFamily::input_refusal(const Contraction& part, const DeviceInfo& /*device*/) const {
    if (size_of(part.a.storage.type) == 2 || part.allows_tf32) return {};
    return "it takes f16 and bf16, and f32 only as TF32";
}

Packings TensorCoreFamily::packings_on(const DeviceInfo& device, const Contraction& part, bool widens) const {
    return has_short_factors(part, device) ? packings_of(part, widens) : Packings{};
}

bool TensorCoreFamily::mends(const Contraction& part, const DeviceInfo& device, const Config& config) const {
    const Contraction packed = on_copies(part, packings_on(device, part, false));
    return packed.omits_padding && can_mend(packed, device, config);
}

Objection TensorCoreFamily::refusal(const Contraction& part, const DeviceInfo& device) const {
    if (Objection objection = device_refusal(device)) return objection;
    if (Objection objection = input_refusal(part, device)) return objection;
    for (const View* view : {&part.a, &part.b, &part.c}) {
        if (Objection objection = view_refusal(*view)) return objection;
    }
    const auto packings = packings_on(device, part, false);
    for (std::size_t i = 0; i < packings.size(); ++i) {
        // Patches overlap, so their copy may be many times larger than the tensor.
        const Storage& storage = (i == 0 ? part.a : part.b).storage;
        const double most = std::clamp<double>(static_cast<double>(storage.extent), 1 << 29, largest_size);
        if (packings.at(i) && packings.at(i)->size() > most) {
            return "an input has no aligned vectors, and a packed copy would be too large";
        }
    }
    return {};
}

Objection TensorCoreFamily::drawback(const Contraction& part, const DeviceInfo& device) const {
    // What each costs, in the multiply-adds that the scalar units of an H100 do in that time.
    constexpr double launch = 5e7, copied_element = 25, loaded_element = 5;
    if (std::min(part.m(), part.n()) == 1 && part.batch > 1 && (is_windowed(part.a) || is_windowed(part.b))) {
        return "its tiles would be nearly empty";
    }
    constexpr std::int64_t large_matrix = 1 << 20;
    if (std::min(part.m(), part.n()) == 1 && part.m() * part.n() >= large_matrix / part.k() && part.k() >= 128 &&
        !is_windowed(part.a) && !is_windowed(part.b))
        return "for one vector, its tiles would leave most cores idle";
    std::vector<double> copies;
    if (part.restaged > 0) copies.push_back(part.restaged);
    for (const std::optional<Packing>& packing : packings_on(device, part, false)) {
        if (packing) copies.push_back(packing->size());
    }
    const double depth = static_cast<double>(part.k()) * static_cast<double>(part.batch);
    // A direct kernel would read each pixel once, and not once for each patch.
    double cost = part.restaged > 0 ? loaded_element * static_cast<double>(std::max(part.m(), part.n())) * depth : 0;
    for (const double elements : copies) cost += launch + copied_element * elements;
    if (!copies.empty() && static_cast<double>(part.m() * part.n()) * depth < cost) {
        return "an input has no aligned vectors, and is used too little to be worth packing";
    }
    return {};
}

std::vector<Config> TensorCoreFamily::configs(const Contraction& part, const DeviceInfo& device) const {
    std::vector<Config> configs;
    const auto add = [&](bool widens) {
        for (const Config& config : ranked_configs(on_copies(part, packings_on(device, part, widens)), device)) {
            configs.push_back(config.with("widen", widens ? 1 : 0));
        }
    };
    const auto copies = [&](bool widens) {
        return std::ranges::count_if(packings_on(device, part, widens),
                                     [](const auto& packing) { return packing.has_value(); });
    };
    if (copies(true) > copies(false)) add(true);
    add(false);
    return configs;
}

Plan TensorCoreFamily::plan(const Contraction& part, const DeviceInfo& device, const Config& config) const {
    if (config["widen"] != 0 && config["widen"] != 1) fail(ErrorKind::unsupported, "widen must be 0 or 1");
    const Packings packings = packings_on(device, part, config["widen"] == 1);
    const bool is_short = has_short_factors(part, device);
    Plan plan;
    for (const std::optional<Packing>& packing : packings) {
        if (packing) plan.steps.emplace_back(packing->launch(device));
    }
    const auto with_numerics = [&](const Contraction& sliced, const Slicing& slicing) {
        Plan slice = contract(sliced, slicing, device, config);
        slice.numerics = {.roundings = slicing.depth + (slicing.is_joined ? slicing.count : 0),
                          .uses_matrix_units = is_short && part.a.storage.type != DataType::i8,
                          .uses_tf32 = is_short && part.a.storage.type == DataType::f32};
        return slice;
    };
    const Contraction packed = on_copies(part, packings);
    const std::int64_t depth = tile_depth(part, depth_bytes());
    Slicing joined = slice_depth(packed, std::max(config["slices"], 1), depth);
    joined.is_joined = joined.count > 1 && joins_slices(packed, device, config);
    append(plan, joined.is_joined ? with_numerics(packed, joined)
                                  : in_slices(packed, config["slices"], depth, device, with_numerics));
    for (const std::optional<Packing>& packing : packings) {
        if (!packing) continue;
        const Storage copy = packing->copy().storage;
        if (copy.role == backend::derived_role) {
            plan.derived = {static_cast<Role>(*part.constant), copy.extent};
        } else {
            move_to_workspace(plan, copy.role, copy.extent);
        }
    }
    return plan;
}

void add_shared_parts(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing, const Shape& shape,
                      const std::array<Vectors, 2>& inputs) {
    const DataType input = part.a.storage.type;
    launch.define("INPUT", name_of(input))
        .define("TF32", input == DataType::f32 ? 1 : 0)
        .define("OUTPUT", name_of(part.c.storage.type))
        .define("STAGES", shape.stages)
        .define("BIAS_BY_ROW", part.fusion.bias && part.fusion.by_row ? 1 : 0)
        .define("C_READ", part.reads_c ? 1 : 0)
        .define("C_BUFFERS", shape.buffers)
        .define("C_CHUNK", shape.chunk)
        .define("C_VECTOR", shape.buffers > 0 ? output_vector(part.c) : 1);
    const auto [slope, low, high] = part.fusion.activation;
    if (shape.buffers > 0 && slope != 1) launch.define("LEAKS", 1);
    if (shape.buffers > 0 && (low != -HUGE_VAL || high != HUGE_VAL)) launch.define("CLAMPS", 1);
    define_loader(launch, "A", part.a, inputs[0], shape.tile_m);
    define_loader(launch, "B", part.b, inputs[1], shape.tile_n);
    add_contraction(launch, part, slicing);
}

LaunchBuilder contraction_launch(std::string_view file, std::string entry, const Contraction& part,
                                 const Slicing& slicing, const Shape& shape) {
    LaunchBuilder launch(file, std::move(entry), part.a.storage.type);
    add_shared_parts(launch, part, slicing, shape, {*vectors_of(part.a), *vectors_of(part.b)});
    return launch;
}

void add_phases(LaunchBuilder& launch, const Contraction& part) {
    const Phases& phases = *part.phases;
    launch.define("PHASED", 1)
        .scalar("phase_rows", static_cast<std::uint32_t>(part.m() / phases.count))
        .scalar("tap_depth", static_cast<std::uint32_t>(part.k() / phases.taps))
        .scalar("taps", static_cast<std::uint32_t>(phases.taps))
        .scalar("real_taps", phases.real_taps);
}

double phased_job_count(const Contraction& part, int tile_m, int tile_n) {
    const std::int64_t phases = part.phases->count;
    return static_cast<double>(phases * ceil_div(part.m() / phases, tile_m)) * job_count(part, part.m(), tile_n, {});
}

Storage add_joining(LaunchBuilder& launch, const Contraction& part, const Slicing& slicing, std::pair<int, int> tile,
                    int words) {
    if (!slicing.is_joined) return {};
    const auto [m, n] = tile;
    const Storage parts =
        storage_of(partial_role, {arithmetic_type(part.a.storage.type), {launch_size(part, m, n, slicing), m, n}});
    launch.define("JOINED_WORDS", words).buffer("parts", parts, Access::write).counters(backend::counter_count);
    return parts;
}

double joining_cycles(int tile_m, int tile_n, std::int64_t slices) {
    constexpr double counting = 3000, bytes_in_cycle = 48;
    return counting + static_cast<double>(slices) * tile_m * tile_n * sizeof(float) / bytes_in_cycle;
}

bool is_worth_joining(const Contraction& part, int tile_m, int tile_n, std::int64_t slices, int warp_tiles) {
    return slices > 1 && joining_cycles(tile_m, tile_n, slices) <= enqueuing_cycles &&
           job_count(part, tile_m, tile_n, {}) * warp_tiles <= backend::counter_count;
}

std::int64_t tile_depth(const Contraction& part, int bytes) {
    return bytes / static_cast<std::int64_t>(size_of(part.a.storage.type));
}

int stage_bytes(int tile_m, int tile_n, bool b_is_along_depth, int depth_bytes) {
    return (tile_m + static_cast<int>(round_up(tile_n, b_is_along_depth ? 1 : 64))) * depth_bytes;
}

std::int64_t output_vector(const View& c) {
    std::int64_t width = 8;
    while (width > 1 && (length_of(c.rows) % width != 0 || !has_vectors(c, Along::rows, width))) width /= 2;
    return width;
}

}  // namespace lockstep::solvers::tensor_cores
