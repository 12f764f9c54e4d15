#include <oneapi/dnnl/dnnl.hpp>
#include <optional>

#include "bench/peers/peer.hpp"
#include "bench/peers/vector_unit.hpp"

namespace lockstep::bench {
namespace {

using dnnl::memory;

VectorUnit unit_in_use() {
    // Each instruction set has the bits of those that it includes.
    const auto has = [used = static_cast<unsigned>(dnnl::get_effective_cpu_isa())](dnnl::cpu_isa set) {
        return (used & static_cast<unsigned>(set)) == static_cast<unsigned>(set);
    };
    if (has(dnnl::cpu_isa::avx512_core)) return VectorUnit::avx512;
    if (has(dnnl::cpu_isa::avx2)) return VectorUnit::avx2;
    return has(dnnl::cpu_isa::avx) ? VectorUnit::avx : VectorUnit::sse;
}

memory::data_type type_of(const Operand& operand) {
    switch (operand.type) {
        case DataType::f32: return memory::data_type::f32;
        case DataType::bf16: return memory::data_type::bf16;
        case DataType::f16: return memory::data_type::f16;
        case DataType::i8: return memory::data_type::s8;
        case DataType::i32: return memory::data_type::s32;
        default: throw Refusal("it lacks that type");
    }
}

/// With groups, the weights have one more axis.
memory::desc description_of(const Operand& operand, std::int64_t groups, bool in_any_layout) {
    memory::dims shape(operand.shape.begin(), operand.shape.end());
    memory::dims strides(operand.strides.begin(), operand.strides.end());
    if (groups > 1) {
        shape[0] /= groups;
        strides.insert(strides.begin(), strides[0] * shape[0]);
        shape.insert(shape.begin(), groups);
    }
    const memory::data_type type = type_of(operand);
    return in_any_layout ? memory::desc(shape, type, memory::format_tag::any) : memory::desc(shape, type, strides);
}

struct Implementation {
    dnnl::primitive_desc description;
    std::array<int, 3> arguments;  // Of x, w and y.
};

/// Throws dnnl::error if there is none.
Implementation implementation_of(const ConvolutionTask& conv, dnnl::algorithm algorithm,
                                 const std::array<memory::desc, 3>& tensors, const dnnl::engine& engine) {
    const memory::desc &x = tensors[0], &w = tensors[1], &y = tensors[2];
    const memory::dims stride{conv.stride[0], conv.stride[1]}, padding{conv.padding[0], conv.padding[1]};
    const memory::dims holes{conv.dilation[0] - 1, conv.dilation[1] - 1};
    using Forward = dnnl::convolution_forward::primitive_desc;
    using Data = dnnl::convolution_backward_data::primitive_desc;
    using Weights = dnnl::convolution_backward_weights::primitive_desc;
    constexpr auto training = dnnl::prop_kind::forward_training;
#if DNNL_VERSION_MAJOR >= 3
    const Forward forward(engine, training, algorithm, x, w, y, stride, holes, padding, padding);
    const auto data = [&] { return Data(engine, algorithm, x, w, y, stride, holes, padding, padding, forward); };
    const auto weights = [&] { return Weights(engine, algorithm, x, w, y, stride, holes, padding, padding, forward); };
#else
    const Forward forward({training, algorithm, x, w, y, stride, holes, padding, padding}, engine);
    const auto data = [&] { return Data({algorithm, x, w, y, stride, holes, padding, padding}, engine, forward); };
    const auto weights = [&] {
        return Weights({algorithm, x, w, y, stride, holes, padding, padding}, engine, forward);
    };
#endif
    if (conv.direction == Direction::forward) return {forward, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
    if (conv.direction == Direction::backward_data)
        return {data(), {DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DIFF_DST}};
    return {weights(), {DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS, DNNL_ARG_DIFF_DST}};
}

Implementation matmul_of(const std::array<memory::desc, 3>& matrices, const dnnl::engine& engine) {
#if DNNL_VERSION_MAJOR >= 3
    const dnnl::matmul::primitive_desc matmul(engine, matrices[0], matrices[1], matrices[2]);
#else
    const dnnl::matmul::primitive_desc matmul({matrices[0], matrices[1], matrices[2]}, engine);
#endif
    return {matmul, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST}};
}

/// B, A and C, each transposed, since it is row-major.
std::array<Operand, 3> matrices_of(const Task& task) {
    const GemmTask& g = task.gemm;
    const auto transposed = [&](const GemmTask::Matrix& matrix, std::int64_t rows, std::int64_t columns) {
        Operand operand = task.operands[matrix.operand];
        operand.shape = {1, g.batch, columns, rows};
        operand.strides = {g.batch * matrix.stride, matrix.stride, matrix.transposed ? 1 : matrix.ld,
                           matrix.transposed ? matrix.ld : 1};
        return operand;
    };
    return {transposed(g.b, g.k, g.n), transposed(g.a, g.m, g.k), transposed(g.c, g.m, g.n)};
}

bool is_sgemm(const Task& task) { return task.is_gemm && task.operands[0].type == DataType::f32; }

Variant integer_gemm_variant(const GemmTask& g, const Pointers& operands) {
    return {"gemm_s8s8s32", [=] {
                for (std::int64_t batch = 0; batch < g.batch; ++batch) {
                    const auto at = [&](const GemmTask::Matrix& matrix) {
                        return static_cast<std::int8_t*>(operands[matrix.operand]) + batch * matrix.stride;
                    };
                    const std::int32_t no_offset = 0;
                    const auto status = dnnl::gemm_s8s8s32(g.b.transposed ? 'T' : 'N', g.a.transposed ? 'T' : 'N', 'F',
                                                           g.n, g.m, g.k, 1, at(g.b), g.b.ld, 0, at(g.a), g.a.ld, 0, 0,
                                                           static_cast<std::int32_t*>(operands[2]) + batch * g.c.stride,
                                                           g.c.ld, &no_offset);
                    if (status != dnnl::status::success) throw Refusal("dnnl_gemm_s8s8s32 refused");
                }
            }};
}

Variant sgemm_variant(const Task& task, const Pointers& operands) {
    return {"sgemm", [=] {
                const GemmTask& g = task.gemm;
                for (std::int64_t batch = 0; batch < g.batch; ++batch) {
                    const auto at = [&](const GemmTask::Matrix& matrix) {
                        return static_cast<float*>(operands[matrix.operand]) + batch * matrix.stride;
                    };
                    // It is row-major, so the factors change places.
                    const auto status = dnnl::sgemm(g.b.transposed ? 'T' : 'N', g.a.transposed ? 'T' : 'N', g.n, g.m,
                                                    g.k, float(task.alpha), at(g.b), g.b.ld, at(g.a), g.a.ld,
                                                    float(task.beta), at(g.c), g.c.ld);
                    if (status != dnnl::status::success) throw Refusal("dnnl_sgemm refused");
                }
            }};
}

class OneDnn final : public Peer {
public:
    [[nodiscard]] std::string version() const override {
        const dnnl::version_t& found = *dnnl::version();
        return "oneDNN " + std::to_string(found.major) + '.' + std::to_string(found.minor) + '.' +
               std::to_string(found.patch);
    }

    void refuse_if_unsuited(const Task& task) const override {
        type_of(task.operands[0]);
        if (!is_sgemm(task) && (task.alpha != 1 || task.beta != 0)) throw Refusal("no alpha or beta");
    }

    [[nodiscard]] std::vector<Variant> variants(const Task& task, const Pointers& operands) override {
        if (is_sgemm(task)) return {sgemm_variant(task, operands)};

        std::vector<Variant> fast;
        const auto add = [&](dnnl::algorithm algorithm, const std::array<bool, 3>& may_reorder) {
            const auto variant = variant_of(task, operands, algorithm, may_reorder);
            // Its reference code is scalar, and is named "ref:any" or "gemm:ref".
            if (variant && variant->name.find("ref") == std::string::npos) fast.push_back(*variant);
        };
        add(dnnl::algorithm::convolution_direct, {false, false, false});
        add(dnnl::algorithm::convolution_direct, {false, true, false});
        if (!task.is_gemm) add(dnnl::algorithm::convolution_direct, {true, true, true});
        if (!task.is_gemm) add(dnnl::algorithm::convolution_winograd, {true, true, true});
        if (task.is_gemm && task.operands[0].type == DataType::i8)
            fast.push_back(integer_gemm_variant(task.gemm, operands));
        if (fast.empty()) throw Refusal("it has no vector kernel for this problem");
        return fast;
    }

    void finish() override { stream_.wait(); }

private:
    /// A call takes plain tensors and leaves a plain one: each reorder on the way is a part of it.
    std::optional<Variant> variant_of(const Task& task, const Pointers& operands, dnnl::algorithm algorithm,
                                      const std::array<bool, 3>& may_reorder) {
        const std::array<Operand, 3> tensors = task.is_gemm ? matrices_of(task) : task.operands;
        const GemmTask& gemm = task.gemm;
        const Pointers pointers =
            task.is_gemm ? Pointers{operands[gemm.b.operand], operands[gemm.a.operand], operands[gemm.c.operand]}
                         : operands;
        std::array<memory::desc, 3> plain, asked;
        for (std::size_t i = 0; i < plain.size(); ++i) {
            const std::int64_t groups = i == 1 && !task.is_gemm ? task.convolution.groups : 1;
            plain[i] = description_of(tensors[i], groups, false);
            asked[i] = description_of(tensors[i], groups, may_reorder[i]);
        }
        Implementation found;
        try {
            found = task.is_gemm ? matmul_of(asked, engine_)
                                 : implementation_of(task.convolution, algorithm, asked, engine_);
        } catch (const dnnl::error&) {
            return std::nullopt;
        }

        using Step = std::pair<dnnl::primitive, std::unordered_map<int, memory>>;
        std::vector<Step> steps, after;
        Step product{dnnl::primitive(found.description), {}};
        for (std::size_t i = 0; i < plain.size(); ++i) {
            const memory given(plain[i], engine_, pointers[i]);
            const memory::desc wanted = found.description.query_md(dnnl::query::exec_arg_md, found.arguments[i]);
            const memory used = wanted == plain[i] ? given : memory(wanted, engine_);
            product.second[found.arguments[i]] = used;
            if (used == given) continue;
            const memory &from = i == task.output ? used : given, &to = i == task.output ? given : used;
            (i == task.output ? after : steps)
                .push_back({dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}});
        }
        steps.push_back(product);
        steps.insert(steps.end(), after.begin(), after.end());
        return Variant{
            std::string(found.description.impl_info_str()) + ", " + std::to_string(steps.size() - 1) + " reorders",
            [this, steps] {
                for (const auto& [primitive, arguments] : steps) primitive.execute(stream_, arguments);
            }};
    }

    dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
    dnnl::stream stream_{engine_};
};

}  // namespace

std::unique_ptr<Peer> open_peer(bool is_cpu, const std::string& /*device_name*/) {
    if (!is_cpu) throw Refusal("it is measured only on the CPU");
    require_full_width(unit_in_use(), "its kernels");
    return std::make_unique<OneDnn>();
}

}  // namespace lockstep::bench
