// The part of the static counts that needs the library or a driver. Both commands read JSON, one object a line.
//
//   lockstep-kernels list    For each {"file", and any of "type", "batch", "layout", "solver", "device"}, prints the
//                            kernels that its problems get. "device" describes a GPU that is not here. A solver skips
//                            the problems that it cannot run.
//   lockstep-kernels build   Builds each {"source", "entry", "defines"} on the default device, after a line on standard
//                            error that separates what the driver prints there.
#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "ops/catalogue.hpp"
#include "ops/product/product.hpp"
#include "readers/workload.hpp"
#include "runtime/devices.hpp"
#include "runtime/selector.hpp"

namespace {

using namespace lockstep;
using nlohmann::json;

backend::DeviceInfo described(const json& facts) {
    backend::DeviceInfo device;
    device.kind = DeviceKind::gpu;
    device.name = facts.at("name");
    device.architecture = facts.at("architecture");
    device.compute_units = facts.at("compute_units");
    device.max_group_size = facts.at("max_group_size");
    device.local_memory = facts.at("local_memory");
    device.memory = device.max_allocation = std::size_t{1} << 32;
    device.has_f64 = true;
    return device;
}

/// As on a command line, so that the readers' own names for types and layouts apply.
readers::Settings settings_of(const json& request) {
    std::vector<std::string> words{"-m", "1", "-n", "1", "-k", "1"};
    for (const std::string name : {"type", "batch", "layout", "solver"}) {
        if (request.contains(name)) words.insert(words.end(), {"--" + name, request.at(name)});
    }
    return readers::read_command("gemm", words).entries.at(0).settings;
}

void list_kernels(const json& request, std::set<std::pair<backend::Program, std::string>>& listed) {
    const backend::DeviceInfo device =
        request.contains("device") ? described(request.at("device")) : runtime::open_device({})->info();
    const runtime::Selector selector(ops::all_solvers(), device, "asm");
    const std::vector<std::string> files{request.at("file")};
    for (const readers::Entry& entry : readers::read_files(files, settings_of(request)).entries) {
        if (!entry.problem && entry.origin.find(':') == std::string::npos) throw Error(entry.refusal, entry.message);
        if (!entry.problem) continue;  // Not every problem exists in every type.
        const auto is_forced_and_applies = [&](const Explanation::Candidate& candidate) {
            return candidate.solver == entry.settings.solver && candidate.applies;
        };
        if (!entry.settings.solver.empty() &&
            std::ranges::none_of(selector.explain({*entry.problem}, {}).candidates, is_forced_and_applies))
            continue;
        const runtime::Choice choice = selector.choose({*entry.problem}, {entry.settings.solver, {}});
        for (const backend::Launch* launch : launches_of(choice.plan)) {
            if (!listed.emplace(launch->program, launch->entry).second) continue;
            std::cout << json{{"entry", launch->entry},
                              {"source", launch->program.source},
                              {"defines", launch->program.defines},
                              {"large_register_file", launch->program.large_register_file},
                              {"problem", command_of(*entry.problem)}}
                      << '\n';
        }
    }
}

void build_kernel(const json& kernel, backend::Handle& handle) {
    std::cerr << "\n== kernel\n";
    const backend::Program program{kernel.at("entry"), kernel.at("source"), kernel.at("defines")};
    static_cast<void>(handle.build(program)->kernel(program.name, handle));
}

}  // namespace

int main(int count, char** words) try {
    const std::string command = count == 2 ? words[1] : "";
    if (command != "list" && command != "build") throw Error(ErrorKind::invalid, "the commands are list and build");
    const std::unique_ptr<backend::Handle> handle = command == "build" ? runtime::open_device({}) : nullptr;
    std::set<std::pair<backend::Program, std::string>> listed;
    for (std::string line; std::getline(std::cin, line);) {
        handle ? build_kernel(json::parse(line), *handle) : list_kernels(json::parse(line), listed);
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << "lockstep-kernels: " << error.what() << '\n';
    return 2;
}
