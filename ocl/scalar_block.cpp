#include "ocl/scalar_block.hpp"

#include <algorithm>

#include "backend/objects/ptx_tokens.hpp"
#include "backend/text.hpp"

namespace lockstep::ocl {
namespace {

using backend::objects::PtxTokens;

bool is_scalar(const backend::Parameter& parameter) { return parameter.kind == backend::Parameter::Kind::scalar; }

/// False if the parameter is used in any other way than as the address of a load.
bool redirect_loads(std::string& ptx, const std::string& parameter, const std::string& block, std::size_t offset) {
    for (std::size_t at = ptx.find(parameter); at != std::string::npos; at = ptx.find(parameter, at + 1)) {
        const std::size_t end = at + parameter.size();
        if (PtxTokens::is_in_name(ptx[at - 1]) || PtxTokens::is_in_name(ptx[end])) continue;
        const std::size_t line = ptx.find_first_not_of(" \t", ptx.rfind('\n', at) + 1);
        if (ptx.compare(line, 9, "ld.param.") != 0 || ptx[at - 1] != '[') return false;
        // A load of the upper half of a `long` has an offset of its own.
        const std::size_t close = ptx.find_first_not_of("0123456789", ptx[end] == '+' ? end + 1 : end);
        if (close == std::string::npos || ptx[close] != ']' || close == end + 1) return false;
        const std::size_t within = close == end ? 0 : std::stoul(ptx.substr(end + 1, close - end - 1));
        ptx.replace(at, close - at, concat(block, '+', offset + within));
    }
    return true;
}

bool gather_scalars(std::string& ptx, const backend::Signature& kernel) {
    const std::string head = concat(".entry ", kernel.name, '('), block_name = kernel.name + "_scalars";
    const std::size_t entry = ptx.find(head), close = ptx.find(')', entry);
    if (close == std::string::npos || ptx.find(block_name) != std::string::npos) return false;
    const std::size_t start = entry + head.size();
    const std::string list = ptx.substr(start, close - start);
    const std::vector<std::string_view> declarations = split(list, ",");
    if (declarations.size() != kernel.parameters.size()) return false;

    const ScalarBlock block = scalar_block_of(kernel);
    std::vector<std::string> kept;
    std::vector<std::pair<std::string, std::size_t>> moved;
    for (std::size_t i = 0; i < declarations.size(); ++i) {
        const std::vector<std::string_view> words = split(declarations[i], " \t\n");
        const backend::Parameter& parameter = kernel.parameters[i];
        if (!is_scalar(parameter)) {
            kept.push_back("\n\t" + join(words, " "));
        } else if (words.size() == 3 && parameter.size && words[1].ends_with(concat(8 * *parameter.size))) {
            moved.emplace_back(words[2], block.places[i]);
        } else {
            return false;
        }
    }
    if (block.bytes > 0) kept.push_back(concat("\n\t.param .align 8 .b8 ", block_name, '[', block.bytes, ']'));
    ptx.replace(start, close - start, join(kept, ",") + '\n');
    return std::ranges::all_of(
        moved, [&](const auto& scalar) { return redirect_loads(ptx, scalar.first, block_name, scalar.second); });
}

}  // namespace

ScalarBlock scalar_block_of(const backend::Signature& kernel) {
    ScalarBlock block;
    for (const backend::Parameter& parameter : kernel.parameters) {
        if (is_scalar(parameter)) {
            const std::size_t size = parameter.size.value_or(1);
            block.places.push_back(backend::objects::round_up(block.bytes, size));
            block.bytes = block.places.back() + size;
        } else {
            block.places.push_back(block.index++);
        }
    }
    return block;
}

std::optional<std::string> with_scalar_blocks(std::string ptx, std::span<const backend::Signature> kernels) {
    // The driver corrupts its heap if this section describes more arguments than a kernel has.
    constexpr std::string_view last_line = "} // end of .metadata_section";
    if (const std::size_t start = ptx.find(".metadata_section"); start != std::string::npos) {
        const std::size_t end = ptx.find(last_line, start);
        if (end == std::string::npos) return std::nullopt;
        ptx.erase(start, end + last_line.size() - start);
    }
    for (const backend::Signature& kernel : kernels) {
        if (!gather_scalars(ptx, kernel)) return std::nullopt;
    }
    return ptx;
}

}  // namespace lockstep::ocl
