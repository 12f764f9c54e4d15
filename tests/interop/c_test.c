/* The C API, from C. */
#define _POSIX_C_SOURCE 200809L
#include <CL/cl.h>
#include <lockstep/lockstep.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures = 0;

static void expect(int holds, const char* what, int line) {
    if (holds) return;
    ++failures;
    printf("line %d: %s (the last error: %s)\n", line, what, lockstep_last_error());
}

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define OK(call) EXPECT((call) == LOCKSTEP_SUCCESS)
#define FAILS(call, status, text) EXPECT((call) == (status) && strstr(lockstep_last_error(), text) != NULL)

/* Programs that were built long ago depend on these. */
static void test_layouts(void) {
    if (sizeof(void*) != 8) {
        puts("skipped: the layouts of the structs: needs 64-bit pointers");
        return;
    }
    EXPECT(offsetof(lockstep_device, memory) == 560);
    EXPECT(offsetof(lockstep_gemm_problem, activation_high) == 216);
    EXPECT(offsetof(lockstep_convolution_problem, activation_high) == 296);
    EXPECT(offsetof(lockstep_options, workspace) == 32);
}

static void test_devices(lockstep_handle* handle) {
    size_t count = 0;
    lockstep_device listed = {.size = sizeof listed}, opened = {.size = sizeof opened}, unsized = {0};
    OK(lockstep_device_count(&count));
    OK(lockstep_device_at(0, &listed));
    OK(lockstep_handle_device(handle, &opened));
    EXPECT(strcmp(listed.id, "ocl:0") == 0 && strcmp(listed.name, opened.name) == 0 && listed.compute_units > 0);
    FAILS(lockstep_device_at(count, &listed), LOCKSTEP_INVALID, "there is no device");
    FAILS(lockstep_device_at(0, &unsized), LOCKSTEP_INVALID, "the size of the device is 0");
}

static lockstep_gemm_problem two_by_two(void) {
    lockstep_gemm_problem problem;
    OK(lockstep_gemm_init(&problem, sizeof problem));
    problem.m = problem.n = problem.k = 2;
    return problem;
}

static void test_own_queue(void) {
    cl_platform_id platform = NULL;
    cl_device_id device = NULL;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    /* A, B, C, D and the bias. */
    float all[] = {1, 2, 3, 4, 1, 0, 1, 1, 10, 20, 30, 40, 0, 0, 0, 0, 100, -200};
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof all, all, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), done = NULL;

    lockstep_handle* handle = NULL;
    lockstep_buffer* buffer = NULL;
    OK(lockstep_opencl_handle_on(queue, &handle));
    OK(lockstep_opencl_wrap(handle, memory, &buffer));
    lockstep_gemm_problem problem = two_by_two();
    problem.trans_a = LOCKSTEP_TRANSPOSE;
    problem.alpha = 2;
    problem.beta = 3;
    problem.separate_output = 1;
    problem.bias = LOCKSTEP_BIAS_PER_ROW;
    problem.activation_low = -100;
    const lockstep_operand operands[] = {{buffer, 0}, {buffer, 16}, {buffer, 32}, {buffer, 48}, {buffer, 64}};
    OK(lockstep_opencl_wait_for(handle, &gate, 1));
    OK(lockstep_gemm(handle, &problem, operands, 5, NULL));
    OK(lockstep_opencl_event_of(handle, &done));
    lockstep_handle_destroy(handle);
    lockstep_buffer_destroy(buffer);

    clSetUserEventStatus(gate, CL_COMPLETE);
    EXPECT(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof all, all, 1, &done, NULL) == CL_SUCCESS);
    EXPECT(all[12] == 132 && all[13] == -100 && all[14] == 196 && all[15] == -66);
    clReleaseEvent(done);
    clReleaseEvent(gate);
    clReleaseMemObject(memory);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

static void test_convolution(lockstep_handle* handle) {
    const float x[] = {1, 2, 3, 4, 5}, w[] = {1, 10};
    float y[3] = {0};
    lockstep_operand operands[3] = {{0}};
    OK(lockstep_opencl_wrap_host(handle, x, sizeof x, LOCKSTEP_READ_ONLY, &operands[0].buffer));
    OK(lockstep_opencl_wrap_host(handle, w, sizeof w, LOCKSTEP_READ_ONLY, &operands[1].buffer));
    OK(lockstep_opencl_wrap_host(handle, y, sizeof y, LOCKSTEP_READ_WRITE, &operands[2].buffer));

    lockstep_convolution_problem problem;
    OK(lockstep_convolution_init(&problem, sizeof problem));
    problem.axes = 1;
    problem.image[0] = 5;
    problem.filter[0] = problem.stride[0] = 2;
    problem.padding_end[0] = 1;
    lockstep_options options;
    OK(lockstep_options_init(&options, sizeof options));
    options.workspace_limit = 0;
    size_t bytes = 1;
    OK(lockstep_convolution_workspace_size(handle, &problem, &options, &bytes));
    EXPECT(bytes == 0);
    OK(lockstep_convolution_prepare(handle, &problem, &options));
    OK(lockstep_convolve(handle, &problem, operands, 3, &options));
    OK(lockstep_finish(handle));
    EXPECT(y[0] == 21 && y[1] == 43 && y[2] == 5);

    problem.direction = LOCKSTEP_BACKWARD_DATA;
    FAILS(lockstep_convolve(handle, &problem, operands, 3, &options), LOCKSTEP_ABI_MISMATCH,
          "dx: expected a writable buffer");
    problem.axes = 4;
    FAILS(lockstep_convolve(handle, &problem, operands, 3, NULL), LOCKSTEP_INVALID, "axes cannot be 4");
    for (int i = 0; i < 3; ++i) lockstep_buffer_destroy(operands[i].buffer);
}

static void* has_no_error(void* result) {
    *(int*)result = *lockstep_last_error() == '\0';
    return NULL;
}

static void test_errors(lockstep_handle* handle) {
    lockstep_handle* none = NULL;
    lockstep_buffer* buffer = NULL;
    size_t bytes = 0;
    lockstep_gemm_problem problem = two_by_two();
    const lockstep_operand nothing[3] = {{0}};
    FAILS(lockstep_handle_create("ocl:99", &none), LOCKSTEP_INVALID, "there is no device 'ocl:99'");
    FAILS(lockstep_hip_handle_on(NULL, 99, &none), LOCKSTEP_INVALID, "there is no device hip:99");
    FAILS(lockstep_handle_create(NULL, NULL), LOCKSTEP_INVALID, "is null");
    FAILS(lockstep_finish(NULL), LOCKSTEP_INVALID, "the handle is null");
    FAILS(lockstep_buffer_create(handle, SIZE_MAX / 2, LOCKSTEP_READ_WRITE, &buffer), LOCKSTEP_UNSUPPORTED,
          "cannot allocate");
    FAILS(lockstep_buffer_create(handle, 4, 2, &buffer), LOCKSTEP_INVALID, "the access cannot be 2");
    FAILS(lockstep_hip_wrap(handle, &bytes, 4, LOCKSTEP_READ_ONLY, &buffer), LOCKSTEP_INVALID, "not a HIP device");
    EXPECT(none == NULL && buffer == NULL);
    FAILS(lockstep_gemm(handle, NULL, nothing, 3, NULL), LOCKSTEP_INVALID, "the problem is null");
    FAILS(lockstep_gemm(handle, &problem, NULL, 3, NULL), LOCKSTEP_INVALID, "operands is null");
    FAILS(lockstep_gemm(handle, &problem, nothing, 2, NULL), LOCKSTEP_INVALID, "operands {A, B, C}, given a list of 2");
    FAILS(lockstep_gemm(handle, &problem, nothing, 3, NULL), LOCKSTEP_ABI_MISMATCH, "at least 16 bytes");
    problem.type = 99;
    FAILS(lockstep_gemm_prepare(handle, &problem, NULL), LOCKSTEP_INVALID, "type cannot be 99");
    problem = two_by_two();
    problem.lda = 1;
    FAILS(lockstep_gemm_workspace_size(handle, &problem, NULL, &bytes), LOCKSTEP_INVALID, "lda");

    pthread_t thread;
    int is_clean = 0;
    EXPECT(pthread_create(&thread, NULL, has_no_error, &is_clean) == 0 && pthread_join(thread, NULL) == 0 && is_clean);
}

static void test_a_later_release(lockstep_handle* handle) {
    struct {
        lockstep_gemm_problem known;
        int64_t appended;
    } later = {.appended = 5};
    size_t bytes = 0;
    OK(lockstep_gemm_init(&later.known, sizeof later));
    OK(lockstep_gemm_workspace_size(handle, &later.known, NULL, &bytes));
    later.appended = 1;
    FAILS(lockstep_gemm_workspace_size(handle, &later.known, NULL, &bytes), LOCKSTEP_UNSUPPORTED, "this release");
    FAILS(lockstep_gemm_init(&later.known, 8), LOCKSTEP_INVALID, "the size of the problem is 8");
}

int main(void) {
    lockstep_handle* handle = NULL;
    OK(lockstep_handle_create("ocl:0", &handle));
    test_layouts();
    test_devices(handle);
    test_own_queue();
    test_convolution(handle);
    test_errors(handle);
    test_a_later_release(handle);
    lockstep_handle_destroy(handle);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
