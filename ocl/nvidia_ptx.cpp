#include "ocl/nvidia_ptx.hpp"

#include "backend/text.hpp"

namespace lockstep::ocl {
namespace {

void replace_all(std::string& text, std::string_view from, const std::string& to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
}

}  // namespace

bool is_ptx(const std::string& binary) {
    return binary.starts_with("//") && binary.find(".target sm_") != std::string::npos;
}

bool needs_ptx_edits(const backend::Program& program) { return program.kind == backend::Program::Kind::portable; }

std::string edited_ptx(std::string ptx, const backend::Program& program) {
    // -cl-nv-maxrregcount yields to a kernel's declared group size, which all of ours have.
    if (program.register_limit > 0)
        replace_all(ptx, ".reqntid", concat(".maxnreg ", program.register_limit, "\n.reqntid"));
    if (program.exact_architecture) {
        constexpr std::string_view target = ".target sm_";
        ptx.insert(ptx.find_first_not_of("0123456789", ptx.find(target) + target.size()), "a");
        replace_all(ptx, "//EXACT ", "");
    }
    return ptx;
}

std::string advice_on(const std::string& build_log) {
    // -cl-kernel-arg-info then writes an empty list into the PTX, which the assembler does not take.
    if (build_log.find("Parsing error near '}'") == std::string::npos) return {};
    return "NVIDIA's OpenCL fails like this if a kernel in the file has no parameters: give each kernel one\n";
}

}  // namespace lockstep::ocl
