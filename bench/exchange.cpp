#include "bench/exchange.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

#include "backend/arithmetic.hpp"
#include "backend/os/parallel.hpp"
#include "lockstep/error.hpp"
#include "ops/product/epilogue.hpp"
#include "ops/product/product.hpp"

namespace lockstep::bench {
namespace {

void copy_in_parallel(std::span<const std::byte> from, std::byte* to) {
    constexpr std::int64_t share = 1 << 22;
    os::parallel_for(ceil_div(std::ssize(from), share), [&](std::int64_t task) {
        const std::int64_t start = task * share;
        std::memcpy(to + start, &from[start], std::min(share, std::ssize(from) - start));
    });
}

GemmTask column_major(const Gemm& gemm) {
    GemmTask task{gemm.m,
                  gemm.n,
                  gemm.k,
                  gemm.batch,
                  {0, gemm.trans_a == Transpose::yes, *gemm.lda, *gemm.stride_a},
                  {1, gemm.trans_b == Transpose::yes, *gemm.ldb, *gemm.stride_b},
                  {2, false, *gemm.ldc, *gemm.stride_c},
                  gemm.allow_tf32};
    if (gemm.order == Order::row_major) {
        std::swap(task.m, task.n);
        std::swap(task.a, task.b);
    }
    return task;
}

/// Whether a Task says all that there is to say of the problem.
bool fits_a_task(const Problem& problem) {
    const std::vector<Tensor> tensors = operands_of(problem);
    const auto is_plain = [](const Tensor& tensor) { return tensor.offsets.empty(); };
    if (tensors.size() != 3 || !std::ranges::all_of(tensors, is_plain) ||
        ops::formula_of(problem).activation != Activation{} || ops::epilogue_stage(problem))
        return false;
    if (const auto* gemm = std::get_if<Gemm>(&problem)) {
        return gemm->alpha_imag == 0 && gemm->beta_imag == 0 && gemm->trans_a != Transpose::conjugate &&
               gemm->trans_b != Transpose::conjugate;
    }
    const auto* conv = std::get_if<Convolution>(&problem);
    return conv != nullptr && (conv->image.size() == 2 && !conv->transposed && conv->padding_end.empty() &&
                               conv->x_strides.empty() && conv->w_strides.empty() && conv->y_strides.empty() &&
                               std::max({conv->layout, *conv->w_layout, *conv->y_layout}) <= Layout::nhwc);
}

}  // namespace

Task task_of(const Problem& problem) {
    const Problem complete = validated(problem);
    if (!fits_a_task(complete)) {
        throw Error(ErrorKind::unsupported,
                    "the benchmark takes only GEMMs in place and plain 2-D convolutions, with no bias, activation, "
                    "epilogue, conjugate or imaginary scalar, and not " +
                        key_of(complete));
    }
    const ops::Formula formula = ops::formula_of(complete);
    Task task;
    task.output = formula.output;
    task.alpha = formula.alpha;
    task.beta = formula.beta;

    const std::vector<Tensor> tensors = operands_of(complete);
    std::size_t start = 0;
    for (std::size_t i = 0; i < task.operands.size(); ++i) {
        Operand& operand = task.operands[i];
        operand = {.type = tensors.at(i).type, .start = start, .size = bytes_of(tensors[i])};
        std::ranges::copy(tensors[i].shape, operand.shape.begin());
        std::ranges::copy(tensors[i].strides, operand.strides.begin());
        start += operand.size;
    }

    if (const auto* gemm = std::get_if<Gemm>(&complete)) {
        task.is_gemm = true;
        task.gemm = column_major(*gemm);
        return task;
    }
    const auto& conv = std::get<Convolution>(complete);
    const auto pair = [](const Dims& dims) { return std::array{dims.at(0), dims.at(1)}; };
    task.convolution = {conv.direction, conv.groups, pair(conv.padding), pair(conv.stride), pair(conv.dilation)};
    task.operands[0].layout = conv.layout;
    task.operands[1].layout = *conv.w_layout;
    task.operands[2].layout = *conv.y_layout;
    return task;
}

Exchange::Exchange(const std::vector<Problem>& problems) : file_(os::Descriptor::in_memory()) {
    for (const Problem& problem : problems) {
        const Operand last = task_of(problem).operands.back();
        size_ = std::max(size_, last.start + last.size);
    }
    void* memory = MAP_FAILED;
    if (ftruncate(file_.number(), static_cast<off_t>(size_)) == 0) {
        memory = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_.number(), 0);
    }
    if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "sharing memory with the peers");
    memory_ = static_cast<std::byte*>(memory);
}

Exchange::~Exchange() { munmap(memory_, size_); }

void Exchange::put_factors(const Task& task, const ops::Inputs& inputs) {
    for (std::size_t i = 0; i < task.operands.size(); ++i) {
        if (i != task.output) copy_in_parallel(inputs.operands()[i].bytes(), memory_ + task.operands[i].start);
    }
}

void Exchange::put_output(const Task& task, const ops::Inputs& inputs) {
    const Operand& output = task.operands[task.output];
    if (task.beta == 0) {
        std::memset(memory_ + output.start, 0, output.size);
    } else {
        copy_in_parallel(inputs.output().bytes(), memory_ + output.start);
    }
}

verify::Array Exchange::get_output(const Task& task, const ops::Inputs& inputs) const {
    const Operand& output = task.operands[task.output];
    verify::Array array(inputs.output().tensor());
    copy_in_parallel({memory_ + output.start, output.size}, array.bytes().data());
    return array;
}

}  // namespace lockstep::bench
