#include "backend/objects/target.hpp"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <set>

#include "backend/objects/bytes.hpp"

namespace lockstep::backend::objects {
namespace {

enum Features { none = 0, xnack = 1, sramecc = 2, both = 3 };

struct Processor {
    unsigned machine;  // The low byte of the ELF flags.
    std::string_view name;
    Features features = none;
    std::string_view generic{};  // The family target whose code it also runs.
};

constexpr std::string_view gfx9 = "gfx9-generic", gfx9_4 = "gfx9-4-generic", gfx10_1 = "gfx10-1-generic",
                           gfx10_3 = "gfx10-3-generic", gfx11 = "gfx11-generic", gfx11_7 = "gfx11-7-generic",
                           gfx12 = "gfx12-generic", gfx12_5 = "gfx12-5-generic", gfx13 = "gfx13-generic";

// Those of LLVM 23. Code for a later one is known by its metadata or by its label in a bundle.
// clang-format off
constexpr Processor processors[] = {
    {0x20, "gfx600"}, {0x21, "gfx601"}, {0x3a, "gfx602"},
    {0x22, "gfx700"}, {0x23, "gfx701"}, {0x24, "gfx702"}, {0x25, "gfx703"}, {0x26, "gfx704"}, {0x3b, "gfx705"},
    {0x28, "gfx801", xnack}, {0x29, "gfx802"}, {0x2a, "gfx803"}, {0x3c, "gfx805"}, {0x2b, "gfx810", xnack},
    {0x2c, "gfx900", xnack, gfx9}, {0x2d, "gfx902", xnack, gfx9}, {0x2e, "gfx904", xnack, gfx9},
    {0x2f, "gfx906", both, gfx9}, {0x31, "gfx909", xnack, gfx9}, {0x32, "gfx90c", xnack, gfx9},
    {0x30, "gfx908", both}, {0x3f, "gfx90a", both}, {0x40, "gfx940", both}, {0x4b, "gfx941", both},
    {0x4c, "gfx942", both, gfx9_4}, {0x4f, "gfx950", both, gfx9_4},
    {0x33, "gfx1010", xnack, gfx10_1}, {0x34, "gfx1011", xnack, gfx10_1}, {0x35, "gfx1012", xnack, gfx10_1},
    {0x42, "gfx1013", xnack, gfx10_1},
    {0x36, "gfx1030", none, gfx10_3}, {0x37, "gfx1031", none, gfx10_3}, {0x38, "gfx1032", none, gfx10_3},
    {0x39, "gfx1033", none, gfx10_3}, {0x3e, "gfx1034", none, gfx10_3}, {0x3d, "gfx1035", none, gfx10_3},
    {0x45, "gfx1036", none, gfx10_3},
    {0x41, "gfx1100", none, gfx11}, {0x46, "gfx1101", none, gfx11}, {0x47, "gfx1102", none, gfx11},
    {0x44, "gfx1103", none, gfx11}, {0x43, "gfx1150", none, gfx11}, {0x4a, "gfx1151", none, gfx11},
    {0x55, "gfx1152", none, gfx11}, {0x58, "gfx1153", none, gfx11}, {0x57, "gfx1154", none, gfx11},
    {0x5d, "gfx1170", none, gfx11_7}, {0x5e, "gfx1171", none, gfx11_7}, {0x5c, "gfx1172", none, gfx11_7},
    {0x48, "gfx1200", none, gfx12}, {0x4e, "gfx1201", none, gfx12},
    {0x49, "gfx1250", both, gfx12_5}, {0x5a, "gfx1251", both, gfx12_5}, {0x50, "gfx1310", none, gfx13},
    {0x51, gfx9}, {0x5f, gfx9_4}, {0x52, gfx10_1}, {0x53, gfx10_3}, {0x54, gfx11}, {0x62, gfx11_7}, {0x59, gfx12},
    {0x5b, gfx12_5}, {0x63, gfx13},
};
// clang-format on

template <class Key>
const Processor* processor_with(Key Processor::* field, const Key& key) {
    const auto* found = std::ranges::find(processors, key, field);
    return found == std::end(processors) ? nullptr : found;
}

struct TargetId {
    std::string_view processor;
    std::set<std::string_view> features;  // Each ends in + or -. One that is left out may be either.

    explicit TargetId(std::string_view id) : processor(id.substr(0, id.find(':'))) {
        for (id.remove_prefix(processor.size()); !id.empty();) {
            const auto feature = id.substr(1, id.find(':', 1) - 1);
            features.insert(feature);
            id.remove_prefix(feature.size() + 1);
        }
    }
    bool operator==(const TargetId&) const = default;
};

std::optional<int> amdgpu_fit(const TargetId& code, const TargetId& device) {
    const Processor* known = processor_with(&Processor::name, device.processor);
    const bool exact = code.processor == device.processor;
    if (!exact && (known == nullptr || known->generic != code.processor)) return std::nullopt;
    for (const auto feature : code.features) {
        // Old drivers name only the features that are on.
        const bool device_has_it = device.features.contains(concat(feature.substr(0, feature.size() - 1), '+'));
        if (feature.ends_with('+') != device_has_it) return std::nullopt;
    }
    return (exact ? 3 : 0) + static_cast<int>(code.features.size());
}

struct Sm {
    std::uint16_t number = UINT16_MAX;  // If it cannot be read.
    std::string_view suffix;

    explicit Sm(std::string_view name) {
        const char* end = name.data() + name.size();
        suffix = {std::from_chars(name.data() + 3, end, number).ptr, end};
    }
};

// PTX runs on every later chip, except that suffix `a` ties it to one chip and `f` to one major version.
std::optional<int> ptx_fit(const Sm& code, const Sm& device) {
    const bool in_reach = code.suffix.empty() || (code.suffix == "a" && code.number == device.number) ||
                          (code.suffix == "f" && code.number / 10 == device.number / 10);
    if (!in_reach || code.number > device.number) return std::nullopt;
    return 2 * code.number + (code.suffix.empty() ? 0 : 1);
}

// Up to v3 a feature that the processor has is either on or off.
std::string two_state_target(const Processor& processor, bool sramecc_on, bool xnack_on) {
    std::string target(processor.name);
    if ((processor.features & sramecc) != 0) target += sramecc_on ? ":sramecc+" : ":sramecc-";
    if ((processor.features & xnack) != 0) target += xnack_on ? ":xnack+" : ":xnack-";
    return target;
}

// The first v2 objects name their processor only in a note, where an odd gfx90x stands for the even one with xnack.
std::string target_from_note(const Elf& elf) {
    struct Isa {
        std::uint32_t name_sizes, major, minor, stepping;
    };
    for (const auto& note : elf.notes()) {
        if (note.owner != "AMD" || note.type != 3) continue;
        const auto isa = load<Isa>(note.bytes, 0, "the ISA note");
        const bool odd = isa.major == 9 && isa.stepping < 8 && isa.stepping % 2 == 1;
        const std::string name = concat("gfx", isa.major, isa.minor, std::hex, isa.stepping - (odd ? 1 : 0));
        const Processor* processor = processor_with<std::string_view>(&Processor::name, name);
        if (processor != nullptr) return two_state_target(*processor, false, odd || isa.major == 8);
    }
    return {};
}

}  // namespace

std::optional<int> fit(std::string_view target, std::string_view architecture) {
    const auto both_are = [&](auto prefix) { return target.starts_with(prefix) && architecture.starts_with(prefix); };
    if (both_are("gfx")) return amdgpu_fit(TargetId(target), TargetId(architecture));
    if (both_are("sm_")) return ptx_fit(Sm(target), Sm(architecture));
    return std::nullopt;
}

bool same_target(std::string_view a, std::string_view b) { return TargetId(a) == TargetId(b); }

std::string amdgpu_target(const Elf& elf, int version, std::string_view claimed) {
    const unsigned flags = elf.header().e_flags;
    const Processor* processor = processor_with(&Processor::machine, flags & 0xff);
    // A claim is believed only of a later processor: one that we know has its own number.
    const Processor later{flags & 0xff, TargetId(claimed).processor};
    const bool is_later = later.name.starts_with("gfx") && processor_with(&Processor::name, later.name) == nullptr;
    if (processor == nullptr && version >= 4 && is_later) processor = &later;
    if (processor == nullptr) return version == 2 ? target_from_note(elf) : std::string();
    if (version < 4) return two_state_target(*processor, (flags & 0x200) != 0, (flags & 0x100) != 0);

    // Two bits each: unsupported, any, off, on.
    const auto setting = [](std::string_view feature, unsigned state) {
        return state < 2 ? std::string() : concat(':', feature, state == 3 ? '+' : '-');
    };
    return concat(processor->name, setting("sramecc", flags >> 10 & 3), setting("xnack", flags >> 8 & 3));
}

}  // namespace lockstep::backend::objects
