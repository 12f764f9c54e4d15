// The source is built again with one empty kernel for each name. Its required group size is a constant expression that
// compares the name with each type, and the driver reports that size without running anything.
#include "ocl/typedefs.hpp"

#include <boost/compute/kernel.hpp>
#include <set>

#include "backend/text.hpp"

namespace lockstep::ocl {
namespace {

/// The answer is split over two axes, to stay within every device's largest group.
constexpr int first_axis = 16;

// In keywords alone, since a driver may define `uchar` as a macro, and the source's macros must be undefined.
constexpr std::string_view keywords = "char signed unsigned short int long half float double void";
constexpr std::array elements{"char",         "signed char", "unsigned char", "short", "unsigned short", "int",
                              "unsigned int", "long",        "unsigned long", "half",  "float",          "double"};

// Compilers differ in an enum's sign, so it must stay unresolved. It is compatible with its integer type, but not with
// another enum, so these two stand in for `int` and `unsigned int`.
constexpr std::string_view enums =
    "enum lockstep_int { lockstep_negative = -1 };\nenum lockstep_uint { lockstep_positive = 1 };\n";

struct Candidate {
    std::string spelling;     ///< For the compiler.
    std::string meaning;      ///< For Parameter::set_type.
    std::string declaration;  ///< Of the spelling, if it needs one.
    bool needs_f64;
};

std::vector<Candidate> candidates() {
    std::vector<Candidate> all{{"void", "void", "", false}};
    for (const std::string element : elements) {
        const bool needs_f64 = element == "double";
        backend::Parameter scalar;
        scalar.set_type(element);
        const std::string exact = element.ends_with("int") ? "enum lockstep_" + scalar.type_name() : element;
        all.push_back({exact, scalar.type_name(), "", needs_f64});
        all.push_back({exact + "[]", scalar.type_name(), "", needs_f64});  // A pointer to rows of any length.
        for (const int lanes : backend::vector_lanes) {
            const std::string name = concat("lockstep_vector_", all.size());
            all.push_back({name, concat(scalar.type_name(), lanes),
                           concat("typedef ", element, ' ', name, " __attribute__((ext_vector_type(", lanes, ")));\n"),
                           needs_f64});
        }
    }
    return all;
}

std::string without_macros(std::string_view words) {
    std::string text;
    for (const std::string_view word : split(words, " []()")) {
        if (word[0] < '0' || word[0] > '9') text += concat("#undef ", word, '\n');
    }
    return text;
}

/// The answer for a name is the position of its candidate, counted from 1; or 0 if it has none.
std::string questions_on(const std::set<std::string>& names, const std::vector<Candidate>& all) {
    std::string text = concat("\n\n", without_macros(keywords), enums);
    for (const Candidate& candidate : all) text += candidate.declaration;
    std::size_t number = 0;
    for (const std::string& name : names) {
        const std::string answer = concat("lockstep_answer_", number);
        text += concat(without_macros(name), "enum { ", answer, " =\n");
        for (std::size_t i = 0; i < all.size(); ++i) {
            text += concat("__builtin_types_compatible_p(", name, ", ", all[i].spelling, ") ? ", i + 1, " :\n");
        }
        // NVIDIA's compiler cannot report a kernel that has no parameter.
        text +=
            concat("0 };\n__kernel __attribute__((reqd_work_group_size(", answer, " % ", first_axis, " + 1, ", answer,
                   " / ", first_axis, " + 1, 1))) void lockstep_question_", number++, "(int lockstep_unused) {}\n");
    }
    return text;
}

std::map<std::string, std::string> meanings_of(const std::set<std::string>& names,
                                               const boost::compute::program& program,
                                               const boost::compute::device& device, const std::string& options) {
    std::vector<Candidate> all = candidates();
    const bool has_f64 = device.supports_extension("cl_khr_fp64");
    std::erase_if(all, [&](const Candidate& candidate) { return candidate.needs_f64 && !has_f64; });
    const std::string source =
        concat(program.source().c_str(), has_f64 ? "\n\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable" : "",
               questions_on(names, all));
    const auto asked = boost::compute::program::create_with_source(source, program.get_context());
    cl_device_id id = device.id();
    if (clBuildProgram(asked, 1, &id, options.c_str(), nullptr, nullptr) != CL_SUCCESS) return {};

    std::map<std::string, std::string> meanings;
    for (const std::string& name : names) {
        const boost::compute::kernel question(asked, concat("lockstep_question_", meanings.size()));
        const auto size =
            question.get_work_group_info<std::array<std::size_t, 3>>(device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
        const std::size_t answer = (size[1] - 1) * first_axis + size[0] - 1;
        meanings[name] = answer >= 1 && answer <= all.size() ? all[answer - 1].meaning : name;
    }
    return meanings;
}

}  // namespace

void Typedefs::resolve(backend::Signature& kernel, const boost::compute::program& program,
                       const boost::compute::device& device, const std::string& options) {
    std::set<std::string> names;
    for (const backend::Parameter& parameter : kernel.parameters) {
        const std::string& name = parameter.other_type;
        const bool is_tagged = name.starts_with("struct ") || name.starts_with("union ") || name.starts_with("enum ");
        if (!name.empty() && !is_tagged && !meanings_.contains(name)) names.insert(name);
    }
    if (!names.empty()) meanings_.merge(meanings_of(names, program, device, options));
    for (backend::Parameter& parameter : kernel.parameters) {
        const auto found = meanings_.find(parameter.other_type);
        if (found != meanings_.end()) parameter.set_type(found->second);
    }
}

}  // namespace lockstep::ocl
