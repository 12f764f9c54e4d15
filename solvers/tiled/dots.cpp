// The tiled kernel on a GPU's dot-product instructions. Neighbours in the depth are moved as one 32-bit word, so to its
// loaders this is a product of words, a half or a quarter as deep.
#include "solvers/families.hpp"
#include "solvers/matrix/instructions.hpp"
#include "solvers/tiled/family.hpp"

namespace lockstep::solvers {
namespace tiled {
namespace {

std::int64_t interleave_of(const Contraction& part) {
    return static_cast<std::int64_t>(4 / size_of(part.a.storage.type));
}

Contraction in_words(Contraction part) {
    const std::int64_t interleave = interleave_of(part);
    for (View* view : {&part.a, &part.b}) {
        for (Axis* axis : {&view->rows, &view->columns}) {
            for (Mode& mode : *axis) mode.stride /= interleave;
        }
        view->columns[0] = {view->columns[0].size / interleave, 1};
        view->batch_stride /= interleave;
        view->storage.start /= interleave;
        view->storage.type = view->storage.type == DataType::i8 ? DataType::i32 : DataType::f32;
    }
    return part;
}

/// Its name in kernels/tiled/dots.h. Empty if the chip has none.
std::string_view instruction_for(const Contraction& part, const DeviceInfo& device) {
    const Profile profile = profile_of(device);
    return part.a.storage.type == DataType::i8 ? profile.i8_dot : profile.f16_dot;
}

class Dots final : public Family {
public:
    [[nodiscard]] std::string name() const override { return words_->name(); }
    [[nodiscard]] bool runs_epilogues() const override { return true; }
    [[nodiscard]] bool reads_lists() const override { return true; }

    [[nodiscard]] Features features() const override {
        Features features = all_features();
        std::erase(features, Feature::complex);
        return features;
    }

    [[nodiscard]] Objection refusal(const Contraction& part, const DeviceInfo& device) const override {
        const DataType type = part.a.storage.type;
        if (type != DataType::i8 && type != DataType::f16) return "it takes i8 and f16";
        if (instruction_for(part, device).empty() && matrix::emulated_set() == matrix::MatrixSet::none)
            return "it needs a GPU with dot products of that type";
        for (const View* view : {&part.a, &part.b}) {
            if (!has_vectors(*view, Along::columns, interleave_of(part)) || part.k() % interleave_of(part) != 0)
                return "it needs both factors in aligned runs of 4 bytes along the depth";
        }
        return words_->refusal(in_words(part), device);
    }

    [[nodiscard]] Objection drawback(const Contraction& part, const DeviceInfo& device) const override {
        if (instruction_for(part, device).empty()) return "its instruction is only emulated";
        return words_->drawback(part, device);
    }

    [[nodiscard]] std::vector<Config> configs(const Contraction& part, const DeviceInfo& device) const override {
        return words_->configs(in_words(part), device);
    }

    [[nodiscard]] Plan plan(const Contraction& part, const DeviceInfo& device, const Config& config) const override {
        const std::string_view instruction = instruction_for(part, device);
        Plan plan = words_->plan(in_words(part), device, config);
        std::get<backend::Launch>(plan.steps.front()).program.defines["DOTS"] =
            instruction.empty() ? "none" : instruction;
        plan.numerics.roundings *= interleave_of(part);
        // AMD does not say that v_dot2_f32_f16 rounds to nearest.
        plan.numerics.uses_matrix_units = part.a.storage.type == DataType::f16;
        return plan;
    }

private:
    std::shared_ptr<const Family> words_ = make_family();
};

}  // namespace
}  // namespace tiled

SolverPointer make_tiled_dot_gemm() { return make_gemm_solver(std::make_shared<tiled::Dots>(), "dot_gemm"); }
SolverPointer make_tiled_dot_conv() { return make_conv_solver(std::make_shared<tiled::Dots>(), "dot_conv"); }

}  // namespace lockstep::solvers
