#include "backend/objects/image.hpp"

#include <map>
#include <set>

#include "backend/objects/bytes.hpp"
#include "backend/objects/formats.hpp"
#include "backend/objects/target.hpp"

namespace lockstep::backend::objects {
namespace {

template <class Function>
auto with_name(std::string_view name, Function function) {
    try {
        return function();
    } catch (const Error& error) {
        fail(error.kind(), name, ": ", error.what());
    }
}

// A bare image is one member with no label.
std::vector<Member> members_of(std::string_view file) {
    if (is_bundle(file)) return read_bundles(file);
    if (Elf::matches(file)) {
        const Elf elf(file);
        if (const auto bundles = elf.section(".hip_fatbin")) return read_bundles(*bundles);
    }
    return {{"", file}};
}

Image read_format(std::string_view bytes, std::string_view label) {
    if (bytes.empty()) malformed("it is empty");
    if (Elf::matches(bytes)) {
        const Elf elf(bytes);
        if (elf.header().e_machine == EM_AMDGPU) return read_amdgpu(elf, label);
        if (elf.header().e_machine == EM_CUDA)
            fail(ErrorKind::unsupported, "it is a cubin, which OpenCL cannot load; use PTX");
        malformed("it is an ELF file with neither AMDGPU code nor a .hip_fatbin section");
    }
    if (bytes.starts_with("BC\xc0\xde"))
        fail(ErrorKind::unsupported, "it holds LLVM bitcode; link it to a code object");
    if (!is_ptx(bytes)) malformed("it is not an AMDGPU code object, an offload bundle or PTX");
    return read_ptx(bytes);
}

Image read_member(const Member& member) {
    Image image = read_format(member.bytes, member.target);
    std::map<std::string_view, Entry*> seen;
    for (Entry& entry : image.entries) {
        const auto [first, is_new] = seen.emplace(entry.signature.name, &entry);
        if (!is_new) first->second->faults = {"it is declared more than once"};
    }
    // The label may say less than the code, as it did before v4, but then the code has the last word.
    if (!member.target.empty() && !same_target(member.target, image.target) && !fit(member.target, image.target)) {
        image.faults.push_back(concat("its bundle labels code for ", image.target, " as ", member.target));
    }
    return image;
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
    fail(ErrorKind::abi_mismatch, parts...);
}

[[noreturn]] void refuse_target(const std::set<std::string>& targets, std::string_view architecture) {
    refuse("it is for ", join(targets, ", "), ", but the device ",
           architecture.empty() ? "runs only kernels built from source" : concat("is ", architecture));
}

void check(const Entry& entry) {
    for (const auto& reasons : {entry.faults, entry.obstacles()}) {
        if (!reasons.empty()) refuse("kernel '", entry.signature.name, "': ", join(reasons, "; "));
    }
}

// Best first. A bare image is left for the caller to judge, so that its own faults are told on any device.
std::vector<Member> candidates_in(std::string_view file, std::string_view architecture) {
    std::vector<Member> members = members_of(file);
    if (members.front().target.empty()) return members;

    std::multimap<int, Member, std::greater<>> ranked;
    std::set<std::string> targets;
    for (const Member& member : members) {
        targets.insert(member.target);
        if (const auto rank = fit(member.target, architecture)) ranked.emplace(*rank, member);
    }
    if (ranked.empty()) refuse_target(targets, architecture);
    members.clear();
    for (const auto& [rank, member] : ranked) members.push_back(member);
    return members;
}

std::optional<Image> best_with(std::string_view entry, std::string_view file, std::string_view architecture) {
    // A library has one bundle for each of its source files, so the entry may be in any of them.
    std::vector<std::string> faults;
    for (const Member& member : candidates_in(file, architecture)) {
        Image image = read_member(member);
        if (!image.faults.empty()) faults = image.faults;
        const Entry* found = image.find(entry);
        if (found == nullptr) continue;
        if (!image.faults.empty()) break;
        check(*found);
        if (!fit(image.target, architecture)) refuse_target({image.target}, architecture);
        return image;
    }
    if (!faults.empty()) refuse(join(faults, "; "));
    return std::nullopt;
}

}  // namespace

std::vector<std::string> Entry::obstacles() const {
    std::vector<std::string> reasons;
    if (!undeclared_pointers.empty()) {
        reasons.push_back(concat("OpenCL would fault on pointers that are not declared .ptr .global: argument",
                                 undeclared_pointers.size() > 1 ? "s " : " ", join(undeclared_pointers, ", ")));
    }
    if (has_unsized_shared) reasons.emplace_back("it uses an extern shared array, which OpenCL cannot give a size");
    return reasons;
}

const Entry* Image::find(std::string_view entry) const {
    const auto found = std::ranges::find_if(entries, [&](const Entry& e) { return e.signature.name == entry; });
    return found == entries.end() ? nullptr : &*found;
}

std::vector<Image> read_images(std::string_view name, std::string_view file) {
    return with_name(name, [&] {
        std::vector<Image> images;
        for (const Member& member : members_of(file)) images.push_back(read_member(member));
        return images;
    });
}

Image select_image(std::string_view name, std::string_view file, std::string_view entry,
                   std::string_view architecture) {
    auto image = with_name(name, [&] { return best_with(entry, file, architecture); });
    if (!image) refuse(name, " has no kernel '", entry, '\'');
    return std::move(*image);
}

}  // namespace lockstep::backend::objects
