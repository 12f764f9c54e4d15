// A call of rocBLAS as a problem of Lockstep's.
#include "rocblas/gemm.hpp"

#include <cstring>

#include "backend/text.hpp"
#include "drop_in/answers.hpp"
#include "lockstep/hip.hpp"
#include "rocblas/sessions.hpp"
#include "verify/number.hpp"

namespace lockstep::drop_in::rocblas {
namespace {

constexpr Library library{.name = "rocBLAS",
                          .out_of_memory = static_cast<int>(Status::memory_error),
                          .out_of_host_memory = static_cast<int>(Status::memory_error),
                          .device_error = static_cast<int>(Status::internal_error),
                          .unexpected_error = static_cast<int>(Status::internal_error),
                          .is_distrusted = true};

template <class T>
T stored_at(const void* place) {
    T value;
    std::memcpy(&value, place, sizeof value);
    return value;
}

std::complex<double> scalar_at(const void* place, DataType type) {
    switch (type) {
        case DataType::f16: return verify::from_f16(stored_at<std::uint16_t>(place));
        case DataType::f32: return stored_at<float>(place);
        case DataType::f64: return stored_at<double>(place);
        case DataType::i32: return stored_at<std::int32_t>(place);
        case DataType::cf32: return stored_at<std::complex<float>>(place);
        default: return stored_at<std::complex<double>>(place);
    }
}

Coefficients coefficients_of(Handle& handle, const Call& call, DataType type) {
    const bool are_on_device = has_scalars_on_device(call.handle);
    const auto value_of = [&](const void* place) {
        if (!are_on_device) return scalar_at(place, type);
        // The plan depends on which of them is 0, so this waits for the stream, as rocBLAS's GEMM does.
        std::array<std::byte, sizeof(std::complex<double>)> copy{};
        handle.read(hip::wrap(handle, place, size_of(type)), copy.data(), size_of(type));
        return scalar_at(copy.data(), type);
    };
    return {call.k > 0 ? value_of(call.alpha) : 0, value_of(call.beta)};
}

Transpose transpose_of(Operation operation) {
    if (operation == Operation::none) return Transpose::no;
    return operation == Operation::transpose ? Transpose::yes : Transpose::conjugate;
}

Gemm problem_of(const Call& call, const Types& types, const Coefficients& coefficients) {
    const auto stride_of = [&](const Matrix& matrix) {
        return call.batching == Batching::strided && call.batch > 1 ? std::optional(matrix.stride) : std::nullopt;
    };
    const bool is_separate = coefficients.beta != 0.0 && call.c.data != call.d.data;
    const Matrix& c = is_separate ? call.c : call.d;
    return {.m = call.m,
            .n = call.n,
            .k = call.k,
            .type = types.factors,
            .output_type = types.output,
            .trans_a = transpose_of(call.trans_a),
            .trans_b = transpose_of(call.trans_b),
            .alpha = coefficients.alpha.real(),
            .beta = coefficients.beta.real(),
            .lda = std::max<std::int64_t>(call.a.ld, 1),  // With no depth, rocBLAS takes 0.
            .ldb = std::max<std::int64_t>(call.b.ld, 1),
            .ldc = c.ld,
            .batch = call.batch,
            .stride_a = stride_of(call.a),
            .stride_b = stride_of(call.b),
            .stride_c = stride_of(c),
            .alpha_imag = coefficients.alpha.imag(),
            .beta_imag = coefficients.beta.imag(),
            .separate_output = is_separate,
            .ldd = is_separate ? std::optional(call.d.ld) : std::nullopt,
            .stride_d = is_separate ? stride_of(call.d) : std::nullopt};
}

/// All of a matrix's batches, or the pointers to them.
Buffer buffer_of(Handle& handle, const Call& call, const Matrix& matrix, DataType type, std::int64_t rows,
                 std::int64_t columns) {
    const auto times = [](std::int64_t a, std::int64_t b) { return static_cast<double>(a) * static_cast<double>(b); };
    if (call.batch > 1 && matrix.stride < 0) fail(ErrorKind::unsupported, "it has the stride ", matrix.stride);
    const double span = times(call.batch - 1, matrix.stride) + times(columns - 1, matrix.ld) + times(rows, 1);
    const double bytes = call.batching == Batching::pointers ? times(call.batch, sizeof(void*))
                                                             : span * static_cast<double>(size_of(type));
    if (bytes >= 0x1p53) fail(ErrorKind::invalid, "a matrix spans ", bytes, " bytes");
    return hip::wrap(handle, const_cast<void*>(matrix.data), static_cast<std::size_t>(bytes));
}

/// Copies a factor whose words run along its rows and hold four steps of the depth, so that its depth is contiguous.
Buffer unpacked(Handle& handle, Buffer& room, const Call& call, const Matrix& matrix, std::int64_t rows) {
    if (call.batching == Batching::pointers) fail(ErrorKind::unsupported, "it has arrays of pointers to packed int8");
    const Dims shape{call.batch, rows, call.k / 4, 4};
    const Buffer from = buffer_of(handle, call, {matrix.data, matrix.type, matrix.ld, matrix.stride / 4}, DataType::i32,
                                  rows, call.k / 4);
    const Copy copy{{DataType::i8, shape, {call.batch > 1 ? matrix.stride : 0, 4, 4 * matrix.ld, 1}},
                    {DataType::i8, shape}};
    if (room.size() < bytes_of(copy.to)) room = handle.allocate(bytes_of(copy.to));
    handle.copy(copy, from, room);
    return room;
}

/// A and B. The problem changes with them if they are unpacked.
std::array<Buffer, 2> factors_of(Session& session, const Call& call, Gemm& problem) {
    if (problem.alpha == 0 && problem.alpha_imag == 0) return {};
    const auto factor = [&](std::size_t i, const Matrix& matrix, std::int64_t rows, bool lies_along_depth) {
        Handle& handle = session.handle;
        if (lies_along_depth) return buffer_of(handle, call, matrix, problem.type, call.k, rows);
        if (!call.packs_int8()) return buffer_of(handle, call, matrix, problem.type, rows, call.k);
        (i == 0 ? problem.trans_a : problem.trans_b) = i == 0 ? Transpose::yes : Transpose::no;
        (i == 0 ? problem.lda : problem.ldb).reset();
        (i == 0 ? problem.stride_a : problem.stride_b).reset();
        return unpacked(handle, session.unpacked.at(i), call, matrix, rows);
    };
    return {factor(0, call.a, call.m, call.trans_a != Operation::none),
            factor(1, call.b, call.n, call.trans_b == Operation::none)};
}

void multiply(Session& session, const Call& call, const Types& types) {
    Handle& handle = session.handle;
    const Coefficients coefficients = coefficients_of(handle, call, types.scalars);
    if (!check_matrices(call, coefficients)) return;

    Gemm problem = problem_of(call, types, coefficients);
    const auto [a, b] = factors_of(session, call, problem);
    std::vector<Buffer> operands{a, b, buffer_of(handle, call, call.d, types.output, call.m, call.n)};
    if (problem.separate_output)
        operands.insert(operands.begin() + 2, buffer_of(handle, call, call.c, types.output, call.m, call.n));
    const auto run = [&](const Options& options) {
        call.batching == Batching::pointers ? hip::gemm_by_pointers(handle, problem, operands, options)
                                            : handle.run(problem, operands, options);
    };
    try {
        run({});
    } catch (const OutOfMemory&) {
        // Frameworks keep nearly all memory for themselves. If it was the workspace that did not fit, nothing has run.
        if (handle.memory_use().in_use >= handle.workspace_size(problem)) throw;
        run({.workspace_limit = 0});
    }
}

}  // namespace

std::optional<Status> serve(const char* routine, const Call& call) noexcept {
    const Answer answer = offer(library, routine, [&] {
        if (call.handle == nullptr) throw Refusal(Status::invalid_handle, "the handle is null");
        if (is_size_query(call.handle)) throw Query("it is part of a query of the memory size");
        if (!check_sizes(call)) return;
        check_scalar_pointers(call);
        check_extension(call);
        const Types types = types_of(call);
        const Queue queue = queue_of(call.handle);
        sessions().use(
            queue, [&] { return session_on(queue); }, [&](Session& session) { multiply(session, call, types); });
    });
    return answer ? std::optional(static_cast<Status>(*answer)) : std::nullopt;
}

}  // namespace lockstep::drop_in::rocblas
