#pragma once

#include <string_view>

#include "readers/collector.hpp"

// The YAML of rocBLAS and hipBLASLt: the profiles that they write, and the tests that their benchmarks read.
namespace lockstep::readers {

/// Whether the text has the key that names a call's function.
bool mentions_yaml_call(std::string_view text);

/// Hands the collector the calls of one mapping, of a list of them, or of a document with `Tests`. False if none gave
/// an entry.
bool read_yaml_calls(std::string_view text, const Origin& origin, Collector& collector);

}  // namespace lockstep::readers
