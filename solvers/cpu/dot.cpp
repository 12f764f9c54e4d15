// The family for a CPU's dot-product instructions, in i8 and bf16. It has the cpu family's kernel, with other
// microkernels.
#include <utility>

#include "backend/text.hpp"
#include "solvers/contraction/family.hpp"
#include "solvers/cpu/cpu.hpp"
#include "solvers/cpu/launches.hpp"
#include "solvers/families.hpp"

namespace lockstep::solvers {
namespace cpu {
namespace {

/// Their positions in the table, with any that is only emulated first, since it was asked for.
std::vector<int> microkernels_for(const Contraction& part, const DeviceInfo& device) {
    std::vector<int> positions;
    for (const Availability wanted : {Availability::emulated, Availability::present}) {
        for (int position = 0; const Microkernel& microkernel : dot_microkernels()) {
            if (microkernel.input == part.a.storage.type && availability_of(microkernel, device) == wanted)
                positions.push_back(position);
            ++position;
        }
    }
    return positions;
}

class Dot final : public Family {
public:
    [[nodiscard]] std::string name() const override { return "dot"; }
    [[nodiscard]] bool reads_lists() const override { return true; }

    [[nodiscard]] Features features() const override {
        Features features = all_features();
        std::erase(features, Feature::complex);
        return features;
    }

    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const override {
        if (Objection objection = contraction_refusal(part, device)) return objection;
        if (microkernels_for(part, device).empty())
            return concat("it needs PoCL on an x86-64 CPU with dot products of ", name_of(part.a.storage.type));
        return {};
    }

    [[nodiscard]] Objection drawback(const Contraction& part, const DeviceInfo& device) const override {
        const Microkernel& microkernel = dot_microkernels()[microkernels_for(part, device).front()];
        if (availability_of(microkernel, device) == Availability::emulated) return "its instruction is only emulated";
        if (microkernel.instruction_set == "avx512_bf16" && device.name.find("Intel") != std::string::npos)
            return "on Intel's CPUs its instruction is no faster than widening the factors";
        if (std::min(part.m(), part.n()) <= thin_columns || part.k() < microkernel.lanes)
            return "its factors would be used too little to repay their packing";
        return {};
    }

    [[nodiscard]] std::vector<Config> configs(const Contraction& part, const DeviceInfo& device) const override {
        std::vector<Config> configs;
        for (const int position : microkernels_for(part, device)) {
            for (const Config& blocks : ranked_configs(part, device, dot_microkernels()[position]))
                configs.push_back(blocks.with("microkernel", position));
        }
        return configs;
    }

    [[nodiscard]] Plan plan(const Contraction& part, const DeviceInfo& device, const Config& config) const override {
        const std::vector<int> positions = microkernels_for(part, device);
        if (std::ranges::count(positions, config["microkernel"]) == 0)
            fail(ErrorKind::unsupported, "microkernel must be one of ", join(positions, ", "));
        const Microkernel& microkernel = dot_microkernels()[config["microkernel"]];
        Plan plan = plan_of(part, blocking_of(part, device, config, microkernel), device);
        plan.numerics.flushes_subnormals = microkernel.input == DataType::bf16;
        return plan;
    }
};

}  // namespace
}  // namespace cpu

SolverPointer make_dot_gemm() { return make_gemm_solver(std::make_shared<cpu::Dot>()); }
SolverPointer make_dot_conv() { return make_conv_solver(std::make_shared<cpu::Dot>()); }

}  // namespace lockstep::solvers
