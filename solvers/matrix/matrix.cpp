// The family for every maker's matrix units. Its solvers are named for what they all do: matrix multiply-accumulate.
#include <algorithm>

#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/families.hpp"
#include "solvers/matrix/kernel.hpp"

namespace lockstep::solvers {
namespace matrix {
namespace {

Tile tile_of(const Config& config) { return {config["tile_m"], config["tile_n"]}; }

class Matrix final : public tensor_cores::TensorCoreFamily {
public:
    [[nodiscard]] std::string name() const override { return "mma"; }
    [[nodiscard]] Features features() const override { return all_features(); }
    [[nodiscard]] bool reads_lists() const override { return true; }

    [[nodiscard]] double flops_in_launch(DataType input, const DeviceInfo& device) const override {
        constexpr double cycles = 2000;
        const Instruction* instruction = units_.instruction(device, input);
        if (instruction == nullptr || !instruction->unit->has_ptx) return 0;
        return cycles * profile_of(device).cores * instruction->rate * stage_depth_bytes;
    }

    [[nodiscard]] Objection drawback(const Contraction& part, const DeviceInfo& device) const override {
        if (Objection objection = units_.drawback(device, part.a.storage.type)) return objection;
        const Instruction& instruction = *instruction_on(device, part);
        // Only cp.async is known to keep up with the kernels that are made for such shapes.
        const bool streams = instruction.unit->has_ptx && is_short(instruction);
        if (!streams && std::min(part.m(), part.n()) <= 8) return "its tiles would be nearly empty";
        return TensorCoreFamily::drawback(part, device);
    }

private:
    [[nodiscard]] int depth_bytes() const override { return stage_depth_bytes; }

    [[nodiscard]] Objection device_refusal(const DeviceInfo& device) const override { return units_.refusal(device); }

    [[nodiscard]] Objection input_refusal(const Contraction& part, const DeviceInfo& device) const override {
        const Instruction* instruction = instruction_on(device, part);
        if (instruction == nullptr)
            return concat("it has no instruction for ", name_of(part.a.storage.type), " on this chip");
        if (is_short(*instruction)) return TensorCoreFamily::input_refusal(part, device);
        if (vectors_for(*instruction, part.a) && vectors_for(*instruction, part.b)) return {};
        return "it reads i8 only in aligned runs of 4";
    }

    [[nodiscard]] bool has_short_factors(const Contraction& part, const DeviceInfo& device) const override {
        return is_short(*instruction_on(device, part));
    }

    [[nodiscard]] bool can_mend(const Contraction& part, const DeviceInfo& device,
                                const Config& /*config*/) const override {
        return kernel_for(part, device).can_mend();
    }

    [[nodiscard]] bool joins_slices(const Contraction& part, const DeviceInfo& device,
                                    const Config& config) const override {
        return kernel_for(part, device).joins(tile_of(config), config["slices"]);
    }

    [[nodiscard]] std::vector<Config> ranked_configs(const Contraction& part, const DeviceInfo& device) const override {
        return kernel_for(part, device).ranked_configs();
    }

    [[nodiscard]] Plan contract(const Contraction& part, const Slicing& slicing, const DeviceInfo& device,
                                const Config& config) const override {
        return kernel_for(part, device).plan(tile_of(config), slicing);
    }

    [[nodiscard]] const Instruction* instruction_on(const DeviceInfo& device, const Contraction& part) const {
        return units_.instruction(device, part.a.storage.type);
    }

    [[nodiscard]] Kernel kernel_for(const Contraction& part, const DeviceInfo& device) const {
        return {*instruction_on(device, part), part, device};
    }

    Units units_;
};

}  // namespace
}  // namespace matrix

SolverPointer make_mma_gemm() { return make_gemm_solver(std::make_shared<matrix::Matrix>()); }
SolverPointer make_mma_conv() { return make_conv_solver(std::make_shared<matrix::Matrix>()); }

}  // namespace lockstep::solvers
