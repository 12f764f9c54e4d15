#include "solvers/common/launch_builder.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

#include "backend/arithmetic.hpp"
#include "backend/text.hpp"
#include "kernels/source.hpp"
#include "ops/product/product.hpp"

namespace lockstep::solvers {
namespace {

using backend::ScalarType;
using backend::chips::MultiplyAdd;

ScalarType stored_as(DataType type) {
    switch (component_type(type)) {
        case DataType::f32: return ScalarType::f32;
        case DataType::f64: return ScalarType::f64;
        case DataType::boolean:
        case DataType::u8:
        case DataType::i8: return ScalarType::u8;
        case DataType::i64: return ScalarType::u64;
        case DataType::i32: return ScalarType::u32;  // Whose overflow is defined.
        default: return ScalarType::u16;
    }
}

}  // namespace

Storage storage_of(Role role, const Tensor& tensor) { return {role, tensor.type, 0, bytes_of(tensor)}; }

backend::BufferUse use_of(const Storage& storage, Access access) {
    return {.role = storage.role, .access = access, .element = stored_as(storage.type), .extent = storage.extent};
}

int group_size_for(const backend::DeviceInfo& device, int wanted) {
    return static_cast<int>(std::bit_floor(static_cast<unsigned>(std::min(wanted, device.max_group_size))));
}

std::int64_t most_groups(int group_size) { return std::int64_t{0x7fffffff} / group_size; }

LaunchBuilder::LaunchBuilder(std::string_view file, std::string entry, DataType real)
    : LaunchBuilder({.name = std::string(file), .source = kernels::source(file)}, std::move(entry), real) {
    std::ranges::replace(launch_.program.name, '/', '_');
    define("REAL", name_of(real_));
    if (real_ == ScalarType::u32) define("INTEGER", 1);
    if (is_complex(real)) define("COMPLEX", 1);
}

LaunchBuilder::LaunchBuilder(std::string_view preamble, std::string_view file, std::string entry, DataType real)
    : LaunchBuilder(file, std::move(entry), real) {
    precede_with(preamble);
}

LaunchBuilder::LaunchBuilder(backend::Program program, std::string entry, DataType real)
    : launch_{.program = std::move(program), .entry = std::move(entry)}, real_(stored_as(arithmetic_type(real))) {}

LaunchBuilder& LaunchBuilder::define(const std::string& name, std::string_view value) {
    launch_.program.defines[name] = value;
    return *this;
}

LaunchBuilder& LaunchBuilder::define(const std::string& name, std::int64_t value) {
    return define(name, std::to_string(value));
}

LaunchBuilder& LaunchBuilder::precede_with(std::string_view code) {
    launch_.program.source.insert(0, code);
    return *this;
}

LaunchBuilder& LaunchBuilder::limit_registers(int count) {
    launch_.program.register_limit = count;
    return *this;
}

LaunchBuilder& LaunchBuilder::with_large_register_file() {
    launch_.program.large_register_file = true;
    return *this;
}

LaunchBuilder& LaunchBuilder::with_tiled_types(DataType input, DataType output, const backend::DeviceInfo& device) {
    const Profile profile = profile_of(device);
    if (!profile.is_simt) define("ROLLED", 1);  // PoCL would take half a minute over the unrolled loops.
    if (profile.waits_for_narrow_loads && size_of(input) < 4) define("READS_ALWAYS", 1);
    return define("INPUT", name_of(input)).define("OUTPUT", name_of(output));
}

LaunchBuilder& LaunchBuilder::for_exact_architecture() {
    launch_.program.exact_architecture = true;
    return *this;
}

LaunchBuilder& LaunchBuilder::scalar(std::string name, backend::Scalar value) {
    launch_.arguments.push_back({std::move(name), value});
    return *this;
}

LaunchBuilder& LaunchBuilder::real(std::string name, double value) {
    return scalar(std::move(name), scalar_of(real_, value));
}

LaunchBuilder& LaunchBuilder::coefficient(std::string name, Which which) {
    return coefficient(std::move(name), {index_of(which), real_});
}

LaunchBuilder& LaunchBuilder::coefficient(std::string name, backend::Coefficient coefficient) {
    launch_.arguments.push_back({std::move(name), coefficient});
    return *this;
}

LaunchBuilder& LaunchBuilder::coefficients(const NamedCoefficients& all) {
    for (const auto& [name, one] : all) coefficient(name, one);
    return *this;
}

LaunchBuilder& LaunchBuilder::alpha_and_beta() {
    return coefficient("alpha", Which::alpha).coefficient("beta", Which::beta);
}

LaunchBuilder& LaunchBuilder::buffer(const std::string& name, const Storage& storage, Access access) {
    launch_.arguments.push_back({name, use_of(storage, access)});
    launch_.arguments.push_back(
        {name + "_offset", backend::BufferOffset{storage.role, stored_as(storage.type),
                                                 storage.start * (is_complex(storage.type) ? 2 : 1)}});
    return *this;
}

LaunchBuilder& LaunchBuilder::counters(std::int64_t count) {
    return buffer("counters", storage_of(backend::counters_role, {DataType::i32, {count}}), Access::write);
}

LaunchBuilder& LaunchBuilder::batches(const std::string& name, const Storage& storage, std::int64_t stride) {
    std::string option = name + "_listed";
    for (char& letter : option) letter = static_cast<char>(std::toupper(letter));
    define(option, storage.listed > 0 ? 1 : 0)
        .scalar(name + "_batch_stride", stride * (is_complex(storage.type) ? 2 : 1));
    if (storage.listed == 0) return *this;
    return buffer(name + "_list", storage_of(backend::list_role(storage.role), {DataType::i64, {storage.listed}}),
                  Access::read);
}

LaunchBuilder& LaunchBuilder::local_reals(std::string name, std::int64_t count) {
    launch_.arguments.push_back(
        {std::move(name), backend::LocalMemory{static_cast<std::size_t>(count) * size_of(real_)}});
    return *this;
}

backend::Launch LaunchBuilder::in_groups(std::int64_t groups, int group_size) const {
    if (groups > most_groups(group_size)) {
        fail(ErrorKind::unsupported, "it needs ", groups, " groups, and a launch has at most ",
             most_groups(group_size));
    }
    backend::Launch launch = launch_;
    launch.groups[0] = groups;
    launch.group_size[0] = group_size;
    return launch;
}

backend::Launch LaunchBuilder::in_grid(std::int64_t groups, int group_size, const Effort& effort,
                                       const backend::DeviceInfo& device) {
    if (group_size > device.max_group_size) {
        fail(ErrorKind::unsupported, "groups of ", group_size, " work-items are too large for the device");
    }
    const Profile profile = profile_of(device);
    if (real_ == ScalarType::f32 && profile.multiply_add != MultiplyAdd::fma) {
        define(profile.multiply_add == MultiplyAdd::mad ? "USE_MAD" : "USE_V_MAC", 1);
    }
    if (!profile.takes_always_inline) define("NO_ALWAYS_INLINE", 1);
    if (!profile.takes_optimised_code) define("UNOPTIMISED", 1);
    if (!profile.honours_unroll) define("NO_UNROLL_PRAGMA", 1);
    const backend::JobLimit limit{groups_at_once(effort, group_size, profile), launch_.arguments.size()};
    scalar("first_group", std::uint32_t{0}).scalar("all_groups", static_cast<std::uint32_t>(groups));
    backend::Launch launch = in_groups(groups, group_size);
    launch.job_limit = limit;
    return launch;
}

backend::Launch LaunchBuilder::over_items(std::int64_t count, std::int64_t work_items,
                                          const backend::DeviceInfo& device, Effort of_item) {
    const int threads = group_size_for(device, 128);
    const std::int64_t groups = std::min(ceil_div(work_items, threads), most_groups(threads));
    of_item.loop_rounds += 1 / of_item.steps;
    of_item.steps *= static_cast<double>(ceil_div(count, groups * threads));
    return define("THREADS", threads).in_grid(groups, threads, of_item, device);
}

backend::Launch LaunchBuilder::over_items(std::int64_t count, const backend::DeviceInfo& device,
                                          const Effort& of_item) {
    return over_items(count, count, device, of_item);
}

backend::Launch LaunchBuilder::over_light_items(std::int64_t count, const backend::DeviceInfo& device) {
    constexpr std::int64_t items_on_core = 8192, most_in_turn = 4096;
    const Profile profile = profile_of(device);
    if (profile.is_simt) {
        const std::int64_t work_items = std::clamp(items_on_core * profile.cores, ceil_div(count, most_in_turn), count);
        return define("STRETCH", 1).over_items(count, work_items, device, {.loop_rounds = 4});
    }
    define("STRETCH", items_on_core).define("THREADS", 1);
    return in_grid(std::min(ceil_div(count, items_on_core), most_groups(1)), 1, {}, device);
}

void fix_coefficients(backend::Launch& launch, bool adds, std::optional<Which> alpha) {
    for (backend::Argument& argument : launch.arguments) {
        auto* coefficient = std::get_if<backend::Coefficient>(&argument.value);
        if (coefficient == nullptr) continue;
        const bool is_alpha = coefficient->index == index_of(Which::alpha);
        if (is_alpha && alpha) {
            coefficient->index = index_of(*alpha);
        } else {
            argument.value = scalar_of(coefficient->type, is_alpha || adds ? 1 : 0);
        }
    }
}

}  // namespace lockstep::solvers
