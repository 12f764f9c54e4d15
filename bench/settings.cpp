#include "bench/settings.hpp"

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <sstream>

#include "bench/peer_process.hpp"
#include "lockstep/error.hpp"

namespace lockstep::bench {
namespace {

constexpr std::array<std::string_view, 4> directions{"forward", "data", "weights", "gemm"};  // As Direction has them.

Error unknown(const std::string& word) { return {ErrorKind::invalid, "'" + word + "' is not known; see --help"}; }

template <class Number>
Number positive(const std::string& text) {
    Number value{};
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (status != std::errc{} || end != text.data() + text.size() || !(value > 0 && value < 1'000'000'000)) {
        throw Error(ErrorKind::invalid, "expected a positive number, not '" + text + "'");
    }
    return value;
}

template <class Known, class Name = std::identity>
std::vector<std::string> list_of(const std::string& text, const Known& known, Name name = {}) {
    std::vector<std::string> words;
    std::istringstream stream(text);
    for (std::string word; std::getline(stream, word, ',');) {
        if (std::ranges::count(known, word, name) == 0) throw unknown(word);
        words.push_back(word);
    }
    return words;
}

DataType type_named(const std::string& name) {
    for (const DataType type :
         {DataType::f32, DataType::f64, DataType::f16, DataType::bf16, DataType::i8, DataType::cf32, DataType::cf64}) {
        if (name == name_of(type)) return type;
    }
    throw unknown(name);
}

Layout layout_named(const std::string& name) {
    if (name == "NCHW" || name == "nchw") return Layout::nchw;
    if (name == "NHWC" || name == "nhwc") return Layout::nhwc;
    throw unknown(name);
}

struct Flag {
    const char *name, *value, *help;
    void (*apply)(Settings&, const std::string&);
};

using Text = const std::string&;
constexpr std::array<Flag, 18> flags{{
    {"device", "D", "ocl:N, hip:N or a position in `lockstep devices`", [](Settings& s, Text v) { s.device = v; }},
    {"batch", "N", "override the files' batch",
     [](Settings& s, Text v) { s.reading.batch = positive<std::int64_t>(v); }},
    {"type", "T", "override their type: f32, f64, f16, bf16, i8, cf32 or cf64",
     [](Settings& s, Text v) { s.reading.type = type_named(v); }},
    {"layout", "L", "override their layout: NCHW or NHWC",
     [](Settings& s, Text v) { s.reading.layout = layout_named(v); }},
    {"set", "NAME", "only the CSV rows with this `set`, such as training",
     [](Settings& s, Text v) { s.reading.set = v; }},
    {"direction", "LIST", "only these of forward,data,weights,gemm",
     [](Settings& s, Text v) { s.directions = list_of(v, directions); }},
    {"peers", "LIST", "none, or some of openblas,onednn,clblast,cublas,cudnn",
     [](Settings& s, Text v) { s.peers = list_of(v == "none" ? "" : v, peer_kinds, &PeerKind::name); }},
    {"solver", "ID", "force a solver; with --sweep, sweep only this one", [](Settings& s, Text v) { s.solver = v; }},
    {"config", "TEXT", "force a config of that solver; with --sweep it may be repeated",
     [](Settings& s, Text v) { s.configs.push_back(v); }},
    {"sweep", nullptr, "also time and rank every config of every fast solver",
     [](Settings& s, Text) { s.sweep = true; }},
    {"constant-weights", nullptr, "keep w, or a GEMM's A, packed; time that beside calls that do not",
     [](Settings& s, Text) { s.constant_weights = true; }},
    {"rounds", "N", "turns of each contestant; its best counts (5)",
     [](Settings& s, Text v) { s.rounds = positive<int>(v); }},
    {"window", "MS", "length of a turn (20)", [](Settings& s, Text v) { s.window = positive<double>(v) / 1000; }},
    {"no-verify", nullptr, "do not check the outputs", [](Settings& s, Text) { s.verify = false; }},
    {"json", nullptr, "print one JSON object a line", [](Settings& s, Text) { s.json = true; }},
    {"host-overhead", nullptr, "compare a small call's host time with raw OpenCL's; takes no files",
     [](Settings& s, Text) { s.host_overhead = true; }},
    {"service", "N", "call N x 12,000 GEMM shapes and N x 1,600 image sizes, each once; takes no files",
     [](Settings& s, Text v) { s.service = positive<int>(v); }},
    {"help", nullptr, "print this", [](Settings& s, Text) { s.help = true; }},
}};

void check(const Settings& settings) {
    const auto refuse_if = [](bool condition, const char* message) {
        if (condition) throw Error(ErrorKind::invalid, message);
    };
    refuse_if(settings.files.empty() && !settings.host_overhead && settings.service == 0,
              "no list of problems was given; see --help");
    refuse_if(!settings.files.empty() && settings.host_overhead, "--host-overhead takes no files");
    refuse_if(settings.service > 0 && (!settings.files.empty() || settings.host_overhead || !settings.solver.empty()),
              "--service takes no files, no --solver and no --host-overhead");
    refuse_if(settings.service > 100, "--service takes at most 100");
    refuse_if(!settings.configs.empty() && settings.solver.empty(), "--config needs --solver");
    refuse_if(settings.constant_weights && (settings.sweep || (settings.peers && !settings.peers->empty())),
              "--constant-weights takes no peers, which pack at every call, and no --sweep");
    refuse_if(settings.configs.size() > 1 && !settings.sweep, "more than one --config needs --sweep");
}

}  // namespace

Settings parse_settings(int count, char** arguments) {
    std::vector<option> options(flags.size() + 1);
    std::ranges::transform(flags, options.begin(), [](const Flag& flag) {
        return option{flag.name, flag.value != nullptr ? required_argument : no_argument, nullptr, 0};
    });

    Settings settings;
    // The colon silences getopt, whose messages would pass control codes on.
    for (int index = 0, found = 0; (found = getopt_long(count, arguments, ":", options.data(), &index)) != -1;) {
        if (found == ':') throw Error(ErrorKind::invalid, std::string(arguments[optind - 1]) + " needs a value");
        if (found != 0)
            throw unknown(optopt != 0 ? std::string{'-', static_cast<char>(optopt)} : arguments[optind - 1]);
        try {
            flags[index].apply(settings, optarg != nullptr ? optarg : "");
        } catch (const Error& error) {
            throw Error(error.kind(), std::string("--") + flags[index].name + ": " + error.what());
        }
    }
    settings.files.assign(arguments + optind, arguments + count);
    if (!settings.help) check(settings);
    if (settings.constant_weights) settings.peers.emplace();
    return settings;
}

std::string usage() {
    std::string text =
        "Usage: lockstep-bench [OPTIONS] FILE...\n"
        "Times the problems of any file that `lockstep run` takes, beside other libraries.\n\n";
    for (const Flag& flag : flags) {
        std::string left = std::string("  --") + flag.name + ' ' + (flag.value != nullptr ? flag.value : "");
        left.resize(22, ' ');
        text += left + flag.help + '\n';
    }
    return text;
}

Options forced_options(const Settings& settings) {
    if (settings.sweep) return {};
    return {settings.solver, settings.configs.empty() ? "" : settings.configs.front()};
}

std::string direction_of(const Problem& problem) {
    const auto* conv = std::get_if<Convolution>(&problem);
    return std::string(conv != nullptr ? directions[static_cast<std::size_t>(conv->direction)] : directions.back());
}

}  // namespace lockstep::bench
