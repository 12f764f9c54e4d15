#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lockstep/handle.hpp"
#include "readers/workload.hpp"

namespace lockstep::bench {

struct Settings {
    std::vector<std::string> files;
    readers::Settings reading;
    std::vector<std::string> directions;  ///< Empty for all.

    std::string device;
    std::optional<std::vector<std::string>> peers;  ///< By default, all that suit the device.
    std::string solver;
    std::vector<std::string> configs;
    bool sweep = false, constant_weights = false, host_overhead = false;

    int service = 0;  ///< The scale of that benchmark, or 0 for none.
    int rounds = 5;
    double window = 0.02;  ///< Seconds.
    bool verify = true, json = false, help = false;
};

/// Throws ErrorKind::invalid, naming the option.
Settings parse_settings(int count, char** arguments);

std::string usage();

/// What --solver and --config force. With --sweep they narrow the sweep instead, and nothing is forced.
Options forced_options(const Settings& settings);

/// "gemm", or a convolution's direction as --direction spells it.
std::string direction_of(const Problem& problem);

}  // namespace lockstep::bench
