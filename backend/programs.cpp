#include "backend/programs.hpp"

#include <chrono>
#include <utility>

#include "backend/checks.hpp"
#include "backend/digest.hpp"
#include "backend/dump.hpp"

namespace lockstep::backend {

Programs::Programs(Handle& handle, Log log, std::shared_ptr<CodeCache> cache)
    : handle_(handle),
      log_(log),
      cache_(std::move(cache)),
      dump_folder_(environment_variable("LOCKSTEP_DUMP_DIR")),
      misfits_(handle.info()) {}

const std::string& Programs::recipe_of(const Program& program) {
    if (const auto found = recipes_.find(program); found != recipes_.end()) return found->second;
    const std::string input = program.kind == Program::Kind::image ? program.source : handle_.compiler_input(program);
    return recipes_[program] = digest_of(concat(program.register_limit, ' ', program.exact_architecture, ' ', input));
}

std::unique_ptr<Module> Programs::restore(const Program& program) {
    const std::optional<std::string> code = cache_->find_code(recipe_of(program));
    if (!code) return nullptr;
    try {
        std::unique_ptr<Module> module = handle_.restore(program, *code);
        log_.write(LogLevel::debug, "took ", program.name, " from the cache");
        return module;
    } catch (const Error& error) {
        log_.write(LogLevel::debug, "the stored code of ", program.name, " does not load: ", error.what());
        return nullptr;
    }
}

std::unique_ptr<Module> Programs::compile(const Program& program) {
    try {
        const auto start = std::chrono::steady_clock::now();
        std::unique_ptr<Module> module = handle_.build(program);
        log_.write(LogLevel::debug, "built ", program.name, " in ",
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), " s");
        return module;
    } catch (const Error& error) {
        // A user's source that does not compile is bad input, where ours would be a fault of the driver.
        if (program.kind != Program::Kind::opencl_c || error.kind() != ErrorKind::device_error) throw;
        throw Error(ErrorKind::invalid, error.what());
    }
}

Programs::Entry Programs::build(const Program& program) {
    const auto dump_file = [&](std::string_view extension, std::string_view contents) {
        dump(dump_folder_, handle_.info().id, program, extension, contents, log_);
    };
    if (!dump_folder_.empty()) dump_file("cl", program.source);  // First, since it matters most when the build fails.

    // A user's source may include files, which its recipe would not cover.
    const bool is_cached = cache_ && program.kind == Program::Kind::portable;
    Entry entry{is_cached ? restore(program) : nullptr};
    if (!entry.module) entry = {compile(program), is_cached && cache_->takes_code()};

    if (!dump_folder_.empty()) {
        const Module::Listing listing = entry.module->listing();
        dump_file("options", listing.options + '\n');
        dump_file(listing.extension, listing.assembly);
    }
    return entry;
}

Programs::Entry& Programs::loaded(const Program& program, const std::string& entry) {
    const DeviceInfo& device = handle_.info();
    const objects::Image image = objects::select_image(program.name, program.source, entry, device.architecture);
    const objects::Entry& found = *image.find(entry);
    if (!found.opencl_feature.empty() && !device.has_opencl_c) {
        fail(ErrorKind::unsupported, program.name, ": kernel '", entry, "': only OpenCL provides ",
             found.opencl_feature);
    }
    check_local_memory(found.signature, {}, device);  // Or each driver would refuse it in its own words.

    Program member{.name = {}, .source = std::string(image.bytes), .kind = Program::Kind::image};
    auto place = modules_.find(member);
    if (place == modules_.end()) place = modules_.emplace(std::move(member), Entry{handle_.load(image)}).first;
    return place->second;
}

Programs::Entry& Programs::entry_for(const Program& program, const std::string& entry) {
    if (program.kind == Program::Kind::image) return loaded(program, entry);
    auto place = modules_.find(program);
    if (place == modules_.end()) place = modules_.emplace(program, build(program)).first;
    return place->second;
}

const Module& Programs::module_for(const Program& program, const std::string& entry) {
    return *entry_for(program, entry).module;
}

std::optional<std::string> Programs::misfit_of(const Launch& launch) {
    Entry& built = entry_for(launch.program, launch.entry);
    auto place = built.limits.find(launch.entry);
    if (place == built.limits.end()) {
        const Signature signature = built.module->kernel(launch.entry, handle_)->signature();
        place = built.limits
                    .try_emplace(launch.entry, KernelLimits{signature.max_group_size, signature.static_local_memory})
                    .first;
    }
    return misfits_.note(launch, place->second);
}

void Programs::save(const Plan& plan) {
    for (const Launch* launch : launches_of(plan)) {
        const auto place = modules_.find(launch->program);
        if (place == modules_.end() || !std::exchange(place->second.is_unsaved, false)) continue;
        try {
            cache_->keep_code(recipe_of(launch->program), launch->program.name, place->second.module->saved());
        } catch (const Error& error) {
            log_.write(LogLevel::debug, "the code of ", launch->program.name, " is not stored: ", error.what());
        }
    }
}

}  // namespace lockstep::backend
