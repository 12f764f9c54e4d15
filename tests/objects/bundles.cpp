#include <unistd.h>

#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <utility>

#include "backend/objects/assembler.hpp"
#include "backend/objects/elf.hpp"
#include "backend/objects/image.hpp"
#include "backend/objects/target.hpp"
#include "summary.hpp"
#include "support.hpp"

using namespace lockstep;
using namespace lockstep::backend::objects;
using namespace lockstep::test;

namespace {

std::string bundle_of(const std::vector<std::pair<std::string, std::string>>& members) {
    const auto word = [](std::uint64_t value) {
        return std::string(reinterpret_cast<const char*>(&value), sizeof value);
    };
    constexpr std::size_t start = 4096;
    std::string table = "__CLANG_OFFLOAD_BUNDLE__" + word(members.size()), contents;
    for (const auto& [id, bytes] : members) {
        table += concat(word(start + contents.size()), word(bytes.size()), word(id.size()), id);
        contents += bytes;
    }
    table.resize(start);
    return table + contents;
}

std::string readelf(const char* option, std::string_view object) {
    const std::unique_ptr<FILE, int (*)(FILE*)> input(std::tmpfile(), std::fclose);
    REQUIRE(input);
    REQUIRE(write(fileno(input.get()), object.data(), object.size()) == static_cast<ssize_t>(object.size()));
    const std::string command = concat("'" LOCKSTEP_READELF "' ", option, " /dev/fd/", fileno(input.get()));
    const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(command.c_str(), "r"), pclose);
    REQUIRE(output);
    std::string text;
    for (std::array<char, 4096> line{}; std::fgets(line.data(), line.size(), output.get()) != nullptr;)
        text += line.data();
    return text;
}

// One line for each kernel and one for its target, from llvm-readelf's text. It lists keys in alphabetical order.
std::vector<std::string> listed_by_readelf(std::string_view object) {
    const std::string notes = readelf("--notes", object);
    std::vector<std::string> lines;
    std::map<std::string_view, std::string_view> last;
    std::string arguments;
    for (const std::string_view line : split(notes, "\n")) {
        auto words = split(line, " '");
        std::erase(words, "-");
        if (words.size() != 2) continue;
        last[words[0]] = words[1];
        if (words[0] == ".value_kind:" && !words[1].starts_with("hidden_")) {
            arguments += concat(' ', words[1], ':', last[".size:"], '@', last[".offset:"]);
        } else if (words[0] == ".wavefront_size:") {
            lines.push_back(concat(last[".name:"], ' ', last[".group_segment_fixed_size:"], ' ',
                                   last[".max_flat_workgroup_size:"], std::exchange(arguments, {})));
        }
    }
    lines.emplace_back(last["amdhsa.target:"]);
    return lines;
}

std::vector<std::string> listed_by_us(const Image& image) {
    std::vector<std::string> lines;
    for (const Entry& entry : image.entries) {
        const backend::Signature& signature = entry.signature;
        std::string line = concat(signature.name, ' ', signature.static_local_memory, ' ', signature.max_group_size);
        for (const backend::Parameter& parameter : signature.parameters) {
            constexpr const char* kinds[] = {"by_value", "global_buffer", "dynamic_shared_pointer", "other"};
            line += concat(' ', kinds[static_cast<int>(parameter.kind)], ':', parameter.size.value(), '@',
                           *parameter.offset);
        }
        lines.push_back(line + join(entry.faults, "; "));
    }
    lines.push_back("amdgcn-amd-amdhsa--" + image.target + join(image.faults, "; "));
    return lines;
}

}  // namespace

TEST_CASE("a bundle from clang gives each device its member" * needs({"scale.hipfb"})) {
    const std::string file = fixture("scale.hipfb");
    CHECK(read_images("k", file).size() == 3);
    CHECK(select_image("k", file, "scale", "gfx90a:sramecc+:xnack-").target == "gfx90a:xnack-");
    CHECK(select_image("k", file, "scale", "gfx90a:sramecc+:xnack+").target == "gfx90a:xnack+");
    const Image image = select_image("k", file, "scale", "gfx803");
    CHECK(Elf::matches(image.bytes));
    CHECK(summary_of(image, "scale") ==
          "scale(scalar4 @0, scalar4 @4, buffer @8, scalar8 @16, buffer @24, scalar16 @32) local=592 threads<=128");
    CHECK(error_of([&] { select_image("k", file, "spill", "gfx803"); }) ==
          "abi_mismatch: k: kernel 'spill': it uses an extern shared array, which OpenCL cannot give a size");
    CHECK(error_of([&] { select_image("k", file, "scale", "gfx1030"); }) ==
          "abi_mismatch: k: it is for gfx803, gfx90a:xnack+, gfx90a:xnack-, but the device is gfx1030");
}

TEST_CASE("a compressed bundle is refused by name" * needs({"compressed.hipfb"})) {
    CHECK(error_of([] {
              read_images("k", fixture("compressed.hipfb"));
          }).starts_with("unsupported: k: it holds a compressed offload bundle"));
}

TEST_CASE("bundles are searched for the entry, the closest target first" * needs({"plain.co", "no_metadata.co"})) {
    const std::string older = fixture("reverse.ptx"), newer = edited(older, "sm_50", "sm_80");
    const std::string first = bundle_of({{"host-x86_64-unknown-linux", ""},
                                         {"hip-nvptx64-nvidia-cuda-sm_50", older},
                                         {"hip-nvptx64-nvidia-cuda-sm_80", newer}});
    const std::string file =
        first + std::string(100, '\0') + bundle_of({{"hip-amdgcn-amd-amdhsa-gfx700", fixture("plain.co")}});
    CHECK(select_image("k", file, "reverse", "sm_90").bytes == newer);
    CHECK(select_image("k", file, "reverse", "sm_75").bytes == older);
    CHECK(select_image("k", file, "plain", "gfx700").bytes == fixture("plain.co"));

    const auto refusal_of = [](const std::string& bytes) {
        return error_of([&] { select_image("k", bytes, "plain", "gfx803"); });
    };
    CHECK(refusal_of(bundle_of({{"hipv4-amdgcn-amd-amdhsa--gfx803", fixture("plain.co")}})) ==
          "abi_mismatch: k: its bundle labels code for gfx700 as gfx803");
    CHECK(refusal_of(bundle_of({{"hipv4-amdgcn-amd-amdhsa--gfx803", fixture("no_metadata.co")}})) ==
          "abi_mismatch: k: it has no metadata, so the arguments of its kernels cannot be checked");
    CHECK(refusal_of(bundle_of({{"hipv4-amdgcn-amd-amdhsa--gfx803", first}})) ==
          "invalid: k: it is not an AMDGPU code object, an offload bundle or PTX");
    CHECK(refusal_of(bundle_of({})) == "invalid: k: its offload bundle holds no device code");
    CHECK(refusal_of(first + "tail") == "invalid: k: it has other data where an offload bundle should start");
    CHECK(refusal_of(first.substr(0, first.size() - 1)) ==
          "invalid: k: a member of the offload bundle is cut short or out of place");
}

TEST_CASE("every kernel of librocrand agrees with llvm-readelf" * needs_files({LOCKSTEP_ROCRAND, LOCKSTEP_READELF})) {
    const std::string library = contents_of(LOCKSTEP_ROCRAND);
    const std::vector<Image> images = read_images("librocrand", library);
    std::size_t objects = 0, kernels = 0;
    for (std::size_t at = 0; (at = library.find("\177ELF\2\1\1\100", at + 1)) != std::string::npos;) ++objects;
    CHECK(images.size() == objects);
    for (const Image& image : images) {
        const auto ours = listed_by_us(image), theirs = listed_by_readelf(image.bytes);
        REQUIRE(ours.size() == theirs.size());
        for (std::size_t i = 0; i < ours.size(); ++i) CHECK(ours[i] == theirs[i]);
        kernels += image.entries.size();
    }
    CHECK(kernels >= 80);
    const std::string& entry = images.front().entries.front().signature.name;
    // Debian 12 builds it for one setting of xnack, and Debian 13 for either.
    const std::string chosen = select_image("librocrand", library, entry, "gfx908:sramecc+:xnack-").target;
    CHECK((chosen == "gfx908:xnack-" || chosen == "gfx908"));
}

TEST_CASE("every processor has the name that llvm-readelf gives it" *
          needs_files({fixture_path("plain.co"), LOCKSTEP_READELF})) {
    std::string object = fixture("plain.co");
    int named = 0;
    for (int machine = 0x20; machine < 0x80; ++machine) {
        object[offsetof(Elf64_Ehdr, e_flags)] = static_cast<char>(machine);
        const std::string header = readelf("--file-header", object);
        const std::size_t at = header.find(", gfx");
        if (at == std::string::npos) continue;
        CHECK(amdgpu_target(Elf(object), 4) == split(std::string_view(header).substr(at), ", \n").front());
        ++named;
    }
    CHECK(named > 30);
}

TEST_CASE("code for a later processor is known by its metadata or its bundle's label" * needs_assembler()) {
    const auto later = [](const char* claim) {
        const std::string source = edited(fixture("plain.s"), "amdhsa.version:", concat(claim, "\namdhsa.version:"));
        std::string object = assemble("plain.s", source, "gfx900:xnack+");
        object[offsetof(Elf64_Ehdr, e_flags)] = 0x7e;
        return object;
    };
    const auto outcome = [](const std::string& file, const char* device) {
        return error_of([&] { select_image("k", file, "plain", device); });
    };
    const std::string named = later("amdhsa.target: amdgcn-amd-amdhsa--gfx2000:xnack+"), unnamed = later("");
    CHECK(outcome(named, "gfx2000:xnack+") == "no error");
    CHECK(outcome(named, "gfx2001") == "abi_mismatch: k: it is for gfx2000:xnack+, but the device is gfx2001");

    const std::string bundle = bundle_of({{"hipv4-amdgcn-amd-amdhsa--gfx2000", unnamed}});
    CHECK(outcome(bundle, "gfx2000:xnack+") == "no error");
    CHECK(outcome(bundle, "gfx2000") == "abi_mismatch: k: it is for gfx2000:xnack+, but the device is gfx2000");

    // The header still decides the features, and no known processor has that number.
    CHECK(outcome(later("amdhsa.target: amdgcn-amd-amdhsa--gfx2000"), "gfx2000") ==
          "abi_mismatch: k: its target is gfx2000 in its metadata but gfx2000:xnack+ in its ELF header");
    for (const std::string& file : {unnamed, later("amdhsa.target: amdgcn-amd-amdhsa--gfx900:xnack+")}) {
        CHECK(outcome(file, "gfx900:xnack+") ==
              "invalid: k: it is for an unknown AMD processor, 0x7e; name it in the metadata's amdhsa.target");
    }
}
