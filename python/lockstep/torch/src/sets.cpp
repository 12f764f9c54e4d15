#include "sets.hpp"

#include <lockstep/error.hpp>

namespace lockstep::pytorch {

bool lie_alike(const at::Tensor& first, const at::Tensor& second) {
    if (first.sizes() != second.sizes() || first.device() != second.device()) return false;
    return (first.is_contiguous() && second.is_contiguous()) ||
           (first.strides() == second.strides() && first.is_non_overlapping_and_dense());
}

void SetBatch::add(std::span<const at::Tensor> set) {
    // The library compares every operand of a call with every other.
    constexpr std::size_t most_operands = 64;
    operands_.insert(operands_.end(), set.begin(), set.end());
    std::get<MapEach>(problem_).lengths.push_back(set.back().numel());
    if (operands_.size() + set.size() > most_operands) flush();
}

void SetBatch::flush() {
    Dims& lengths = std::get<MapEach>(problem_).lengths;
    if (lengths.empty()) return;
    try {
        run(problem_, operands_);
    } catch (const Error& error) {
        if (error.kind() != ErrorKind::invalid || lengths.size() == 1) throw;
        // Sets that overlap must wait for each other.
        const std::size_t size = operands_.size() / lengths.size();
        for (std::size_t start = 0; start < operands_.size(); start += size) {
            lengths = {operands_[start + size - 1].numel()};
            run(problem_, std::span(operands_).subspan(start, size));
        }
    }
    lengths.clear();
    operands_.clear();
}

}  // namespace lockstep::pytorch
