#include <cublas_v2.h>

#include <complex>
#include <cstdlib>

#include "bench/peers/cuda_peer.hpp"

namespace lockstep::bench {
namespace {

void require(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) return;
    const std::string text = std::string("cuBLAS: ") + cublasGetStatusString(status);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_INVALID_VALUE) throw Refusal(text);
    throw std::runtime_error(text);
}

cudaDataType cuda_type_of(DataType type) {
    switch (type) {
        case DataType::f16: return CUDA_R_16F;
        case DataType::bf16: return CUDA_R_16BF;
        case DataType::f32: return CUDA_R_32F;
        case DataType::i8: return CUDA_R_8I;
        case DataType::i32: return CUDA_R_32I;
        case DataType::cf32: return CUDA_C_32F;
        case DataType::cf64: return CUDA_C_64F;
        default: break;
    }
    return CUDA_R_64F;
}

class CuBlas final : public CudaPeer {
public:
    CuBlas(bool is_cpu, const std::string& device_name) : CudaPeer(is_cpu, device_name) {
        constexpr std::size_t workspace_size = 64 << 20;  // Twice what NVIDIA recommends for Hopper.
        workspace_ = allocate(workspace_size);
        require(cublasCreate(&handle_));
        require(cublasSetStream(handle_, stream()));
        require(cublasSetWorkspace(handle_, workspace_.get(), workspace_size));
        // The default mode uses tensor cores for f16 and bf16 but not for f32. This keeps split sums in f32 too.
        require(cublasSetMathMode(handle_, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    }

    [[nodiscard]] std::string version() const override {
        int number = 0;
        require(cublasGetVersion(handle_, &number));
        return "cuBLAS " + std::to_string(number / 10000) + '.' + std::to_string(number / 100 % 100) + '.' +
               std::to_string(number % 100) + ", no TF32 unless allowed, f32 accumulation";
    }

    void refuse_if_unsuited(const Task& task) const override {
        if (!task.is_gemm) throw Refusal("only GEMM");
    }

    [[nodiscard]] std::vector<Variant> variants(const Task& task, const Pointers& operands) override {
        if (task.operands[0].type == DataType::f64) return {gemm<double>(task, operands, CUBLAS_COMPUTE_64F)};
        if (task.operands[0].type == DataType::cf64)
            return {gemm<std::complex<double>>(task, operands, CUBLAS_COMPUTE_64F)};
        if (task.operands[0].type == DataType::cf32)
            return {gemm<std::complex<float>>(task, operands, CUBLAS_COMPUTE_32F)};
        if (task.operands[0].type == DataType::i8) return {gemm<std::int32_t>(task, operands, CUBLAS_COMPUTE_32I)};
        return {gemm<float>(task, operands, task.gemm.allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F)};
    }

private:
    template <class Scale>
    Variant gemm(const Task& task, const Pointers& operands, cublasComputeType_t compute) {
        const GemmTask& g = task.gemm;
        const cublasOperation_t op_a = g.a.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
        const cublasOperation_t op_b = g.b.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
        const cudaDataType in = cuda_type_of(task.operands[0].type), out = cuda_type_of(task.operands[2].type);
        void *a = operands[g.a.operand], *b = operands[g.b.operand], *c = operands[2];
        using Real = std::conditional_t<std::is_same_v<Scale, std::complex<float>>, float, Scale>;
        const Scale alpha = static_cast<Real>(task.alpha), beta = static_cast<Real>(task.beta);
        if (g.batch == 1) {
            return {
                "GemmEx", [=, this] {
                    require(cublasGemmEx(handle_, op_a, op_b, int(g.m), int(g.n), int(g.k), &alpha, a, in, int(g.a.ld),
                                         b, in, int(g.b.ld), &beta, c, out, int(g.c.ld), compute, CUBLAS_GEMM_DEFAULT));
                }};
        }
        return {"GemmStridedBatchedEx", [=, this] {
                    require(cublasGemmStridedBatchedEx(handle_, op_a, op_b, int(g.m), int(g.n), int(g.k), &alpha, a, in,
                                                       int(g.a.ld), g.a.stride, b, in, int(g.b.ld), g.b.stride, &beta,
                                                       c, out, int(g.c.ld), g.c.stride, int(g.batch), compute,
                                                       CUBLAS_GEMM_DEFAULT));
                }};
    }

    std::shared_ptr<void> workspace_;
    cublasHandle_t handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Peer> open_peer(bool is_cpu, const std::string& device_name) {
    unsetenv("NVIDIA_TF32_OVERRIDE");  // Each problem says whether it allows TF32.
    return std::make_unique<CuBlas>(is_cpu, device_name);
}

}  // namespace lockstep::bench
