#include <cstdlib>

#include "backend/objects/assembler.hpp"
#include "backend/objects/image.hpp"
#include "backend/objects/target.hpp"
#include "summary.hpp"
#include "support.hpp"

using namespace lockstep;
using namespace lockstep::backend::objects;
using namespace lockstep::test;

namespace {

void check_compiled(const char* name, const char* version, const char* target) {
    INFO(std::string(name));
    const std::string file = fixture(name);
    const Image image = read_images(name, file).at(0);
    CHECK(image.version == version);
    CHECK(image.target == target);
    CHECK(image.faults.empty());
    CHECK(image.entries.size() == 4);
    CHECK(summary_of(image, "kinds") ==
          "kinds(scalar4 int n @0, scalar4 float alpha @4, buffer const float x @8, buffer mutable float y @16, "
          "local float scratch @24, buffer const int table @32, scalar16 float4 v @48, scalar16 Pair pair @64, "
          "scalar1 char c @80) "
          "local=400 threads<=128 threads=64x2x1");
    CHECK(summary_of(image, "nothing") == "nothing() local=0 threads<=256");
    CHECK(summary_of(image, "hidden") == "hidden(buffer mutable long out @0, scalar4 int i @8) local=0 threads<=256");
}

std::string refusal_of(const std::string& file, const char* entry, const char* architecture) {
    return error_of([&] { select_image("k", file, entry, architecture); });
}

}  // namespace

TEST_CASE("code objects v2 to v4 give the signatures of their source" * needs({"v2.co", "v3.co", "v4.co"})) {
    check_compiled("v2.co", "2", "gfx803");
    check_compiled("v3.co", "3", "gfx906:sramecc-:xnack+");
    check_compiled("v4.co", "4", "gfx908:sramecc+:xnack-");
}

TEST_CASE("code objects v5 and v6 give the signatures of their source" * needs({"v5.co", "v6.co"})) {
    check_compiled("v5.co", "5", "gfx1100");
    check_compiled("v6.co", "6", "gfx10-3-generic");
}

TEST_CASE("v2 is checked against its descriptor, and may name its processor in a note alone" * needs({"v2.co"})) {
    std::string file = fixture("v2.co");
    CHECK(
        refusal_of(edited(file, "GroupSegmentFixedSize: 400", "GroupSegmentFixedSize: 404"), "kinds", "gfx803") ==
        "abi_mismatch: k: kernel 'kinds': .group_segment_fixed_size is 404 in its metadata but 400 in its descriptor");
    CHECK(refusal_of(edited(file, "[ 64, 2, 1 ]", "[ 64, 2, 1 }"), "kinds", "gfx803") ==
          "invalid: k: its metadata is not valid YAML at line 9");
    file[offsetof(Elf64_Ehdr, e_flags)] = 0;
    CHECK(read_images("k", file).at(0).target == "gfx803");
}

TEST_CASE("assembly is read as written" * needs_assembler()) {
    const std::string file = assemble("plain.s", fixture("plain.s"), "gfx900:xnack-");
    const Image image = select_image("k", file, "plain", "gfx900:xnack-");
    CHECK(image.target == "gfx900:xnack-");
    CHECK(summary_of(image, "plain") ==
          "plain(buffer out @0, scalar4 int count @8, scalar4 stride @12, buffer const in @16) local=512 threads<=256 "
          "threads=64x1x1");
    CHECK(refusal_of(file, "other", "gfx900:xnack-") == "abi_mismatch: k has no kernel 'other'");
    CHECK(refusal_of(file, "plain", "gfx900:xnack+") ==
          "abi_mismatch: k: it is for gfx900:xnack-, but the device is gfx900:xnack+");
}

TEST_CASE("each contradiction that the assembler lets through is refused" * needs_assembler()) {
    struct Row {
        const char *from, *to, *fault;
    };
    const Row rows[] = {
        {".offset: 12, .size: 4", ".offset: 10, .size: 6",
         "argument 2 at offset 10 overlaps argument 1, which ends at 12"},
        {"- {.name: count, .offset: 8, .size: 4, .value_kind: by_value, .type_name: int}", "",
         "no argument is declared for bytes 8 to 11 of the argument segment, which are too many for padding"},
        {"- {.name: in, .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global, .is_const: true}",
         "", "no argument is declared for bytes 16 to 23 of the argument segment, which are too many for padding"},
        {".offset: 16", ".offset: 24", "argument 3 ends at 32, past the argument segment of 24 bytes"},
        {".offset: 16, .size: 8", ".offset: 16, .size: 4", "argument 3 has 4 bytes, but its type has 8"},
        {".type_name: int", ".type_name: long", "argument 1 has 4 bytes, but its type has 8"},
        {".offset: 16", ".offset: 20",
         "argument 3 is at offset 20, which is not a multiple of its size 8; "
         "argument 3 ends at 28, past the argument segment of 24 bytes"},
        {".size: 4, .value_kind: by_value}", ".size: 4, .value_kind: hidden_none}",
         "argument 3 lies after a hidden argument"},
        {".amdhsa_kernarg_size 24", ".amdhsa_kernarg_size 32",
         ".kernarg_segment_size is 24 in its metadata but 32 in its descriptor"},
        {"fixed_size: 512", "fixed_size: 256",
         ".group_segment_fixed_size is 256 in its metadata but 512 in its descriptor"},
        {"fixed_size: 0", "fixed_size: 16",
         ".private_segment_fixed_size is 16 in its metadata but 0 in its descriptor"},
        {".wavefront_size: 64", ".wavefront_size: 32",
         ".wavefront_size is 32 in its metadata but 64 in its descriptor"},
        {".symbol: plain.kd", ".symbol: other.kd",
         "its metadata names the descriptor other.kd, which the code object does not export"},
        {".symbol: plain.kd", ".symbol: plain",
         "its metadata names the descriptor plain, which the code object does not export"},
        {".text\n", ".data\n", "its descriptor points to no code"},
        {"[64, 1, 1]", "[64, 8, 1]", "it requires groups of 64x8x1 but allows 1 to 256 threads"},
        {"amdhsa.kernels:", "amdhsa.kernels: []\nunused:", "it has no metadata, so its arguments cannot be checked"},
    };
    const std::string source = fixture("plain.s");
    for (const Row& row : rows) {
        const std::string file = assemble("plain.s", edited(source, row.from, row.to), "gfx803");
        CHECK(refusal_of(file, "plain", "gfx803") == concat("abi_mismatch: k: kernel 'plain': ", row.fault));
    }
    const auto mislabelled =
        edited(source, "amdhsa.version:", "amdhsa.target: amdgcn-amd-amdhsa--gfx900\namdhsa.version:");
    CHECK(refusal_of(assemble("plain.s", mislabelled, "gfx803"), "plain", "gfx803") ==
          "abi_mismatch: k: its target is gfx900 in its metadata but gfx803 in its ELF header");
}

TEST_CASE("the assembler takes its target from the source first, and passes on clang's complaint" * needs_assembler()) {
    const std::string source = fixture("plain.s");
    const std::string name = "no such folder; $(false)/-o x.s";
    const std::string targeted =
        assemble(name, ".amdgcn_target \"amdgcn-amd-amdhsa--gfx906:xnack+\"\n" + source, "sm_90");
    CHECK(read_images("k", targeted).at(0).target == "gfx906:xnack+");
    CHECK(read_images("k", assemble(name, source, "gfx803", {{"WITHOUT_METADATA", "1"}})).at(0).entries.empty());
    CHECK(read_images("k", assemble(fixture_path("outer.s"), "#include \"plain.s\"", "gfx803")).at(0).entries.size() ==
          1);

    const std::string complaint = error_of([&] { assemble("k.s", edited(source, "s_endpgm", "s_endpgn"), "gfx803"); });
    CHECK(complaint.starts_with("invalid: k.s: "));
    CHECK(complaint.find(":7:5: error: invalid instruction") != std::string::npos);
}

TEST_CASE("assembling without a target or without clang says what is missing") {
    CHECK(error_of([] { assemble("k.s", "s_endpgm", "sm_90"); }) ==
          "abi_mismatch: k.s: it is AMDGPU assembly with no .amdgcn_target, and there is no AMD GPU to take the target "
          "from");
    const char* chosen = std::getenv("LOCKSTEP_CLANG");
    const std::string before = chosen != nullptr ? chosen : "";
    setenv("LOCKSTEP_CLANG", "/nonexistent/clang", 1);
    CHECK(error_of([] { assemble("k.s", "s_endpgm", "gfx803"); }) ==
          "unsupported: cannot run /nonexistent/clang: No such file or directory");
    setenv("LOCKSTEP_CLANG", before.c_str(), 1);
}

TEST_CASE("a file that cannot be loaded is told apart from one that is damaged" * needs({"plain.co"})) {
    const std::string good = fixture("plain.co");
    const auto with_byte = [&](std::size_t offset, int value) {
        std::string file = good;
        file[offset] = static_cast<char>(value);
        return refusal_of(file, "plain", "gfx700");
    };
    CHECK(refusal_of(good, "plain", "gfx700") == "no error");
    CHECK(with_byte(offsetof(Elf64_Ehdr, e_type), ET_REL) ==
          "abi_mismatch: k: it is not linked; use ld.lld -shared, or clang without -c");
    CHECK(with_byte(EI_ABIVERSION, 5) == "unsupported: k: it is a code object v7, and v6 is the last one known");
    CHECK(with_byte(offsetof(Elf64_Ehdr, e_machine), EM_CUDA) ==
          "unsupported: k: it is a cubin, which OpenCL cannot load; use PTX");
    CHECK(with_byte(offsetof(Elf64_Ehdr, e_machine), EM_X86_64) ==
          "invalid: k: it is an ELF file with neither AMDGPU code nor a .hip_fatbin section");
    CHECK(with_byte(EI_OSABI, 65) == "invalid: k: it is an AMDGPU object, but not for amdgcn-amd-amdhsa");
    CHECK(refusal_of(good.substr(0, 1000), "plain", "gfx700") ==
          "invalid: k: the ELF section table is cut short or out of place");
    CHECK(refusal_of(edited(good, ".symbol", ".symbal"), "plain", "gfx700") ==
          "invalid: k: its metadata lacks .symbol");
    CHECK(refusal_of("", "plain", "gfx700") == "invalid: k: it is empty");
    CHECK(refusal_of("kernel void k() {}", "k", "gfx700") ==
          "invalid: k: it is not an AMDGPU code object, an offload bundle or PTX");
}

TEST_CASE("code fits a device by its processor and its features") {
    struct Row {
        const char *target, *device;
        bool fits;
    };
    const Row rows[] = {
        {"gfx803", "gfx803", true},
        {"gfx803", "gfx802", false},
        {"gfx90a", "gfx90a:sramecc+:xnack-", true},
        {"gfx90a:xnack-", "gfx90a:sramecc+:xnack-", true},
        {"gfx90a:xnack+", "gfx90a:sramecc+:xnack-", false},
        {"gfx90a:sramecc-", "gfx90a:sramecc+:xnack-", false},
        {"gfx90a:xnack-:sramecc+", "gfx90a:sramecc+:xnack-", true},
        {"gfx900:xnack-", "gfx900", true},
        {"gfx900:xnack+", "gfx900", false},
        {"gfx10-3-generic", "gfx1036", true},
        {"gfx10-3-generic", "gfx1010:xnack-", false},
        {"gfx9-generic:xnack+", "gfx906:sramecc-:xnack+", true},
        {"gfx9-generic", "gfx908", false},
        {"gfx12-5-generic", "gfx1250", true},
        {"gfx12-generic", "gfx1250", false},
        {"sm_80", "sm_90", true},
        {"sm_90", "sm_89", false},
        {"sm_90", "sm_120", true},
        {"sm_90a", "sm_90", true},
        {"sm_90a", "sm_100", false},
        {"sm_100f", "sm_103", true},
        {"sm_100f", "sm_120", false},
        {"sm_9999999", "sm_90", false},
        {"sm_50", "gfx803", false},
        {"gfx803", "", false},
    };
    for (const Row& row : rows) {
        INFO(concat(row.target, " on ", row.device));
        CHECK(fit(row.target, row.device).has_value() == row.fits);
    }
    CHECK(fit("gfx906:xnack-", "gfx906:xnack-") > fit("gfx906", "gfx906:xnack-"));
    CHECK(fit("gfx906", "gfx906:xnack-") > fit("gfx9-generic:xnack-", "gfx906:xnack-"));
    CHECK(fit("sm_90a", "sm_90") > fit("sm_90", "sm_90"));
    CHECK(fit("sm_90", "sm_90") > fit("sm_89", "sm_90"));
}
