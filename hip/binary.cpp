#include "hip/binary.hpp"

#include <charconv>
#include <cstring>

#include "backend/objects/elf.hpp"
#include "backend/text.hpp"
#include "hip/opencl_c.hpp"
#include "hip/tokens.hpp"

namespace lockstep::hip {
namespace {

using backend::Parameter;
using backend::objects::Image;

// Finds `.b8 NAME[SIZE] = {1, 2, 3};`, which leaves out the zeros at its end.
std::string ptx_variable(std::string_view ptx, const std::string& name) {
    const std::size_t declared = ptx.find(concat(".b8 ", name, '['));
    if (declared == std::string_view::npos) return {};
    const std::string_view statement = ptx.substr(declared, ptx.find(';', declared) - declared);
    std::string bytes;
    for (const std::string_view number : split(statement.substr(statement.find(']')), "]={}, \t\r\n")) {
        unsigned char byte = 0;
        std::from_chars(number.begin(), number.end(), byte);
        bytes += static_cast<char>(byte);
    }
    return bytes + std::string(sizeof(backend::GroupSize) + 2, '\0');  // All of the shortest record may be zeros.
}

std::string variable(const Image& image, const std::string& name) {
    if (image.format == Image::Format::ptx) return ptx_variable(image.bytes, name);
    const auto symbols = backend::objects::Elf(image.bytes).symbols();
    const auto found = symbols.find(name);
    return found != symbols.end() ? std::string(found->second.bytes) : std::string();
}

struct Declaration {
    std::string type, name;
};

std::vector<Declaration> declarations_in(std::string_view parameter_list) {
    const Tokens tokens(parameter_list);
    std::vector<Declaration> declarations(1);
    for (std::size_t i = 0, first = 0; i < tokens.size(); i = tokens.after(i)) {
        if (tokens[i].text == ",") declarations.emplace_back(), first = i + 1;
        auto& [type, name] = declarations.back();
        if (tokens[i].is_word() && tokens[i + 1].text != "(") type = tokens.text_of(first, i), name = tokens[i].text;
        if (name.starts_with(local_offset_prefix)) name.erase(0, local_offset_prefix.size());
    }
    return declarations;
}

// Only for messages: OpenCL's compilers name a pointer's typedef by what it points to.
void name_pointee(Parameter& parameter, const Tokens& source) {
    Parameter named = parameter;
    for (std::size_t i = source.size(); i-- > 0;) {
        if (source[i].text != "typedef") continue;
        std::size_t end = i;
        while (end < source.size() && source[end].text != ";" && source[end].text != "{") ++end;
        if (source[end].text != ";" || source[end - 1].text != named.other_type) continue;
        const std::string meaning = source.text_of(i + 1, end - 1);
        named.set_type(meaning);
        if (meaning.find('*') == std::string::npos) continue;
        if (!named.other_type.empty()) parameter.other_type = named.other_type;
        return;
    }
}

// device/entry.h has the codes.
void apply_code(unsigned char code, const Declaration& declaration, std::string_view source, Parameter& parameter) {
    enum Use { by_value, written, only_read, local };
    constexpr int no_type = 12;
    const int type = code % 16, use = code / 16 % 4;
    parameter.name = declaration.name;
    parameter.kind = use == by_value ? Parameter::Kind::scalar
                     : use == local  ? Parameter::Kind::local
                                     : Parameter::Kind::buffer;
    parameter.is_const = parameter.kind == Parameter::Kind::buffer ? std::optional(use == only_read) : std::nullopt;
    parameter.any_sign = false;
    parameter.set_type(type > no_type ? declaration.type : "void");
    parameter.type = type < no_type ? std::optional(static_cast<backend::ScalarType>(type - 1)) : std::nullopt;
    parameter.lanes = std::max(code / 64 * 2, 1);
    if (type <= no_type) return;
    if (parameter.other_type.empty()) parameter.other_type = "an unnamed type";
    if (parameter.kind == Parameter::Kind::buffer) name_pointee(parameter, Tokens(source));
}

void apply_record(const Image& image, std::string_view source, backend::Signature& kernel) {
    const std::string record = variable(image, "lockstep_record_of_" + kernel.name);
    backend::GroupSize group_size{};
    const std::string_view codes = record.size() > sizeof group_size ? record.c_str() + sizeof group_size : "";
    const std::size_t text_start = sizeof group_size + codes.size() + 1;
    if (record.size() < text_start || codes.size() != kernel.parameters.size()) {
        fail(ErrorKind::device_error, "the compiler does not report the parameters of kernel '", kernel.name, '\'');
    }
    std::memcpy(group_size.data(), record.data(), sizeof group_size);
    if (group_size[0] != 0) kernel.required_group_size = group_size;

    std::vector<Declaration> declarations = declarations_in(record.c_str() + text_start);
    if (declarations.size() != codes.size()) declarations.assign(codes.size(), {});
    for (std::size_t i = 0; i < codes.size(); ++i) {
        apply_code(static_cast<unsigned char>(codes[i]), declarations[i], source, kernel.parameters[i]);
    }
}

}  // namespace

Binary binary_of(const Image& image) {
    Binary binary{.name = "the code for " + image.target, .format = image.format, .bytes = std::string(image.bytes)};
    for (const auto& entry : image.entries) binary.kernels.push_back(entry.signature);
    return binary;
}

Binary compiled_binary(const std::string& name, const std::string& code, std::string_view source) {
    const Image image = backend::objects::read_images(name, code).front();
    for (const auto& entry : image.entries) {
        if (entry.faults.empty()) continue;
        fail(ErrorKind::device_error, "building ", name, ": kernel '", entry.signature.name,
             "': ", join(entry.faults, "; "));
    }
    Binary binary = binary_of(image);
    binary.name = name;
    binary.is_from_source = true;
    for (backend::Signature& kernel : binary.kernels) apply_record(image, source, kernel);
    return binary;
}

}  // namespace lockstep::hip
