// Prints the source that CLBlast builds for an SGEMM: clblast_source [VENDOR NAME]. With those it takes the device for
// another, and so uses the parameters that it has tuned for that one.
#include <clblast.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <string>

namespace {

std::map<cl_device_info, std::string>& disguise() {
    static std::map<cl_device_info, std::string> answers;
    return answers;
}

template <class Value>
std::string bytes_of(Value value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

// CLBlast calls these two in place of the loader's.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" __attribute__((visibility("default"))) cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name,
                                                                         std::size_t room, void* value,
                                                                         std::size_t* size) {
    const auto answer = disguise().find(name);
    if (answer == disguise().end()) {
        return reinterpret_cast<decltype(&clGetDeviceInfo)>(dlsym(RTLD_NEXT, "clGetDeviceInfo"))(device, name, room,
                                                                                                 value, size);
    }
    if (size != nullptr) *size = answer->second.size();
    if (value != nullptr) std::memcpy(value, answer->second.data(), std::min(room, answer->second.size()));
    return CL_SUCCESS;
}

extern "C" __attribute__((visibility("default"))) cl_program clCreateProgramWithSource(cl_context /*context*/,
                                                                                       cl_uint /*count*/,
                                                                                       const char** strings,
                                                                                       const std::size_t* /*lengths*/,
                                                                                       cl_int* /*status*/) {
    std::cout << strings[0] << std::flush;
    std::_Exit(0);
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

int main(int count, char** words) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_mem one = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(float), nullptr, nullptr);
    if (count == 3) {
        disguise() = {{CL_DEVICE_VENDOR, std::string(words[1]) + '\0'},
                      {CL_DEVICE_NAME, std::string(words[2]) + '\0'},
                      {CL_DEVICE_EXTENSIONS, std::string(1, '\0')},
                      {CL_DEVICE_TYPE, bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU)}};
    }
    const clblast::StatusCode status =
        clblast::Gemm(clblast::Layout::kColMajor, clblast::Transpose::kNo, clblast::Transpose::kNo, 1, 1, 1, 1.0F, one,
                      0, 1, one, 0, 1, 0.0F, one, 0, 1, &queue);
    std::cerr << "clblast_source: CLBlast built nothing, and gave status " << static_cast<int>(status) << '\n';
    return 1;
}
