#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "readers/request.hpp"

namespace lockstep::readers {

/// Where something was read. The command line has no file.
struct Origin {
    std::string_view file{};
    std::int64_t line = 0;

    [[nodiscard]] std::string text() const;
};

/// Gathers requests into a Workload, counting the repeats.
class Collector {
public:
    using Read = std::function<void(Request&)>;

    /// What a piece of text came to.
    struct Meaning {
        std::vector<std::size_t> entries;
        std::int64_t count = 1;
        std::string skipped{};
    };

    explicit Collector(Settings settings) : settings_(std::move(settings)) {}

    /// Calls `read`, unless the same text was read before. `reader` tells apart those that give one text different
    /// meanings. False if it gave no entry.
    bool add(const Origin& origin, std::string_view text, const Read& read, int reader = -1);
    /// For when the same text may come to mean something else.
    void forget_texts() { meanings_.clear(); }

    void refuse(const Origin& origin, std::string_view text, const Error& error);
    /// Counts a line for an operation that is not run.
    void skip(const Origin& origin, std::string_view operation);
    /// Warns of the skipped lines of the file that has been read.
    void end_file(std::string_view name);
    /// Says each thing once.
    void warn(const Origin& origin, const std::string& message);

    [[nodiscard]] Workload finish() && { return std::move(workload_); }

private:
    Meaning interpret(const Origin& origin, std::string_view text, const Read& read);
    std::size_t entry_for(std::string identity, Entry&& entry);
    std::size_t entry_for(const Origin& origin, std::string_view text, const Error& error);

    Settings settings_;
    Workload workload_;
    std::unordered_map<std::string, std::size_t> positions_;
    std::unordered_map<std::string, Meaning> meanings_;
    std::unordered_set<std::string> warned_;
    // Of the current file:
    std::vector<Skip> skips_;
    std::int64_t last_skipped_line_ = 0;
};

}  // namespace lockstep::readers
