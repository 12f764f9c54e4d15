#include "backend/plan.hpp"

#include <algorithm>

#include "backend/overloaded.hpp"
#include "backend/text.hpp"

namespace lockstep::backend {
namespace {

std::string role_name(Role role) {
    if (role == index_fault_role) return "index_fault";
    if (role == counters_role) return "counters";
    if (role <= list_role(0)) return concat("list", list_role(0) - role);
    return role == workspace_role ? "workspace" : role == derived_role ? "derived" : concat("operand", role);
}

std::string text_of(const Argument& argument) {
    const Overloaded text{[](const Scalar& scalar) { return scalar.text(); },
                          [](const BufferUse& use) {
                              return concat(use.access == Access::read ? "read(" : "write(", role_name(use.role), ", ",
                                            use.extent, " bytes)");
                          },
                          [](const BufferOffset& offset) { return concat(role_name(offset.role), '+', offset.start); },
                          [](const Coefficient& coefficient) { return concat("scalar", coefficient.index); },
                          [](const LocalMemory& local) { return concat("local(", local.bytes, " bytes)"); }};
    return concat(argument.name, '=', std::visit(text, argument.value));
}

std::string text_of(const Launch& launch) {
    std::string text =
        concat(join(launch.groups, "x"), " groups of ", join(launch.group_size, "x"), "; ", launch.program.name);
    for (const auto& [name, value] : launch.program.defines) text += concat(" -D", name, '=', value);
    text += ';';
    for (const Argument& argument : launch.arguments) text += ' ' + text_of(argument);
    return text;
}

std::string text_of(const LibraryGemm& gemm) {
    const auto& [a, b, c] = gemm.matrices;
    return concat(name_of(c.buffer.element), ' ', a.transposed ? 'T' : 'N', b.transposed ? 'T' : 'N', " m=", gemm.m,
                  " n=", gemm.n, " k=", gemm.k, " batch=", gemm.batch, " lda=", a.ld, " ldb=", b.ld, " ldc=", c.ld);
}

}  // namespace

bool touches(const Plan& plan, Role role) {
    const auto is_the_buffer = [&](const Argument& argument) {
        const auto* use = std::get_if<BufferUse>(&argument.value);
        return use != nullptr && use->role == role;
    };
    const Overloaded uses{[&](const Launch& launch) { return std::ranges::any_of(launch.arguments, is_the_buffer); },
                          [&](const LibraryGemm& gemm) {
                              return std::ranges::any_of(
                                  gemm.matrices, [&](const auto& matrix) { return matrix.buffer.role == role; });
                          }};
    return std::ranges::any_of(plan.steps, [&](const Step& step) { return std::visit(uses, step); });
}

bool derives(const Step& step) {
    const auto* launch = std::get_if<Launch>(&step);
    return launch != nullptr && std::ranges::any_of(launch->arguments, [](const Argument& argument) {
               const auto* use = std::get_if<BufferUse>(&argument.value);
               return use != nullptr && use->role == derived_role && use->access == Access::write;
           });
}

std::vector<const Launch*> launches_of(const Plan& plan) {
    std::vector<const Launch*> launches;
    for (const Step& step : plan.steps) {
        if (const auto* launch = std::get_if<Launch>(&step)) launches.push_back(launch);
    }
    return launches;
}

std::string name_of(const Step& step) {
    const auto* launch = std::get_if<Launch>(&step);
    return launch != nullptr ? launch->entry : "library_gemm";
}

std::string describe(const Step& step) {
    return std::visit([](const auto& kind) { return text_of(kind); }, step);
}

}  // namespace lockstep::backend
