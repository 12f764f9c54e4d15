// The family for CPUs.
#include "solvers/cpu/cpu.hpp"

#include <algorithm>
#include <utility>

#include "backend/chips/profile.hpp"
#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/contraction/family.hpp"
#include "solvers/contraction/view_arguments.hpp"
#include "solvers/cpu/launches.hpp"
#include "solvers/families.hpp"

namespace lockstep::solvers {
namespace {

/// Vectors run along C's rows, so a C of a few long rows is better transposed, though it is then written with gaps.
Contraction oriented(const Contraction& part) {
    return part.m() <= cpu::thin_columns && part.n() > part.m() ? transposed(part) : part;
}

/// With `operand` packed by a launch of its own, if that is possible and the kernel would otherwise pack it.
std::optional<cpu::Forms> forms_with_prepacked(const Contraction& part, std::size_t operand, const DeviceInfo& device) {
    const DataType type = part.a.storage.type;
    if (type != arithmetic_type(type) || cpu::thin_reading(part, cpu::ordinary_microkernel(type, device)))
        return std::nullopt;
    if (std::cmp_equal(part.a.storage.role, operand)) return cpu::Forms{.a = cpu::Form::row_strips};
    if (std::cmp_equal(part.b.storage.role, operand)) return cpu::Forms{.b = cpu::Form::row_strips};
    return std::nullopt;
}

/// Each row of blocks packs all of B for itself. One copy in the workspace costs less in a large GEMM, and where
/// B is gathered, as a filter's taps of one phase are.
bool prepacking_b_pays(const Contraction& part, const DeviceInfo& device) {
    constexpr std::int64_t fewest_packings = 4, least_side = 512, most_elements = std::int64_t{1} << 25;
    constexpr std::int64_t fewest_gathered = 1 << 15;
    const cpu::Microkernel microkernel = cpu::ordinary_microkernel(part.a.storage.type, device);
    const bool is_large = part.a.rows.size() == 1 && std::min(part.n(), part.k()) >= least_side;
    const bool is_gathered = part.n() >= microkernel.lanes && part.n() * part.k() >= fewest_gathered &&
                             cpu::reading_of(part.b, microkernel).pieces >= microkernel.lanes / 2.0;
    if (!(is_large || is_gathered) || part.n() * part.k() > most_elements / part.batch) return false;
    return cpu::blocking_of(part, device, cpu::ranked_configs(part, device, microkernel).front(), microkernel)
               .blocks_m >= fewest_packings;
}

/// Each step of the depth is summed by itself. The thin kernel has no steps, but sums several columns or lanes apart.
std::int64_t roundings_of(const cpu::Blocking& blocking, std::optional<Along> thin_reading) {
    const std::int64_t apart = !thin_reading                  ? blocking.depth
                               : *thin_reading == Along::rows ? cpu::thin_streams
                                                              : blocking.microkernel.lanes;
    return blocking.slicing.depth / apart + (thin_reading ? 2 * apart : apart) + blocking.slicing.count;
}

class Cpu final : public Family {
public:
    [[nodiscard]] std::string name() const override { return "cpu"; }
    [[nodiscard]] Features features() const override { return all_features(); }
    [[nodiscard]] bool reads_lists() const override { return true; }

    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const override {
        return cpu::contraction_refusal(part, device);
    }

    [[nodiscard]] Objection drawback(const Contraction& given, const DeviceInfo& device) const override {
        constexpr std::int64_t fewest_sums = 12;
        const Contraction part = oriented(given);
        const cpu::Microkernel microkernel = cpu::ordinary_microkernel(part.a.storage.type, device);
        if (cpu::thin_reading(part, microkernel)) return {};
        if (part.m() * part.n() < fewest_sums) return "its vectors would be nearly empty";
        if (part.n() == 1 && cpu::reading_of(part.a, microkernel).pieces > microkernel.lanes / 2.0) {
            return "it would pack each element by itself, and use it once";
        }
        return {};
    }

    [[nodiscard]] std::vector<Config> configs(const Contraction& given, const DeviceInfo& device) const override {
        const Contraction part = oriented(given);
        const cpu::Microkernel microkernel = cpu::ordinary_microkernel(part.a.storage.type, device);
        std::vector<Config> configs;
        const auto add = [&](cpu::Forms forms, std::size_t prepack) {
            for (const Config& blocks : cpu::ranked_configs(part, device, microkernel, forms)) {
                configs.push_back(blocks.with("prepack", static_cast<int>(prepack)));
            }
        };
        if (const auto forms = part.constant ? forms_with_prepacked(part, *part.constant, device) : std::nullopt) {
            // A factor of few rows would grow to a whole strip.
            const std::int64_t rows = forms->a == cpu::Form::unpacked ? part.n() : part.m();
            if (rows >= microkernel.lanes) add(*forms, *part.constant + 1);
        } else if (const auto of_b = forms_with_prepacked(part, part.b.storage.role, device)) {
            if (prepacking_b_pays(part, device)) add(*of_b, part.b.storage.role + 1);
        }
        add({}, 0);
        return configs;
    }

    [[nodiscard]] Plan plan(const Contraction& given, const DeviceInfo& device, const Config& config) const override {
        Contraction part = oriented(given);
        const int prepack = config["prepack"];
        if (prepack < 0 || prepack > 3)
            fail(ErrorKind::unsupported, "prepack must be 0, or 1 more than an operand's position");
        const auto forms = prepack > 0 ? forms_with_prepacked(part, prepack - 1, device) : std::nullopt;
        const cpu::Microkernel microkernel = cpu::ordinary_microkernel(part.a.storage.type, device);
        const cpu::Blocking blocking =
            cpu::blocking_of(part, device, config, microkernel, forms.value_or(cpu::Forms{}));
        if (!forms) return cpu::plan_of(part, blocking, device);
        View& factor = forms->a == cpu::Form::unpacked ? part.b : part.a;
        cpu::Prepacking prepacking = cpu::prepack(factor, part.batch, microkernel, device);
        const backend::Role role = std::exchange(factor, prepacking.packed).storage.role;
        Plan plan = cpu::plan_of(part, blocking, device);
        plan.derived = {role, prepacking.packed.storage.extent};
        plan.steps.emplace(plan.steps.begin(), std::move(prepacking.launch));
        return plan;
    }
};

}  // namespace

Objection cpu::device_refusal(const DeviceInfo& device) {
    constexpr std::size_t least_local_memory = 16384;
    if (device.kind != DeviceKind::cpu || !device.has_opencl_c) return "it needs a CPU that compiles OpenCL C";
    // One work-item takes a whole block. On llvmpipe it would use one lane, and pass Mesa 22's silent limit on loops.
    if (backend::chips::profile_of(device).is_simt) return "it needs a driver that gives a work-item a whole core";
    if (device.local_memory < least_local_memory)
        return concat("it needs ", least_local_memory, " bytes of local memory");
    return {};
}

Objection cpu::contraction_refusal(const Contraction& part, const DeviceInfo& device) {
    if (Objection objection = device_refusal(device)) return objection;
    for (const View* view : {&part.a, &part.b, &part.c}) {
        if (Objection objection = view_refusal(*view)) return objection;
    }
    return {};
}

Plan cpu::plan_of(const Contraction& part, const Blocking& blocking, const DeviceInfo& device) {
    const std::optional<Along> along = thin_reading(part, blocking.microkernel);
    Plan plan{.numerics = {.roundings = roundings_of(blocking, along)}};
    const auto multiply = [&](const Contraction& into) {
        plan.steps.emplace_back(along ? thin(into, blocking, *along) : contract(into, blocking, device));
    };
    if (blocking.slicing.count == 1) {
        multiply(part);
        return plan;
    }
    const View partial = partial_results(part, blocking.slicing);
    multiply({part.batch, part.a, part.b, partial});
    plan.steps.emplace_back(sum(part, blocking, device));
    plan.workspace = partial.storage.extent;
    return plan;
}

SolverPointer make_cpu_gemm() { return make_gemm_solver(std::make_shared<Cpu>()); }
SolverPointer make_cpu_conv() { return make_conv_solver(std::make_shared<Cpu>()); }

}  // namespace lockstep::solvers
