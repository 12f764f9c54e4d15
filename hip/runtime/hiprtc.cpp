// Runs hiprtc once, as api.hpp describes. It is a program of its own because hiprtc can crash, and because Debian's
// cannot share a process with PoCL.
#include <hip/hiprtc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

#include "hip/api.hpp"
#ifdef __HIP_PLATFORM_AMD__
#include "hip/runtime/amd_hiprtc.hpp"
#else
#include "hip/runtime/nvrtc_target.hpp"
#endif

namespace lockstep::hip {
namespace {

[[noreturn]] void give_up(const std::string& why) {
    std::fprintf(stderr, "%s\n", why.c_str());
    _exit(1);
}

void require(hiprtcResult status) {
    if (status != HIPRTC_SUCCESS) give_up(hiprtcGetErrorString(status));
}

void print_log(hiprtcProgram program) {
    std::size_t size = 0;
    require(hiprtcGetProgramLogSize(program, &size));
    std::string log(size + 1, '\0');
    if (size > 0) require(hiprtcGetProgramLog(program, log.data()));
    std::fputs(log.c_str(), stderr);
}

std::string code_of(const std::string& source, const std::vector<std::string>& options) {
    std::vector<const char*> words(options.size());
    std::ranges::transform(options, words.begin(), [](const std::string& option) { return option.c_str(); });
    hiprtcProgram program = nullptr;
    require(hiprtcCreateProgram(&program, source.c_str(), "program", 0, nullptr, nullptr));
    const hiprtcResult status = hiprtcCompileProgram(program, static_cast<int>(words.size()), words.data());
    print_log(program);
    require(status);

    std::size_t size = 0;
    require(hiprtcGetCodeSize(program, &size));
    std::string code(size, '\0');
    require(hiprtcGetCode(program, code.data()));
    return code;
}

#ifdef __HIP_PLATFORM_AMD__
std::string compile(const std::string& source, const std::vector<std::string>& options) {
    // In the dynamic linker's words, which the NVIDIA program ends with in the same case.
    if (const std::string failure = load_hiprtc(); !failure.empty())
        give_up("error while loading shared libraries: " + failure);
    return code_of(source, options);
}
#else
std::string compile(const std::string& source, std::vector<std::string> options) {
    const NvrtcTarget target(options);
    std::string ptx = code_of(source, options);
    target.label(ptx);
    return ptx;
}
#endif

}  // namespace
}  // namespace lockstep::hip

int main(int argc, char** argv) {
    const rlimit no_core{0, 0};  // A crash is reported, and must leave nothing in the user's folder.
    setrlimit(RLIMIT_CORE, &no_core);

    const std::string source(std::istreambuf_iterator<char>(std::cin), {});
    const std::string code = lockstep::hip::compile(source, std::vector<std::string>(argv + 1, argv + argc));
    const ssize_t written = write(lockstep::hip::compiled_code_descriptor, code.data(), code.size());
    _exit(written == std::ssize(code) ? 0 : 1);  // Taking the compiler down only costs time.
}
