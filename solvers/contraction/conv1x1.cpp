// A 1x1 convolution with no stride or padding is a GEMM on its tensors as they lie.
#include <algorithm>

#include "backend/overloaded.hpp"
#include "ops/product/product.hpp"
#include "solvers/families.hpp"

namespace lockstep::solvers {
namespace {

struct Equivalent {
    Task task;
    std::array<backend::Role, 3> roles;  // The tensors that are A, B and C.
};

/// Column-major, an NHWC image tensor is (channels, pixels), an NCHW one is (pixels, channels) for each image, and w
/// is (inputs, outputs).
Equivalent equivalent_of(const Task& task) {
    constexpr backend::Role x = 0, w = 1, y = 2;
    const auto& conv = std::get<Convolution>(task.problem);
    const bool nhwc = conv.layout == Layout::nhwc;
    const std::int64_t inputs = conv.in_channels, outputs = conv.out_channels;
    const std::int64_t pixels = conv.image[0] * conv.image[1] * (nhwc ? conv.batch : 1);
    Gemm gemm{.type = conv.type, .alpha = conv.alpha, .beta = conv.beta};
    std::array<backend::Role, 3> roles{};
    const auto set = [&](std::int64_t m, std::int64_t n, std::int64_t k, std::string_view transposes,
                         std::array<backend::Role, 3> tensors) {
        gemm.m = m, gemm.n = n, gemm.k = k;
        gemm.trans_a = transposes[0] == 'T' ? Transpose::yes : Transpose::no;
        gemm.trans_b = transposes[1] == 'T' ? Transpose::yes : Transpose::no;
        roles = tensors;
    };
    if (conv.direction == Direction::backward_weights) {
        set(inputs, outputs, pixels, nhwc ? "NT" : "TN", {x, y, w});
    } else if (nhwc) {
        conv.direction == Direction::forward ? set(outputs, pixels, inputs, "TN", {w, x, y})
                                             : set(inputs, pixels, outputs, "NN", {w, y, x});
    } else {
        conv.direction == Direction::forward ? set(pixels, outputs, inputs, "NN", {x, w, y})
                                             : set(pixels, inputs, outputs, "NT", {y, w, x});
        gemm.batch = conv.batch;
        gemm.stride_b = 0;
    }
    Task as_gemm{.problem = validate(gemm), .epilogue = task.epilogue};
    for (std::size_t i = 0; i < roles.size(); ++i) {
        as_gemm.set_alignment(i, task.alignment_of(roles[i]));
        if (task.constant == roles[i]) as_gemm.constant = i;
    }
    return {std::move(as_gemm), roles};
}

void rename_roles(Plan& plan, const std::array<backend::Role, 3>& roles) {
    const auto rename = [&](auto& use) {
        if constexpr (requires { use.role; }) {
            if (use.role >= 0) use.role = roles[use.role];
        }
    };
    if (plan.derived.bytes > 0) plan.derived.from = roles[plan.derived.from];
    for (backend::Step& step : plan.steps) {
        std::visit(Overloaded{[&](backend::Launch& launch) {
                                  for (backend::Argument& argument : launch.arguments)
                                      std::visit(rename, argument.value);
                              },
                              [&](backend::LibraryGemm& gemm) {
                                  for (auto& matrix : gemm.matrices) rename(matrix.buffer);
                              }},
                   step);
    }
}

class Conv1x1 final : public SolverOf<Convolution> {
public:
    explicit Conv1x1(const SolverPointer& gemm)
        : SolverOf(gemm->id().substr(0, gemm->id().find('.')) + ".conv1x1"), gemm_(gemm) {}

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        const auto& conv = std::get<Convolution>(task.problem);
        if (conv.filter != Dims{1, 1}) return "the filter is not 1x1";
        if (conv.stride != Dims{1, 1} || conv.padding != Dims{0, 0}) return "it takes no stride or padding";
        if (conv.groups != 1) return "it takes no groups";
        if (conv.y_layout != conv.layout) return "x and y differ in layout";
        if (conv.image[0] * conv.image[1] > largest_size / conv.batch) return "there are more than 2^31 pixels";
        if (conv.direction == Direction::backward_weights && is_batched(conv)) {
            return "in NCHW the sum over several images is not one GEMM";
        }
        return gemm_->refusal(equivalent_of(task).task, device);
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        if (Objection objection = gemm_->drawback(equivalent_of(task).task, device)) return objection;
        if (is_batched(std::get<Convolution>(task.problem))) return "in NCHW its tiles cannot span several images";
        return {};
    }

    [[nodiscard]] bool runs_epilogue(const Task& task) const override {
        return gemm_->runs_epilogue(equivalent_of(task).task);
    }

    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        return gemm_->configs(equivalent_of(task).task, device);
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        const Equivalent equivalent = equivalent_of(task);
        Plan plan = gemm_->plan(equivalent.task, device, config);
        rename_roles(plan, equivalent.roles);
        return plan;
    }

private:
    static bool is_batched(const Convolution& conv) { return conv.layout == Layout::nchw && conv.batch > 1; }

    SolverPointer gemm_;
};

}  // namespace

SolverPointer make_conv1x1(const SolverPointer& gemm) { return std::make_shared<Conv1x1>(gemm); }

}  // namespace lockstep::solvers
