#include "bench/peers/cudnn.hpp"

#include <algorithm>
#include <cstdlib>

#include "bench/peers/cuda_peer.hpp"

namespace lockstep::bench {
namespace {

class CuDnn final : public CudaPeer {
public:
    CuDnn(bool is_cpu, const std::string& device_name) : CudaPeer(is_cpu, device_name) {
        std::size_t free = 0, total = 0;
        check(cudaMemGetInfo(&free, &total));
        workspace_size_ = std::min(free / 8, std::size_t{4} << 30);
        workspace_ = allocate(workspace_size_);
        cudnn::require(cudnnCreate(&handle_));
        cudnn::require(cudnnSetStream(handle_, stream()));
    }

    [[nodiscard]] std::string version() const override {
        const std::size_t number = cudnnGetVersion();
        return "cuDNN " + std::to_string(number / 10000) + '.' + std::to_string(number / 100 % 100) + '.' +
               std::to_string(number % 100) + ", searching, no TF32, " + std::to_string(workspace_size_ >> 20) +
               " MiB of workspace";
    }

    void refuse_if_unsuited(const Task& task) const override {
        if (task.is_gemm || task.operands[0].type == DataType::i8) throw Refusal("only convolution of reals");
    }

    [[nodiscard]] std::vector<Variant> variants(const Task& task, const Pointers& operands) override {
        const cudnn::Call call{handle_, task, operands, workspace_.get(), workspace_size_};
        std::vector<Variant> all;
        std::string refusal = "no engine or algorithm serves this problem";
        for (const auto search : {cudnn::engines_for, cudnn::algorithms_for}) {
            try {
                const std::vector<Variant> found = search(call);
                all.insert(all.end(), found.begin(), found.end());
            } catch (const Refusal& reason) {
                refusal = reason.what();
            }
        }
        if (all.empty()) throw Refusal(refusal);
        for (Variant& variant : all) variant.name += ", best of " + std::to_string(all.size());
        return all;
    }

private:
    std::size_t workspace_size_;
    std::shared_ptr<void> workspace_;
    cudnnHandle_t handle_ = nullptr;
};

}  // namespace

std::unique_ptr<Peer> open_peer(bool is_cpu, const std::string& device_name) {
    setenv("NVIDIA_TF32_OVERRIDE", "0", 1);  // f32 means f32, whatever an engine would prefer.
    return std::make_unique<CuDnn>(is_cpu, device_name);
}

}  // namespace lockstep::bench
