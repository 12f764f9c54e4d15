#include "solvers/contraction/family.hpp"

#include <algorithm>

#include "backend/text.hpp"
#include "ops/product/product.hpp"
#include "solvers/common/roles.hpp"
#include "solvers/contraction/complex.hpp"
#include "solvers/contraction/mend.hpp"
#include "solvers/contraction/passes.hpp"
#include "solvers/contraction/scale.hpp"
#include "solvers/contraction/slices.hpp"

namespace lockstep::solvers {
namespace {

template <class Kind>
class FamilySolver final : public SolverOf<Kind> {
public:
    FamilySolver(const std::string& id, std::shared_ptr<const Family> family)
        : SolverOf<Kind>(id), family_(std::move(family)) {}

    [[nodiscard]] Features features() const override { return family_->features(); }

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        if (task.brings_lists && !family_->reads_lists()) return "it takes no arrays of pointers";
        return refusal_of(lower(task), device);
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        constexpr double flops_in_a_launch = 1e8;
        const std::vector<Contraction> parts = lower(task)->parts;
        if (std::is_same_v<Kind, Gemm> &&
            flops_of(task.problem) < flops_in_a_launch * static_cast<double>(parts.size() - 1))
            return concat("its batches are not evenly spaced, and would take ", parts.size(), " short launches");
        return family_->drawback(parts.front(), device);
    }

    [[nodiscard]] bool runs_epilogue(const Task& task) const override {
        const std::optional<Lowering> lowering = family_->runs_epilogues() ? lower(task) : std::nullopt;
        return lowering && lowering->scaled.empty() && lowering->expansions.empty();
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        const Lowering apart = *lower(task);
        std::vector<Config> configs = family_->configs(apart.parts.front(), device);
        if (!may_fold(task, device)) return configs;
        for (Config& config : configs) config = config.with("fold", 0);
        const std::optional<Lowering> folded = lower(task, true);
        const auto saved = static_cast<double>(apart.scaled.size() + apart.parts.size() - 1);
        if (saved == 0 || refusal_of(folded, device)) return configs;
        const Contraction& part = folded->parts.front();
        const double padding = 2 * job_count(part, 1, 1, {}) * static_cast<double>(part.k()) - flops_of(task.problem);
        const double in_launch = family_->flops_in_launch(part.a.storage.type, device);
        // A phase with no taps is filled quicker by itself, which is worth a launch once the work takes several.
        const bool skips = part.phases && (apart.scaled.empty() || flops_of(task.problem) < 4 * in_launch);
        if (!skips && padding > saved * in_launch) return configs;
        std::vector<Config> all;
        for (const Config& config : family_->configs(part, device)) all.push_back(config.with("fold", 1));
        all.insert(all.end(), configs.begin(), configs.end());
        return all;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        const int fold = may_fold(task, device) ? config["fold"] : 0;
        if (fold != 0 && fold != 1) fail(ErrorKind::unsupported, "fold must be 0 or 1");
        const Lowering lowering = *lower(task, fold == 1);
        if (const Objection objection = fold == 1 ? refusal_of(lowering, device) : Objection())
            fail(ErrorKind::unsupported, *objection);
        Plan whole;
        if (family_->reads_lists()) whole.lists = batch_lists_of(task.problem);
        for (const Rescaling& rescaling : lowering.scaled) whole.steps.emplace_back(rescale(rescaling, device));
        if (lowering.restaged) whole.steps.emplace_back(lowering.restaged->launch(device));
        for (std::size_t i = 0; i < lowering.parts.size(); ++i) {
            const Contraction& part = lowering.parts[i];
            Plan piece = in_passes(part, [&](const Contraction& pass) { return family_->plan(pass, device, config); });
            if (!lowering.expansions.empty()) {
                piece = with_expansion(std::move(piece), lowering.expansions[i], part.reads_c, device);
            }
            append(whole, std::move(piece));
        }
        if (lowering.restaged) move_to_workspace(whole, restaged_role, lowering.restaged->copy().storage.extent);
        if (std::is_same_v<Kind, Convolution> && !is_mended(lowering, device, config))
            mend_data_gradient(whole, task, device, lowering.pads_filter);
        return whole;
    }

private:
    [[nodiscard]] bool is_for_vectors(const Task& task) const {
        return family_->needs_vectors() && size_of(tensors_of(task.problem)[0].type) == 2;
    }

    /// Whether its configs have `fold`. Folding saves launches, and multiplies more unless the part has Phases.
    [[nodiscard]] bool may_fold(const Task& task, const DeviceInfo& device) const {
        return is_for_vectors(task) && can_fold(task.problem) &&
               family_->flops_in_launch(tensors_of(task.problem)[0].type, device) > 0;
    }

    [[nodiscard]] bool is_mended(const Lowering& lowering, const DeviceInfo& device, const Config& config) const {
        const auto is_mended_part = [&](const Contraction& part) {
            return !part.omits_padding || family_->mends(part, device, config);
        };
        return std::ranges::any_of(lowering.parts, &Contraction::omits_padding) &&
               std::ranges::all_of(lowering.parts, is_mended_part);
    }

    [[nodiscard]] Objection refusal_of(const std::optional<Lowering>& lowering, const DeviceInfo& device) const {
        if (!lowering) return "the stride splits the image into too many phases";
        if (lowering->parts.empty()) return "no tap of the filter reaches the image";
        for (const Contraction& part : lowering->parts) {
            if (std::max({part.m(), part.n(), part.k()}) > largest_size) return "a side of its product exceeds 2^31";
            if (Objection objection = family_->refusal(part, device)) return objection;
        }
        return {};
    }

    [[nodiscard]] std::optional<Lowering> lower(const Task& task, bool folds = false) const {
        std::optional<Lowering> lowering = std::is_same_v<Kind, Gemm>
                                               ? lower_gemm(task, family_->reads_lists())
                                               : lower_convolution(task, is_for_vectors(task), folds);
        if (lowering) {
            for (Contraction& part : lowering->parts) {
                part.reads_c &= reads_output(task.problem);
                part.constant = task.constant;
                part.fusion.epilogue = task.epilogue;
            }
        }
        return lowering;
    }

    std::shared_ptr<const Family> family_;
};

}  // namespace

SolverPointer make_gemm_solver(std::shared_ptr<const Family> family, const std::string& kind) {
    const std::string id = family->name() + '.' + kind;
    return std::make_shared<FamilySolver<Gemm>>(id, std::move(family));
}

SolverPointer make_conv_solver(std::shared_ptr<const Family> family, const std::string& kind) {
    const std::string id = family->name() + '.' + kind;
    return std::make_shared<FamilySolver<Convolution>>(id, std::move(family));
}

}  // namespace lockstep::solvers
