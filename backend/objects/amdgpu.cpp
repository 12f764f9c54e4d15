#include <set>

#include "backend/objects/bytes.hpp"
#include "backend/objects/formats.hpp"
#include "backend/objects/metadata.hpp"
#include "backend/objects/segment.hpp"
#include "backend/objects/target.hpp"

// The formats are those of LLVM's "User Guide for AMDGPU Backend".
namespace lockstep::backend::objects {
namespace {

constexpr unsigned hsa_os_abi = 64;
constexpr unsigned v2_kernel_symbol_type = 10;
constexpr std::uint32_t yaml_note_type = 10, msgpack_note_type = 32;
constexpr std::string_view descriptor_suffix = ".kd";
constexpr std::uint32_t hardware_group_limit = 1024;

Parameter::Kind kind_of(const Metadata& value_kind) {
    if (value_kind.is("by_value")) return Parameter::Kind::scalar;
    if (value_kind.is("global_buffer")) return Parameter::Kind::buffer;
    if (value_kind.is("dynamic_shared_pointer")) return Parameter::Kind::local;
    return Parameter::Kind::opaque;
}

std::optional<bool> constness_of(const Metadata& argument, bool v2) {
    const Metadata& access = argument[v2 ? "ActualAccQual" : ".actual_access"];
    if (argument[".is_const"].is("true") || argument[v2 ? "AddrSpaceQual" : ".address_space"].is("constant"))
        return true;
    // Compilers leave out `.is_const: false`, and for HIP they leave out all that concerns the source's types.
    if (argument[".is_const"].is("false") || !argument[".type_name"].empty()) return false;
    if (!access.empty()) return access.is("read_only");
    return std::nullopt;
}

Slot read_slot(const Metadata& argument, bool v2, std::uint64_t previous_end) {
    const std::string value_kind = argument.string(".value_kind");
    Slot slot{.parameter = {.name = printable(argument[".name"].text), .kind = kind_of(argument[".value_kind"])},
              .hidden = value_kind.starts_with(v2 ? "Hidden" : "hidden_")};
    Parameter& parameter = slot.parameter;
    parameter.offset = v2 ? round_up(previous_end, std::max(argument.number("Align"), 1U)) : argument.number(".offset");

    if (parameter.kind != Parameter::Kind::opaque) parameter.set_type(printable(argument[".type_name"].text));
    parameter.size = argument.number(".size");
    if (parameter.kind == Parameter::Kind::buffer) parameter.is_const = constness_of(argument, v2);
    return slot;
}

// It is told the size of its dynamic local memory, yet has no argument that gives it any.
bool has_unsized_shared(const Metadata& arguments) {
    const auto has = [&](std::string_view kind) {
        return std::ranges::any_of(arguments.items, [&](const Metadata& item) { return item[".value_kind"].is(kind); });
    };
    return has("hidden_dynamic_lds_size") && !has("dynamic_shared_pointer");
}

void read_group_sizes(const Metadata& limit, const Metadata& required, Entry& entry) {
    Signature& signature = entry.signature;
    const std::uint32_t most = limit.empty() ? 0 : limit.as_number(".max_flat_workgroup_size");
    signature.max_group_size = static_cast<int>(most == 0 ? hardware_group_limit : most);
    if (required.empty()) return;

    if (required.items.size() != 3) malformed("its metadata has a .reqd_workgroup_size that is not three numbers");
    GroupSize size{};
    for (int i = 0; i < 3; ++i) size[i] = static_cast<int>(required.items[i].as_number(".reqd_workgroup_size"));
    if (size == GroupSize{}) return;
    signature.required_group_size = size;
    const double threads = 1.0 * size[0] * size[1] * size[2];
    if (threads == 0 || threads > signature.max_group_size) {
        entry.faults.push_back(concat("it requires groups of ", join(size, "x"), " but allows 1 to ",
                                      signature.max_group_size, " threads"));
    }
}

// What the hardware and the runtime go by.
struct Descriptor {
    std::uint64_t local_size, private_size, argument_size;
    std::uint64_t wave_size;
    std::uint64_t code_offset;
};

Descriptor read_descriptor(std::string_view bytes, bool v2) {
    const char* what = "a kernel descriptor";
    bytes = slice(bytes, 0, v2 ? 256 : 64, what);
    const auto word = [&](std::size_t offset) { return load<std::uint32_t>(bytes, offset, what); };
    const auto code_offset = load<std::uint64_t>(bytes, 16, what);
    if (v2) return {word(64), word(60), word(72), bytes[103] == 5 ? 32U : 64U, code_offset};
    return {word(0), word(4), word(8), (word(56) & 0x400) != 0 ? 32U : 64U, code_offset};
}

class Reader {
public:
    Reader(const Elf& elf, bool v2) : elf_(elf), v2_(v2), symbols_(elf.symbols()) {}

    Entry read_kernel(const Metadata& kernel) {
        const Metadata& properties = v2_ ? kernel["CodeProps"] : kernel;
        Entry entry{.signature = {.name = kernel.string(".name")}};
        const std::string symbol = v2_ ? entry.signature.name : kernel.string(".symbol");
        const auto descriptor = check_descriptor(symbol, properties, entry.faults);
        // v2 may leave all its properties to the descriptor.
        const auto property = [&](const char* name, std::uint64_t Descriptor::* field) -> std::uint64_t {
            if (v2_ && properties[name].empty()) return descriptor.value_or(Descriptor{}).*field;
            return properties.number(name);
        };

        std::vector<Slot> slots;
        for (const Metadata& argument : kernel[".args"].items) {
            slots.push_back(read_slot(argument, v2_, slots.empty() ? 0 : slots.back().end()));
            if (!slots.back().hidden) entry.signature.parameters.push_back(slots.back().parameter);
        }
        entry.has_unsized_shared = has_unsized_shared(kernel[".args"]);
        for (auto& fault : segment_faults(slots, property(".kernarg_segment_size", &Descriptor::argument_size))) {
            entry.faults.push_back(std::move(fault));
        }
        entry.signature.static_local_memory = property(".group_segment_fixed_size", &Descriptor::local_size);
        read_group_sizes(properties[".max_flat_workgroup_size"],
                         (v2_ ? kernel["Attrs"] : kernel)[".reqd_workgroup_size"], entry);

        names_.insert(entry.signature.name);
        described_.insert(symbol);
        return entry;
    }

    void add_undescribed_kernels(std::vector<Entry>& entries) const {
        for (const auto& [name, symbol] : symbols_) {
            const bool is_kernel = v2_ ? symbol.type == v2_kernel_symbol_type : name.ends_with(descriptor_suffix);
            const std::string kernel = printable(name.substr(0, name.size() - (v2_ ? 0 : descriptor_suffix.size())));
            if (!is_kernel || described_.contains(name) || names_.contains(kernel)) continue;
            entries.push_back(
                {.signature = {.name = kernel}, .faults = {"it has no metadata, so its arguments cannot be checked"}});
        }
    }

private:
    std::optional<Descriptor> check_descriptor(const std::string& name, const Metadata& properties,
                                               std::vector<std::string>& faults) const {
        const auto symbol = symbols_.find(name);
        if (symbol == symbols_.end() || (!v2_ && symbol->second.type == STT_FUNC)) {
            faults.push_back(
                concat("its metadata names the descriptor ", name, ", which the code object does not export"));
            return std::nullopt;
        }
        const Descriptor descriptor = read_descriptor(symbol->second.bytes, v2_);
        const auto compare = [&](const char* field, std::uint64_t actual) {
            if (properties[field].empty() || properties.number(field) == actual) return;
            faults.push_back(
                concat(field, " is ", properties.number(field), " in its metadata but ", actual, " in its descriptor"));
        };
        // 0 is what the assembler writes when it is not told.
        if (descriptor.argument_size != 0) compare(".kernarg_segment_size", descriptor.argument_size);
        compare(".group_segment_fixed_size", descriptor.local_size);
        compare(".private_segment_fixed_size", descriptor.private_size);
        compare(".wavefront_size", descriptor.wave_size);
        if (elf_.header().e_type != ET_REL && !elf_.is_code(symbol->second.address + descriptor.code_offset)) {
            faults.emplace_back("its descriptor points to no code");
        }
        return descriptor;
    }

    const Elf& elf_;
    bool v2_;
    Elf::Symbols symbols_;
    std::set<std::string, std::less<>> names_, described_;
};

void check_target(const Elf& elf, int version, const Metadata& document, Image& image) {
    const std::string& triple = document["amdhsa.target"].text;
    const std::size_t start = triple.find("gfx");
    if (start == std::string::npos) return;
    const std::string target = target_name(triple.substr(start));
    if (image.target.empty()) image.target = amdgpu_target(elf, version, target);
    if (!image.target.empty() && !same_target(target, image.target)) {
        image.faults = {concat("its target is ", target, " in its metadata but ", image.target, " in its ELF header")};
    }
}

}  // namespace

Image read_amdgpu(const Elf& elf, std::string_view label) {
    const Elf64_Ehdr& header = elf.header();
    if (header.e_ident[EI_OSABI] != hsa_os_abi) malformed("it is an AMDGPU object, but not for amdgcn-amd-amdhsa");
    const int version = header.e_ident[EI_ABIVERSION] + 2;
    if (version > 6) fail(ErrorKind::unsupported, "it is a code object v", version, ", and v6 is the last one known");
    const bool v2 = version == 2;

    Image image{.version = concat(version), .target = amdgpu_target(elf, version), .bytes = elf.file()};
    Reader reader(elf, v2);
    bool has_metadata = false;
    // A linker keeps one note for each object that it was given.
    for (const auto& note : elf.notes()) {
        if (note.owner != (v2 ? "AMD" : "AMDGPU") || note.type != (v2 ? yaml_note_type : msgpack_note_type)) continue;
        has_metadata = true;
        const auto document = v2 ? Metadata::from_yaml(before_nul(note.bytes)) : Metadata::from_msgpack(note.bytes);
        check_target(elf, version, document, image);
        for (const Metadata& kernel : document[v2 ? "Kernels" : "amdhsa.kernels"].items) {
            image.entries.push_back(reader.read_kernel(kernel));
        }
    }
    if (image.target.empty()) image.target = amdgpu_target(elf, version, label);
    if (image.target.empty()) {
        malformed("it is for an unknown AMD processor, 0x", std::hex, header.e_flags & 0xff,
                  "; name it in the metadata's amdhsa.target");
    }
    if (header.e_type == ET_REL) image.faults.emplace_back("it is not linked; use ld.lld -shared, or clang without -c");
    if (has_metadata) {
        reader.add_undescribed_kernels(image.entries);
    } else {
        image.faults.emplace_back("it has no metadata, so the arguments of its kernels cannot be checked");
    }
    return image;
}

}  // namespace lockstep::backend::objects
