#include <cblas.h>
#include <strings.h>

#include <algorithm>

#include "bench/peers/peer.hpp"
#include "bench/peers/vector_unit.hpp"

namespace lockstep::bench {
namespace {

/// On a CPU that it does not know, OpenBLAS may fall back as far as Prescott. Every core that it has added since these
/// has AVX-512.
VectorUnit unit_of(const char* core) {
    const auto is_among = [&](std::initializer_list<const char*> names) {
        return std::ranges::any_of(names, [&](const char* name) { return strcasecmp(name, core) == 0; });
    };
    if (is_among({"Haswell", "Zen", "Excavator"})) return VectorUnit::avx2;
    if (is_among({"Sandybridge", "Bulldozer", "Piledriver", "Steamroller"})) return VectorUnit::avx;
    if (is_among({"Unknown", "Generic", "Katmai", "Coppermine", "Northwood", "Prescott", "Banias", "Atom", "Core2",
                  "Penryn", "Dunnington", "Nehalem", "Athlon", "Opteron", "Opteron_SSE3", "Barcelona", "Nano",
                  "Bobcat"}))
        return VectorUnit::sse;
    return VectorUnit::avx512;
}

template <class T, class Gemm>
Variant variant_of(const char* name, Gemm gemm, const Task& task, const Pointers& operands) {
    return {name, [=] {
                const GemmTask& g = task.gemm;
                const auto op = [](const GemmTask::Matrix& matrix) {
                    return matrix.transposed ? CblasTrans : CblasNoTrans;
                };
                for (std::int64_t batch = 0; batch < g.batch; ++batch) {
                    const auto at = [&](const GemmTask::Matrix& matrix) {
                        return static_cast<T*>(operands[matrix.operand]) + batch * matrix.stride;
                    };
                    gemm(CblasColMajor, op(g.a), op(g.b), blasint(g.m), blasint(g.n), blasint(g.k), T(task.alpha),
                         at(g.a), blasint(g.a.ld), at(g.b), blasint(g.b.ld), T(task.beta), at(g.c), blasint(g.c.ld));
                }
            }};
}

class OpenBlas final : public Peer {
public:
    [[nodiscard]] std::string version() const override {
        const std::string config = openblas_get_config();  // "OpenBLAS 0.3.21 NO_LAPACKE ..."
        return config.substr(0, config.find(' ', config.find(' ') + 1)) + ", kernels for " + openblas_get_corename() +
               ", " + std::to_string(openblas_get_num_threads()) + " threads";
    }

    void refuse_if_unsuited(const Task& task) const override {
        const DataType type = task.operands[0].type;
        if (!task.is_gemm || (type != DataType::f32 && type != DataType::f64)) throw Refusal("only f32 and f64 GEMM");
    }

    [[nodiscard]] std::vector<Variant> variants(const Task& task, const Pointers& operands) override {
        if (task.operands[0].type == DataType::f64) return {variant_of<double>("dgemm", cblas_dgemm, task, operands)};
        return {variant_of<float>("sgemm", cblas_sgemm, task, operands)};
    }
};

}  // namespace

std::unique_ptr<Peer> open_peer(bool is_cpu, const std::string& /*device_name*/) {
    if (!is_cpu) throw Refusal("it runs only on the CPU");
    const std::string core = openblas_get_corename();
    require_full_width(unit_of(core.c_str()), "its kernels for " + core);
    return std::make_unique<OpenBlas>();
}

}  // namespace lockstep::bench
