// The flags of `MIOpenDriver gemm`, whose matrices are packed, and row-major by default.
#include <array>

#include "readers/request.hpp"

namespace lockstep::readers {
namespace {

constexpr auto miopen_gemm_grammar = std::to_array<Flag>({
    {"-m,--a_h -n,--b_w -k,--a_w -b,--batch_count -C,--isColMajor -u,--transA -v,--transB -A,--alpha -B,--beta "
     "-i,--iter -V,--verify -F,--forw -t,--time --gpubuffer_check",
     "N"},
});

}  // namespace

void read_miopen_gemm(std::string_view name, std::span<const std::string> words, Request& request) {
    Flags flags = request.take_flags(words, {miopen_gemm_grammar});
    if (const auto iterations = flags.integer("iter", 1)) request.settings.iterations = iterations;
    for (const auto& [size, source] : {std::pair{"sizem", "a_h"}, {"sizen", "b_w"}, {"sizek", "a_w"}}) {
        flags.add(size, source, std::to_string(flags.integer(source, 0).value_or(256)));
    }
    for (const auto& [transpose, source] : {std::pair{"transposeA", "transA"}, {"transposeB", "transB"}}) {
        flags.derive(transpose, source, flags.integer(source) == 0 ? "N" : "T");
    }
    if (flags.integer("isColMajor").value_or(0) == 0) flags.add("row_major", name, "");
    flags.add("precision", name, name == "gemm" ? "f32" : name.substr(4));
    read_gemm(flags, false, request);
}

}  // namespace lockstep::readers
