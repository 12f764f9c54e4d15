#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "backend/handle.hpp"
#include "backend/log.hpp"
#include "backend/misfits.hpp"
#include "backend/plan.hpp"

namespace lockstep::backend {

/// Where compiled code outlives a process. `recipe` is the digest of all that it was made from.
class CodeCache {
public:
    virtual ~CodeCache() = default;
    [[nodiscard]] virtual std::optional<std::string> find_code(const std::string& recipe) = 0;
    /// False if it would keep nothing, since asking for a module's code may cost a second compile.
    [[nodiscard]] virtual bool takes_code() const = 0;
    virtual void keep_code(const std::string& recipe, const std::string& name, const std::string& code) = 0;
};

/// The modules of a handle and its siblings, each built once. Not thread-safe.
class Programs : public std::enable_shared_from_this<Programs> {
public:
    Programs(Handle& handle, Log log, std::shared_ptr<CodeCache> cache = nullptr);

    /// For a handle on the same device that cannot run these modules. They start from the code that these have, and
    /// share their misfits. These must outlive them.
    [[nodiscard]] std::shared_ptr<Programs> for_another_process(Handle& handle);
    /// Loads the code that those have for the plan. Throws ProcessEnded if their process does not live to give it.
    void adopt(Programs& others, const Plan& plan);

    /// Whether the program is neither built nor stored.
    [[nodiscard]] bool needs_compiler(const Program& program);
    /// Takes it from the cache if it is not built. False if it takes a compiler after all.
    [[nodiscard]] bool load(const Program& program);

    /// Builds or loads the program if it has not seen it. An image is checked against itself and the device first.
    [[nodiscard]] const Module& module_for(const Program& program, const std::string& entry);
    /// Builds the launch's kernel, and says why the driver would not take the launch. `misfits` then knows it too.
    [[nodiscard]] std::optional<std::string> misfit_of(const Launch& launch);
    [[nodiscard]] const Misfits& misfits() const { return *misfits_; }
    /// Puts what was compiled for the plan into the cache. Best done after a launch, for drivers that compile then.
    void save(const Plan& plan);

    /// Changes with anything that could change the program's code on this device and driver.
    [[nodiscard]] const std::string& recipe_of(const Program& program);

private:
    struct Entry {
        std::unique_ptr<Module> module;
        bool is_unsaved = false;
        std::string code{};                            // Until it is saved, if another process has compiled it.
        std::map<std::string, KernelLimits> limits{};  // By entry point.
    };

    [[nodiscard]] Entry build(const Program& program);
    [[nodiscard]] std::optional<std::string> code_of(const Program& program);
    [[nodiscard]] std::unique_ptr<Module> restore(const Program& program, const std::optional<std::string>& code);
    /// The source, and the listing if there is a module.
    void dump(const Program& program, const Module* module) const;
    [[nodiscard]] std::unique_ptr<Module> compile(const Program& program);
    [[nodiscard]] Entry& loaded(const Program& program, const std::string& entry);
    [[nodiscard]] Entry& entry_for(const Program& program, const std::string& entry);

    Handle& handle_;
    Log log_;
    std::shared_ptr<CodeCache> cache_;
    std::string dump_folder_;
    std::map<Program, Entry> modules_;
    std::map<Program, std::string> recipes_;
    std::shared_ptr<Misfits> misfits_;
    Programs* home_ = nullptr;
};

}  // namespace lockstep::backend
