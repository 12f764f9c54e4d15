// CLBlast's C++ entry points. Each offers its call to Lockstep, and then to the function that it hides.
#include "clblast/calls.hpp"
#include "drop_in/hidden.hpp"
#include "verify/number.hpp"

namespace {

using lockstep::DataType;
using namespace lockstep::drop_in;

template <class T>
constexpr DataType type_of = std::is_same_v<T, float>                 ? DataType::f32
                             : std::is_same_v<T, double>              ? DataType::f64
                             : std::is_same_v<T, cl_half>             ? DataType::f16
                             : std::is_same_v<T, std::complex<float>> ? DataType::cf32
                                                                      : DataType::cf64;

template <class T>
std::complex<double> value_of(T value) {
    return value;
}

std::complex<double> value_of(cl_half bits) { return lockstep::verify::from_f16(bits); }

template <auto* Ours, class... Arguments>
clblast::StatusCode to_clblast(Arguments... arguments) {
    return pass_on<Ours>({"libclblast", "libclblast.so.1"}, clblast::StatusCode::kNotImplemented, arguments...);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): they are CLBlast's.
namespace clblast {

template <class T>
StatusCode Gemm(Layout layout, Transpose a_transpose, Transpose b_transpose, size_t m, size_t n, size_t k, T alpha,
                cl_mem a_buffer, size_t a_offset, size_t a_ld, cl_mem b_buffer, size_t b_offset, size_t b_ld, T beta,
                cl_mem c_buffer, size_t c_offset, size_t c_ld, cl_command_queue* queue, cl_event* event,
                cl_mem temp_buffer) {
    const auto answer = serve("Gemm", queue, event, [&](Session& session) {
        gemm(session, {type_of<T>, layout, a_transpose, b_transpose, m, n, k, 1},
             {{{a_buffer, &a_offset, a_ld}, {b_buffer, &b_offset, b_ld}, {c_buffer, &c_offset, c_ld}}},
             {value_of(alpha), value_of(beta)});
    });
    if (answer) return *answer;
    return to_clblast<&Gemm<T>>(layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset, a_ld, b_buffer,
                                b_offset, b_ld, beta, c_buffer, c_offset, c_ld, queue, event, temp_buffer);
}

template <class T>
StatusCode GemmStridedBatched(Layout layout, Transpose a_transpose, Transpose b_transpose, size_t m, size_t n, size_t k,
                              T alpha, cl_mem a_buffer, size_t a_offset, size_t a_ld, size_t a_stride, cl_mem b_buffer,
                              size_t b_offset, size_t b_ld, size_t b_stride, T beta, cl_mem c_buffer, size_t c_offset,
                              size_t c_ld, size_t c_stride, size_t batch_count, cl_command_queue* queue,
                              cl_event* event) {
    const auto answer = serve("GemmStridedBatched", queue, event, [&](Session& session) {
        gemm(session, {type_of<T>, layout, a_transpose, b_transpose, m, n, k, batch_count},
             {{{a_buffer, &a_offset, a_ld, a_stride},
               {b_buffer, &b_offset, b_ld, b_stride},
               {c_buffer, &c_offset, c_ld, c_stride}}},
             {value_of(alpha), value_of(beta)});
    });
    if (answer) return *answer;
    return to_clblast<&GemmStridedBatched<T>>(layout, a_transpose, b_transpose, m, n, k, alpha, a_buffer, a_offset,
                                              a_ld, a_stride, b_buffer, b_offset, b_ld, b_stride, beta, c_buffer,
                                              c_offset, c_ld, c_stride, batch_count, queue, event);
}

template <class T>
StatusCode GemmBatched(Layout layout, Transpose a_transpose, Transpose b_transpose, size_t m, size_t n, size_t k,
                       const T* alphas, cl_mem a_buffer, const size_t* a_offsets, size_t a_ld, cl_mem b_buffer,
                       const size_t* b_offsets, size_t b_ld, const T* betas, cl_mem c_buffer, const size_t* c_offsets,
                       size_t c_ld, size_t batch_count, cl_command_queue* queue, cl_event* event) {
    const auto answer = serve("GemmBatched", queue, event, [&](Session& session) {
        listed_gemm(session, {type_of<T>, layout, a_transpose, b_transpose, m, n, k, batch_count},
                    {{{a_buffer, a_offsets, a_ld}, {b_buffer, b_offsets, b_ld}, {c_buffer, c_offsets, c_ld}}},
                    [&](size_t i) { return Coefficients{value_of(alphas[i]), value_of(betas[i])}; });
    });
    if (answer) return *answer;
    return to_clblast<&GemmBatched<T>>(layout, a_transpose, b_transpose, m, n, k, alphas, a_buffer, a_offsets, a_ld,
                                       b_buffer, b_offsets, b_ld, betas, c_buffer, c_offsets, c_ld, batch_count, queue,
                                       event);
}

template <class T>
StatusCode Convgemm(KernelMode kernel_mode, size_t channels, size_t height, size_t width, size_t kernel_h,
                    size_t kernel_w, size_t pad_h, size_t pad_w, size_t stride_h, size_t stride_w, size_t dilation_h,
                    size_t dilation_w, size_t num_kernels, size_t batch_count, cl_mem im_buffer, size_t im_offset,
                    cl_mem kernel_buffer, size_t kernel_offset, cl_mem result_buffer, size_t result_offset,
                    cl_command_queue* queue, cl_event* event) {
    const auto answer = serve("Convgemm", queue, event, [&](Session& session) {
        convolve(session,
                 {type_of<T>,
                  kernel_mode,
                  batch_count,
                  channels,
                  num_kernels,
                  {height, width},
                  {kernel_h, kernel_w},
                  {pad_h, pad_w},
                  {stride_h, stride_w},
                  {dilation_h, dilation_w}},
                 {im_buffer, kernel_buffer, result_buffer}, {im_offset, kernel_offset, result_offset});
    });
    if (answer) return *answer;
    return to_clblast<&Convgemm<T>>(kernel_mode, channels, height, width, kernel_h, kernel_w, pad_h, pad_w, stride_h,
                                    stride_w, dilation_h, dilation_w, num_kernels, batch_count, im_buffer, im_offset,
                                    kernel_buffer, kernel_offset, result_buffer, result_offset, queue, event);
}

// Like CLBlast's own caches, the sessions keep the program's contexts alive until this is called.
StatusCode ClearCache() {
    end_sessions();
    const StatusCode status = to_clblast<&ClearCache>();
    return status == StatusCode::kNotImplemented ? StatusCode::kSuccess : status;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define INSTANTIATE_GEMMS(T)                                                                                          \
    template StatusCode Gemm(Layout, Transpose, Transpose, size_t, size_t, size_t, T, cl_mem, size_t, size_t, cl_mem, \
                             size_t, size_t, T, cl_mem, size_t, size_t, cl_command_queue*, cl_event*, cl_mem);        \
    template StatusCode GemmStridedBatched(Layout, Transpose, Transpose, size_t, size_t, size_t, T, cl_mem, size_t,   \
                                           size_t, size_t, cl_mem, size_t, size_t, size_t, T, cl_mem, size_t, size_t, \
                                           size_t, size_t, cl_command_queue*, cl_event*);                             \
    template StatusCode GemmBatched(Layout, Transpose, Transpose, size_t, size_t, size_t, const T*, cl_mem,           \
                                    const size_t*, size_t, cl_mem, const size_t*, size_t, const T*, cl_mem,           \
                                    const size_t*, size_t, size_t, cl_command_queue*, cl_event*)
#define INSTANTIATE_CONVGEMM(T)                                                                                     \
    template StatusCode Convgemm<T>(KernelMode, size_t, size_t, size_t, size_t, size_t, size_t, size_t, size_t,     \
                                    size_t, size_t, size_t, size_t, size_t, cl_mem, size_t, cl_mem, size_t, cl_mem, \
                                    size_t, cl_command_queue*, cl_event*)
// NOLINTEND(bugprone-macro-parentheses)

INSTANTIATE_GEMMS(float);
INSTANTIATE_GEMMS(double);
INSTANTIATE_GEMMS(cl_half);
INSTANTIATE_GEMMS(std::complex<float>);
INSTANTIATE_GEMMS(std::complex<double>);
INSTANTIATE_CONVGEMM(float);
INSTANTIATE_CONVGEMM(double);
INSTANTIATE_CONVGEMM(cl_half);

}  // namespace clblast
// NOLINTEND(readability-identifier-naming)
