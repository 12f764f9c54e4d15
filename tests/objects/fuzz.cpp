#include <cstdint>
#include <filesystem>
#include <random>
#include <vector>

#include "backend/objects/image.hpp"
#include "backend/objects/metadata.hpp"
#include "backend/text.hpp"
#include "support.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

using namespace lockstep;
using namespace lockstep::backend::objects;
using namespace lockstep::test;

namespace {

// Most of a code object is padding and instructions, so each change goes near a byte that is not zero.
void mutate(std::vector<std::uint8_t>& bytes, std::mt19937& random) {
    std::size_t at = random() % bytes.size();
    while (at + 1 < bytes.size() && bytes[at] == 0) ++at;
    const auto place = bytes.begin() + static_cast<std::ptrdiff_t>(at);
    const auto length = static_cast<std::ptrdiff_t>(std::min<std::size_t>(1 + random() % 8, bytes.size() - at));
    switch (random() % 8) {
        case 0: bytes.resize(at + 1); break;
        case 1: bytes.erase(place + 1, place + length); break;
        case 2: std::fill_n(place, length, 0xff); break;
        case 3: std::fill_n(place, length, 0); break;
        case 4: *place = bytes[random() % bytes.size()]; break;
        default: *place ^= static_cast<std::uint8_t>(1U << random() % 8);
    }
}

std::string times(int count, std::string_view text) {
    std::string result;
    for (int i = 0; i < count; ++i) result += text;
    return result;
}

}  // namespace

TEST_CASE("damaged files give a result or an Error") {
    int accepted = 0, refused = 0;
    for (const char* name :
         {"reverse.ptx", "clang.ptx", "nvcc.ptx", "plain.co", "v2.co", "v3.co", "v5.co", "scale.hipfb"}) {
        if (const Requirement file = needs({name}); skips_unless(file.is_met, file.what)) continue;
        const std::string original = fixture(name);
        std::mt19937 random(1);
        for (int round = 0; round < 400; ++round) {
            INFO(concat(name, ", round ", round));
            std::vector<std::uint8_t> bytes(original.begin(), original.end());
            for (int i = 0; i <= round % 3; ++i) mutate(bytes, random);
            bytes.shrink_to_fit();  // So that the sanitizer sees a read past the end.
            REQUIRE_NOTHROW(LLVMFuzzerTestOneInput(bytes.data(), bytes.size()));
            const std::string outcome = error_of([&] { read_images(name, std::string(bytes.begin(), bytes.end())); });
            ++(outcome == "no error" ? accepted : refused);
        }
    }
    CHECK(accepted > 20);
    CHECK(refused > 20);
}

TEST_CASE("a code object or a bundle that is cut anywhere is invalid" * needs({"plain.co", "scale.hipfb"})) {
    for (const char* name : {"plain.co", "scale.hipfb"}) {
        const std::string file = fixture(name);
        for (std::size_t size = 0; size < file.size(); size += 1 + size / 64) {
            REQUIRE(error_of([&] { read_images(name, file.substr(0, size)); }).starts_with("invalid: "));
        }
    }
}

TEST_CASE("counts, nesting and sharing cannot make reading costly") {
    const auto msgpack = [](const std::string& bytes) { return error_of([&] { Metadata::from_msgpack(bytes); }); };
    const auto yaml = [](const std::string& text) { return error_of([&] { Metadata::from_yaml(text); }); };
    CHECK(msgpack("\xdd\xff\xff\xff\xff") == "invalid: its metadata is not valid MessagePack");
    CHECK(msgpack("\xdb\xff\xff\xff\xff") == "invalid: its metadata is not valid MessagePack");
    CHECK(msgpack(times(100'000, "\x91")) == "invalid: its metadata is nested too deeply");
    CHECK(yaml(times(100'000, "[")) == "invalid: its metadata is nested too deeply");
    CHECK(Metadata::from_yaml(R"(name: "a\e\x9b")").string("name") == R"(a\x1b\u009b)");
    CHECK(yaml("a: &a [1, 1]\nb: [*a, *a]") == "invalid: its metadata has a YAML alias");

    CHECK(error_of([] { read_images("k", ".version 8.0 .target sm_" + times(1000, "9")); }) ==
          "invalid: k: it names a target of more than 100 characters");
    const std::string header = ".version 8.0 .target sm_80 .address_size 64 ";
    CHECK(
        read_images("k", concat(header, ".entry k ", times(100'000, "{"), times(100'000, "}"))).at(0).entries.size() ==
        1);
    CHECK(read_images("k", header + ".func f; .func g { call f; } .func f { call g; } .entry k { call f; }")
              .at(0)
              .entries.size() == 1);
}
