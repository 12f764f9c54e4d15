#pragma once

#include <doctest/doctest.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include "lockstep/error.hpp"
#include "tests/skips.hpp"

namespace lockstep::test {

/// The path of a file that fixtures/CMakeLists.txt put beside this program.
std::string fixture_path(std::string_view name);
std::string fixture(std::string_view name);
std::string contents_of(const std::string& path);

/// For a test case that needs files or fixtures: skips it if one is missing.
Requirement needs_files(std::initializer_list<std::string> paths);
Requirement needs(std::initializer_list<std::string_view> fixtures);
/// Skips unless the machine that runs the test can assemble.
Requirement needs_assembler();

/// `text` with its one `from` changed.
std::string edited(std::string text, std::string_view from, std::string_view to);

std::string text_of(const Error& error);

/// "KIND: message" of the Error that the action throws.
template <class Action>
std::string error_of(Action&& action) {
    try {
        action();
    } catch (const Error& error) {
        return text_of(error);
    }
    return "no error";
}

}  // namespace lockstep::test
