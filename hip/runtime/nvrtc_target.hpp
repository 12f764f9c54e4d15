#pragma once

#include <nvrtc.h>

#include <algorithm>
#include <charconv>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::hip {

/// An NVRTC refuses chips that are older or newer than it knows, which the driver may run all the same: NVRTC 13 starts
/// at sm_75, and its driver at sm_50. So it compiles for the nearest that it knows, and the PTX is labelled for the
/// chip. The driver checks each instruction against that label, and refuses one that the chip lacks.
class NvrtcTarget {
public:
    /// Changes the option that names the chip, if NVRTC would refuse it.
    explicit NvrtcTarget(std::vector<std::string>& options) {
        constexpr std::string_view prefix = "--gpu-architecture=compute_";
        const auto option = std::ranges::find_if(options, [&](const auto& one) { return one.starts_with(prefix); });
        if (option == options.end()) return;
        const char* end = option->data() + option->size();
        // With a suffix, the code is for that chip alone.
        if (std::from_chars(option->data() + prefix.size(), end, wanted_).ptr != end) return;

        int count = 0;
        if (nvrtcGetNumSupportedArchs(&count) != NVRTC_SUCCESS || count == 0) return;
        std::vector<int> known(count);  // In ascending order.
        if (nvrtcGetSupportedArchs(known.data()) != NVRTC_SUCCESS) return;
        const auto later = std::ranges::upper_bound(known, wanted_);
        used_ = later == known.begin() ? *later : *std::prev(later);
        *option = std::string(prefix) + std::to_string(used_);
    }

    /// PTX for an older chip runs on a newer one as it is.
    void label(std::string& ptx) const {
        if (used_ <= wanted_) return;
        const std::string directive = "\n.target sm_", old = directive + std::to_string(used_);
        if (const std::size_t at = ptx.find(old); at != std::string::npos)
            ptx.replace(at, old.size(), directive + std::to_string(wanted_));
    }

private:
    int wanted_ = 0, used_ = 0;
};

}  // namespace lockstep::hip
