#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

// ROCm's libraries are opened at run time, not linked. Each major release has sonames of its own, so a link would tie
// the build to one of them.
namespace lockstep::hip::rocm {

/// What to give dlopen for these libraries, such as "libamdhip64.so", in this build's major release or a later one.
/// The best comes first: one that the process has already, then files by their paths, then bare sonames.
std::vector<std::filesystem::path> candidates(std::initializer_list<std::string_view> libraries);

/// A library whose functions are taken one by one.
class Library {
public:
    /// Opens it for good. False if it does not load.
    bool open(const std::filesystem::path& file);

    /// As in linking, a function that the program itself has comes first.
    template <class Function>
    void take(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(symbol(name));
    }

    /// Why no library has loaded, or what the last one lacks. Empty if all is well.
    [[nodiscard]] const std::string& failure() const { return failure_; }

private:
    void* symbol(const char* name);
    void note_failure();

    void* handle_ = nullptr;
    std::string failure_;
};

}  // namespace lockstep::hip::rocm

// For lists of functions. A header may rename one by a macro, which is expanded on the way to LOCKSTEP_ROCM_NAME.
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name to declare.
#define LOCKSTEP_ROCM_POINTER(function) inline decltype(::function)* function = nullptr;
#define LOCKSTEP_ROCM_TAKE(function) library.take(function, LOCKSTEP_ROCM_NAME(function));
#define LOCKSTEP_ROCM_NAME(function) #function
