#include "backend/objects/segment.hpp"

#include <algorithm>
#include <numeric>

#include "backend/objects/bytes.hpp"

namespace lockstep::backend::objects {
namespace {

constexpr std::uint64_t hidden_block_alignment = 8;

// The metadata gives no alignment, but a C type's divides its size.
std::uint64_t largest_alignment(const Slot& slot) { return slot.size() == 0 ? 16 : slot.size() & -slot.size(); }

std::optional<std::uint64_t> size_from_type(const Parameter& parameter) {
    if (parameter.kind == Parameter::Kind::buffer) return 8;
    if (parameter.kind == Parameter::Kind::local) return 4;
    if (parameter.kind == Parameter::Kind::scalar && parameter.type && parameter.lanes == 1)
        return size_of(*parameter.type);
    return std::nullopt;
}

}  // namespace

std::vector<std::string> segment_faults(const std::vector<Slot>& slots, std::uint64_t segment_size) {
    std::vector<std::string> faults;
    const auto report = [&](std::size_t index, const auto&... parts) {
        faults.push_back(concat(slots[index].hidden ? "hidden argument " : "argument ", index, parts...));
    };
    const auto report_gap = [&](std::uint64_t from, std::uint64_t to) {
        faults.push_back(concat("no argument is declared for bytes ", from, " to ", to - 1,
                                " of the argument segment, which are too many for padding"));
    };

    std::vector<std::size_t> by_offset(slots.size());
    std::iota(by_offset.begin(), by_offset.end(), 0);
    std::ranges::sort(by_offset, {},
                      [&](std::size_t index) { return std::pair(*slots[index].parameter.offset, index); });

    std::uint64_t end = 0, segment_alignment = 4;
    std::size_t last = 0;
    bool in_hidden_block = false;  // It has reserved holes, at its end too.
    for (const std::size_t index : by_offset) {
        const Slot& slot = slots[index];
        const std::uint64_t offset = *slot.parameter.offset;
        const std::uint64_t alignment = slot.hidden ? hidden_block_alignment : largest_alignment(slot);

        if (const auto size = size_from_type(slot.parameter); size && *size != slot.size()) {
            report(index, " has ", slot.size(), " bytes, but its type has ", *size);
        } else if (size && offset % *size != 0) {
            report(index, " is at offset ", offset, ", which is not a multiple of its size ", *size);
        }
        if (offset < end) report(index, " at offset ", offset, " overlaps argument ", last, ", which ends at ", end);
        if (slot.end() > segment_size) {
            report(index, " ends at ", slot.end(), ", past the argument segment of ", segment_size, " bytes");
        } else if (!in_hidden_block && offset > round_up(end, alignment)) {
            report_gap(end, offset);
        }
        if (in_hidden_block && !slot.hidden) report(index, " lies after a hidden argument");

        in_hidden_block = in_hidden_block || slot.hidden;
        segment_alignment = std::max(segment_alignment, alignment);
        if (slot.end() > end) end = slot.end(), last = index;
    }
    if (!in_hidden_block && segment_size > round_up(end, segment_alignment)) report_gap(end, segment_size);
    return faults;
}

}  // namespace lockstep::backend::objects
