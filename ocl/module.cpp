#include "ocl/module.hpp"

#include <algorithm>
#include <boost/compute/program.hpp>

#include "ocl/kernel.hpp"
#include "ocl/nvidia_ptx.hpp"
#include "ocl/queue.hpp"
#include "ocl/saved_module.hpp"
#include "ocl/scalar_block.hpp"
#include "ocl/signature.hpp"
#include "ocl/status.hpp"
#include "ocl/typedefs.hpp"

namespace lockstep::ocl {
namespace {

std::string options_of(const backend::Program& program) {
    std::string options = "-cl-std=CL1.2 -cl-kernel-arg-info -w";
    if (program.large_register_file) options += " -cl-intel-256-GRF-per-thread";
    for (const auto& [name, value] : program.defines) options += concat(" -D", name, '=', value);
    return options;
}

class Module final : public backend::Module {
public:
    Module(const backend::Program& program, compute::command_queue queue)
        : name_(program.name), options_(options_of(program)), queue_(std::move(queue)) {
        program_ = compute::program::create_with_source(program.source, queue_.get_context());
        build(true);
        if (needs_ptx_edits(program) && queue_.get_device().supports_extension("cl_nv_device_attribute_query")) {
            edit_ptx(program);
        }
    }

    Module(const backend::Program& program, SavedModule saved, compute::command_queue queue)
        : name_(program.name),
          options_(options_of(program)),
          declared_(std::move(saved.kernels)),
          has_scalar_blocks_(saved.has_scalar_blocks),
          queue_(std::move(queue)) {
        load(saved.binary);
    }

    Module(const backend::objects::Image& image, compute::command_queue queue)
        : name_("the code for " + image.target), queue_(std::move(queue)) {
        for (const auto& entry : image.entries) declared_.push_back(entry.signature);
        std::string bytes(image.bytes.begin(), image.bytes.end());
        if (image.format == backend::objects::Image::Format::ptx) bytes.push_back(0);  // As the driver's own PTX ends.
        load(bytes);
    }

    [[nodiscard]] std::unique_ptr<backend::Kernel> kernel(const std::string& entry,
                                                          const backend::Handle& on) const override {
        return checked("loading kernel", entry, [&] {
            const auto declared = std::ranges::find(declared_, entry, &backend::Signature::name);
            if (declared != declared_.end()) {
                return kernel_on(queue_of(on), compute::kernel(program_, entry), *declared, has_scalar_blocks_);
            }
            const auto entries = program_.get_info<std::string>(CL_PROGRAM_KERNEL_NAMES);
            if (std::ranges::count(split(entries, ";"), entry) == 0) {
                fail(ErrorKind::abi_mismatch, name_, " has no kernel '", entry, '\'');
            }
            compute::kernel made(program_, entry);
            backend::Signature signature = declared_by(made);
            return kernel_on(queue_of(on), std::move(made), std::move(signature), false);
        });
    }

    [[nodiscard]] std::string saved() const override {
        return checked("reading back", name_, [&] {
            const SavedModule module{declared_.empty() ? reported_signatures() : declared_, binary(),
                                     has_scalar_blocks_};
            if (module.binary.empty()) fail(ErrorKind::device_error, "the driver gives no binary");
            return module.encoded();
        });
    }

    [[nodiscard]] Listing listing() const override {
        std::string assembly = checked("reading back", name_, [&] { return binary(); });
        if (!is_ptx(assembly)) return {options_, assembly, assembly.starts_with("\177ELF") ? "co" : "bin"};
        std::erase(assembly, '\0');
        return {options_, assembly, "ptx"};
    }

private:
    void edit_ptx(const backend::Program& program) {
        declared_ = reported_signatures();
        const std::string ptx = binary();
        const compute::program unedited = program_;
        try {
            if (!is_ptx(ptx)) fail(ErrorKind::device_error, "building ", name_, ": the driver does not give its PTX");
            const std::string edited = edited_ptx(ptx, program);
            has_scalar_blocks_ = loads_with_scalar_blocks(edited);
            if (has_scalar_blocks_) return;
            program_ = unedited;
            if (edited != ptx) load(edited);
        } catch (const std::exception&) {
            if (program.exact_architecture) throw;  // Its instructions would stay comments.
            program_ = unedited;                    // The other edits are only for speed.
        }
    }

    bool loads_with_scalar_blocks(const std::string& ptx) {
        try {
            const std::optional<std::string> gathered = with_scalar_blocks(ptx, declared_);
            if (gathered) load(*gathered);
            return gathered.has_value();
        } catch (const std::exception&) {
            return false;
        }
    }

    [[nodiscard]] backend::Signature declared_by(const compute::kernel& kernel) const {
        backend::Signature signature = signature_of(kernel, queue_.get_device());
        typedefs_.resolve(signature, program_, queue_.get_device(), options_);
        return signature;
    }

    [[nodiscard]] std::vector<backend::Signature> reported_signatures() const {
        std::vector<backend::Signature> signatures;
        const auto entries = program_.get_info<std::string>(CL_PROGRAM_KERNEL_NAMES);
        for (const std::string_view entry : split(entries, ";")) {
            signatures.push_back(declared_by(compute::kernel(program_, std::string(entry))));
        }
        return signatures;
    }

    // Boost.Compute's ways to do the next three take the context to have one device.
    [[nodiscard]] std::string binary() const {
        const auto devices = program_.get_info<std::vector<cl_device_id>>(CL_PROGRAM_DEVICES);
        const auto sizes = program_.get_info<std::vector<std::size_t>>(CL_PROGRAM_BINARY_SIZES);
        const std::size_t ours = std::ranges::find(devices, queue_.get_device().id()) - devices.begin();
        if (sizes.size() != devices.size() || ours == sizes.size() || sizes[ours] == 0) return {};
        std::vector<std::string> binaries(sizes.size());
        std::vector<char*> places;
        for (std::size_t i = 0; i < sizes.size(); ++i) {
            binaries[i].resize(sizes[i]);
            places.push_back(binaries[i].data());
        }
        const cl_int status = clGetProgramInfo(program_, CL_PROGRAM_BINARIES, places.size() * sizeof(char*),
                                               static_cast<void*>(places.data()), nullptr);
        if (status != CL_SUCCESS) throw compute::opencl_error(status);
        return binaries[ours];
    }

    void load(const std::string& binary) {
        cl_device_id device = queue_.get_device().id();
        const std::size_t size = binary.size();
        const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
        cl_int status = CL_SUCCESS;
        cl_program made = clCreateProgramWithBinary(queue_.get_context(), 1, &device, &size, &bytes, nullptr, &status);
        if (status != CL_SUCCESS) throw compute::opencl_error(status);
        program_ = compute::program(made, false);
        build(false);
    }

    void build(bool is_source) {
        const compute::device device = queue_.get_device();
        cl_device_id id = device.id();
        const cl_int status = clBuildProgram(program_, 1, &id, options_.c_str(), nullptr, nullptr);
        if (status == CL_SUCCESS) return;
        const auto log = program_.get_build_info<std::string>(CL_PROGRAM_BUILD_LOG, device);
        fail(ErrorKind::device_error, "building ", name_, ": ", text_of(status), '\n', is_source ? advice_on(log) : "",
             log);
    }

    std::string name_, options_;
    std::vector<backend::Signature> declared_;  // Where program_ is a binary, of which drivers report nothing.
    bool has_scalar_blocks_ = false;
    compute::command_queue queue_;
    compute::program program_;
    mutable Typedefs typedefs_;
};

}  // namespace

std::string compiler_input(const backend::Program& program) {
    const std::string settings = backend::environment_settings(
        {"POCL_EXTRA_BUILD_FLAGS", "POCL_WORK_GROUP_METHOD", "POCL_KERNELLIB_NAME", "OCLGRIND_BUILD_OPTIONS",
         "AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS"});
    return concat(SavedModule::version, '\n', settings, options_of(program), '\n', program.source);
}

std::unique_ptr<backend::Module> restore_module(const backend::Program& program, const std::string& saved,
                                                const compute::command_queue& queue) {
    return checked("restoring", program.name,
                   [&] { return std::make_unique<Module>(program, SavedModule::decoded(saved), queue); });
}

std::unique_ptr<backend::Module> build_module(const backend::Program& program, const compute::command_queue& queue) {
    return checked("building", program.name, [&] { return std::make_unique<Module>(program, queue); });
}

std::unique_ptr<backend::Module> load_module(const backend::objects::Image& image,
                                             const compute::command_queue& queue) {
    return checked("loading code for", image.target, [&] { return std::make_unique<Module>(image, queue); });
}

}  // namespace lockstep::ocl
