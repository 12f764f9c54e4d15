#include "backend/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <thread>
#include <utility>

#include "backend/text.hpp"

namespace lockstep::backend {
namespace {

using std::chrono::milliseconds;

[[noreturn]] void cannot(std::string_view action, int error) {
    fail(ErrorKind::unsupported, "cannot ", action, ": ", std::generic_category().message(error));
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
    return pointers;
}

/// The names in a folder of /proc. Empty if it is not there.
std::vector<std::string> names_in(const std::string& folder) {
    std::vector<std::string> names;
    std::error_code gone;
    for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end; entry.increment(gone))
        names.push_back(entry->path().filename());
    return names;
}

/// A letter for each thread, as proc(5) has them.
std::string thread_states(pid_t process) {
    const std::string folder = concat("/proc/", process, "/task/");
    std::string states;
    for (const std::string& thread : names_in(folder)) {
        std::string line;
        std::getline(std::ifstream(folder + thread + "/stat"), line);
        if (const std::size_t name_end = line.rfind(") "); name_end != std::string::npos) states += line[name_end + 2];
    }
    return states;
}

Ending ending_of(int status) {
    if (!WIFSIGNALED(status))
        return {Ending::Cause::exit, WEXITSTATUS(status), concat("exited with status ", WEXITSTATUS(status))};
    const int signal = WTERMSIG(status);
    for (const int own : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
        if (signal == own) return {Ending::Cause::crash, 0, concat("crashed (", strsignal(signal), ')')};
    }
    return {Ending::Cause::outside, 0, concat("was ended from outside (", strsignal(signal), ')')};
}

}  // namespace

Descriptor::Descriptor(int opened)
    : number_(opened < 0 ? opened : fcntl(opened, F_DUPFD_CLOEXEC, code_descriptor + 1)) {
    const int error = errno;
    close(opened);
    if (number_ < 0) cannot("open a file for another process", error);
}

Descriptor Descriptor::in_memory(std::string_view contents) {
    Descriptor file(memfd_create("lockstep", MFD_CLOEXEC));
    if (pwrite(file.number_, contents.data(), contents.size(), 0) != std::ssize(contents))
        cannot("write another process's input", errno);
    return file;
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor::~Descriptor() {
    if (number_ >= 0) close(number_);
}

std::string Descriptor::contents() const {
    std::string bytes(static_cast<std::size_t>(std::max<off_t>(lseek(number_, 0, SEEK_END), 0)), '\0');
    if (pread(number_, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        cannot("read another process's output", errno);
    return bytes;
}

std::vector<std::string> present_environment() {
    std::vector<std::string> settings;
    for (char** setting = environ; setting != nullptr && *setting != nullptr; ++setting)
        settings.emplace_back(*setting);
    return settings;
}

Process::Process(std::vector<std::string> command, std::vector<std::string> environment, std::string_view input,
                 const Descriptor& code, Group group)
    : group_(group) {
    const Descriptor source = Descriptor::in_memory(input);
    const std::vector<char*> arguments = pointers_to(command), settings = pointers_to(environment);
    const std::vector<std::string> open_files = names_in("/proc/self/fd");

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, source.number(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_.number(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_.number(), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, code.number(), code_descriptor);
    for (const std::string& file : open_files) {
        if (const int number = std::stoi(file); number > code_descriptor)
            posix_spawn_file_actions_addclose(&actions, number);
    }

    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    constexpr short signals = POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF;
    posix_spawnattr_setflags(&attributes, group == Group::own ? signals | POSIX_SPAWN_SETPGROUP : signals);

    const int error = posix_spawn(&id_, arguments[0], &actions, &attributes, arguments.data(), settings.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) cannot("run " + command[0], error);
}

Process::~Process() { kill(); }

bool Process::has_ended() {
    if (ending_) return true;
    int status = 0;
    const pid_t found = waitpid(id_, &status, WNOHANG);
    if (found != 0) ending_ = found == id_ ? ending_of(status) : Ending{Ending::Cause::unknown, 0, "ended"};
    return found != 0;
}

void Process::kill() {
    if (has_ended()) return;  // Its number may now be another's.
    ::kill(group_ == Group::own ? -id_ : id_, SIGKILL);
    // One that is stuck in a driver may never end.
    for (int round = 0; round < 2000 && !has_ended(); ++round) std::this_thread::sleep_for(milliseconds(1));
}

milliseconds Process::running_time() {
    // Longer than that between two polls, we were paused ourselves, or had other work.
    constexpr milliseconds longest_step{500};
    const Clock::time_point now = Clock::now();
    const Clock::duration step = std::min<Clock::duration>(now - std::exchange(last_poll_, now), longest_step);

    clockid_t clock{};
    timespec used{};
    if (clock_getcpuclockid(id_, &clock) == 0) clock_gettime(clock, &used);
    const std::chrono::nanoseconds cpu_time =
        std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
    const std::chrono::nanoseconds cpu_step = cpu_time - std::exchange(last_cpu_time_, cpu_time);

    const std::string states = thread_states(id_);
    paused_for_ = states.starts_with('T') ? paused_for_ + step : Clock::duration{};

    // A process that sleeps is waiting for its device. One that is stopped, or wants a core, gets only what it used.
    const bool sleeps = states.find_first_of("RTt") == std::string::npos;
    return std::chrono::round<milliseconds>(sleeps ? step : std::clamp<Clock::duration>(cpu_step, {}, step));
}

const std::optional<Ending>& Process::poll(milliseconds& left) {
    if (has_ended() || Clock::now() - last_poll_ < milliseconds(50)) return ending_;
    left -= running_time();
    // Job control pauses and resumes our own group as a whole. Nothing says that another will ever go on.
    const bool is_left_paused = group_ == Group::own && paused_for_ > std::chrono::seconds(1);
    if (left.count() > 0 && !is_left_paused) return ending_;
    kill();
    return ending_ = is_left_paused ? Ending{Ending::Cause::outside, 0, "was paused from outside"}
                                    : Ending{Ending::Cause::timeout, 0, "ran out of time"};
}

Outcome run_process(std::vector<std::string> command, std::string_view input, milliseconds timeout) {
    const Descriptor code = Descriptor::in_memory();
    Process process(std::move(command), present_environment(), input, code, Process::Group::ours);
    while (!process.poll(timeout)) std::this_thread::sleep_for(milliseconds(2));

    // The code is written last, so it shows success where the status is unknown.
    const Ending& ending = *process.poll(timeout);
    const bool has_exited = ending.cause == Ending::Cause::exit || ending.cause == Ending::Cause::unknown;
    return {has_exited && ending.status == 0 ? code.contents() : "", process.log(), has_exited ? "" : ending.text,
            ending};
}

}  // namespace lockstep::backend
