#include "tools/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <string>

namespace lockstep::tools {
namespace {

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

/// Spaces erase on any terminal. The cursor goes back to the start, so that a line of the log replaces the bar.
void draw(std::string line) {
    line.resize(terminal_width() - 1, ' ');
    std::fputs(('\r' + line + '\r').c_str(), stderr);
}

}  // namespace

Progress::Progress(std::size_t total) : total_(total), on_terminal_(isatty(STDERR_FILENO) == 1) {}

void Progress::show(std::size_t done, std::string_view label) {
    if (!on_terminal_) return;
    constexpr std::size_t width = 20;
    draw(fmt::format("[{:<{}}] {}/{} {}", std::string(width * done / total_, '#'), width, done + 1, total_, label));
    visible_ = true;
}

void Progress::hide() {
    if (visible_) draw({});
    visible_ = false;
}

}  // namespace lockstep::tools
