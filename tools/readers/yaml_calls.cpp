#include "readers/yaml_calls.hpp"

#include <algorithm>
#include <map>

#include "readers/yaml.hpp"

namespace lockstep::readers {
namespace {

using NodeKind = YamlNode::Kind;
/// A test or a call. While it has a list, a range or a nested mapping, it stands for several calls.
using Mapping = std::map<std::string, YamlNode::Pointer>;

/// The types that tests take from rocblas_common.yaml, by the names of its anchors.
constexpr std::string_view common_precisions = R"(
half_precision: &h {precision: f16_r}
hpa_half_precision: {precision: f16_r}
hpa_half_in_single_out_precision: {precision: f16_r, c_type: f32_r, d_type: f32_r}
bf16_precision: {precision: bf16_r}
hpa_bf16_precision: {precision: bf16_r}
hpa_bf16_in_single_out_precision: {precision: bf16_r, c_type: f32_r, d_type: f32_r}
int8_precision: {precision: i8_r}
single_precision: &s {precision: f32_r}
double_precision: &d {precision: f64_r}
single_precision_complex: &c {precision: f32_c}
double_precision_complex: &z {precision: f64_c}
half_single_precisions: [*h, *s]
half_single_double_precisions: [*h, *s, *d]
single_double_precisions: [*s, *d]
single_double_precisions_complex: [*c, *z]
single_double_precisions_complex_real: [*s, *d, *c, *z]
)";

constexpr std::string_view rocblas_keys =
    "alpha beta alphai betai lda ldb ldc ldd stride_a stride_b stride_c stride_d batch_count precision a_type b_type "
    "c_type d_type compute_type composite_compute_type math_mode flags outofplace c_noalias_d";
constexpr std::string_view keys_without_effect =
    "name category algo solution_index atomics_mode cold_iters initialization workspace_size user_allocated_workspace "
    "norm_check unit_check timing api fortran hmm threads streams devices pointer_mode_host pointer_mode_device "
    "graph_test gpu_arch os_flags known_bug_platforms use_hipblaslt flush_batch_count flush_memory_size incx incy "
    "threads_streams";

YamlNode::Pointer scalar_node(std::string text) {
    return std::make_shared<const YamlNode>(YamlNode{.text = std::move(text)});
}

/// Works out every combination of a test's values, as rocBLAS's generator of tests does.
class Expansion {
public:
    explicit Expansion(const Mapping& test) { expand(test, 0); }

    std::vector<Mapping> calls;

private:
    void expand(const Mapping& test, int depth) {
        constexpr int most_steps = 100'000, deepest = 200;
        if (++steps_ > most_steps || depth > deepest) throw invalid("the test has too many combinations");
        const auto open = std::ranges::find_if(test, [](const auto& field) {
            return field.second->kind != NodeKind::scalar || range_in(field.second->text);
        });
        if (open == test.end()) return calls.push_back(test);

        const std::string& key = open->first;
        const YamlNode& value = *open->second;
        Mapping next = test;
        const auto go_on_with = [&](YamlNode::Pointer node) {
            next[key] = std::move(node);
            expand(next, depth + 1);
        };
        if (value.kind == NodeKind::unknown_alias) {
            go_on_with(common_anchor(value.text));
        } else if (value.kind == NodeKind::list) {
            if (key == "<<") throw unsupported("a merge of several mappings");
            for (const auto& item : value.items) go_on_with(item.second);
        } else if (value.kind == NodeKind::scalar) {
            const Dims range = *range_in(value.text);
            for (std::int64_t i = range[0]; i <= range[1]; i += range[2]) go_on_with(scalar_node(std::to_string(i)));
        } else if (key == "function") {  // Each function has precisions of its own.
            for (const auto& [function, precision] : value.items) {
                next["precision"] = precision;
                go_on_with(scalar_node(function));
            }
        } else {
            next.erase(key);
            for (const auto& [name, node] : value.items) {
                if (key != "<<" || !next.contains(name)) next[name] = node;
            }
            expand(next, depth + 1);
        }
    }

    /// The first value, the last one and the step of "1..9" or "1..9..2".
    static std::optional<Dims> range_in(std::string_view text) {
        Dims range;
        for (std::size_t at = 0; at != npos && range.size() < 4;) {
            const std::size_t dots = text.find("..", at);
            const auto number = integer_in(trimmed(text.substr(at, dots - at)));
            if (!number || *number > Flags::largest_size) return std::nullopt;
            range.push_back(*number);
            at = dots == npos ? npos : dots + 2;
        }
        if (range.size() == 2) range.push_back(1);
        return range.size() == 3 && range[2] > 0 ? std::optional(range) : std::nullopt;
    }

    static YamlNode::Pointer common_anchor(const std::string& name) {
        static const YamlNode::Pointer common = parse_yaml(common_precisions);
        if (YamlNode::Pointer node = common->find(name)) return node;
        throw unsupported(fmt::format("the alias {} (its anchor is in another file)", excerpt(name)));
    }

    int steps_ = 0;
};

std::string function_of(const Mapping& call) {
    for (const char* key : {"rocblas_function", "function"}) {
        if (call.contains(key)) return lower_case(call.at(key)->text);
    }
    return {};
}

/// Under the long names of the benchmark's flags.
Flags flags_of_call(const Mapping& call, bool is_matmul, Request& request) {
    static const std::map<std::string, std::string_view> renamed{
        {"m", "sizem"}, {"n", "sizen"}, {"k", "sizek"}, {"transa", "transposeA"}, {"transb", "transposeB"}};
    const Grammar matmul_flags = hipblaslt_bench_grammar();
    Flags flags;
    for (const auto& [spelling, node] : call) {
        const std::string key = lower_case(spelling);
        const std::string_view value = trimmed(node->text);
        if (renamed.contains(key)) {
            flags.add(renamed.at(key), spelling, value);
        } else if (is_one_of(key, "call_count iters") ||
                   (is_matmul ? look_up({&matmul_flags, 1}, "--" + spelling).has_value()
                              : is_one_of(key, rocblas_keys))) {
            flags.add(is_matmul ? spelling : key, spelling, value);
        } else if (key.find(':') != npos) {
            throw invalid("{} needs a space after the colon", excerpt(spelling));
        } else if (!is_one_of(key, "function rocblas_function")) {
            request.warn_of_unknown("key", spelling);
        }
    }
    for (const std::string_view name : {"outofplace", "c_noalias_d"}) {
        if (!flags.is_on(name)) flags.remove(name);
    }
    return flags;
}

void read_yaml_call(const Mapping& call, Request& request) {
    const std::string function = function_of(call);
    if (function.empty()) throw invalid("the call names no function, such as gemm or rocblas_sgemm");
    const bool is_matmul = function == "matmul", is_profile = call.contains("rocblas_function");
    if (Flags unused; !is_matmul && !take_rocblas_function(function, unused)) {
        request.skipped = function;
        return;
    }
    Flags flags = flags_of_call(call, is_matmul, request);
    for (const auto& [key, name] : {std::pair{"M", "sizem"}, {"N", "sizen"}, {"K", "sizek"}}) {
        if (is_profile && !flags.has(name)) throw invalid("the key {} is missing", key);
    }
    constexpr std::int64_t most_calls = std::int64_t{1} << 40;
    const bool counts_by_iters = is_profile && !flags.has("call_count");
    request.count = flags.integer(counts_by_iters ? "iters" : "call_count", 1, most_calls).value_or(1);
    if (const auto iterations = is_profile ? std::nullopt : flags.integer("iters", 0); iterations > 0)
        request.settings.iterations = iterations;
    if (is_matmul) return read_matmul(flags, request);
    take_rocblas_function(function, flags);
    read_gemm(flags, false, request);
}

std::string flow_text_of(const Mapping& call) {
    std::string text;
    for (const auto& [key, node] : call) text += fmt::format("{}{}: {}", text.empty() ? "- {" : ", ", key, node->text);
    return text + '}';
}

bool read_test(Mapping test, const YamlNode& item, const Origin& origin, Collector& collector) {
    for (const auto& [key, node] : item.items) test[key] = node;
    std::erase_if(test, [](const auto& field) { return is_one_of(lower_case(field.first), keys_without_effect); });
    // Another operation's values are no concern of ours, and may be defined elsewhere.
    if (const std::string function = function_of(test);
        !function.empty() && function.find("gemm") == npos && function != "matmul") {
        collector.skip(origin, function);
        return false;
    }
    std::vector<Mapping> calls;
    try {
        if (item.kind != NodeKind::mapping) throw invalid("a call must be a YAML mapping");
        calls = Expansion(test).calls;
        if (calls.empty()) throw invalid("the test has an empty list or range");
    } catch (const Error& error) {
        collector.refuse(origin, flow_text_of(test), error);
        return true;
    }
    bool gave_entries = false;
    for (const Mapping& call : calls) {
        gave_entries |=
            collector.add(origin, flow_text_of(call), [&](Request& request) { read_yaml_call(call, request); });
    }
    return gave_entries;
}

bool read_tests(const Mapping& defaults, const YamlNode& tests, const Origin& origin, Collector& collector) {
    if (tests.kind != NodeKind::list) return read_test(defaults, tests, origin, collector);
    bool gave_entries = false;
    for (const auto& item : tests.items) {
        gave_entries |= read_test(defaults, *item.second, {origin.file, origin.line + item.second->line}, collector);
    }
    return gave_entries;
}

}  // namespace

bool mentions_yaml_call(std::string_view text) {
    const auto has = [&](std::string_view part) { return text.find(part) != npos; };
    if (has("rocblas_function")) return true;
    constexpr std::string_view key = "function";
    for (std::size_t at = text.find(key); at != npos; at = text.find(key, at + 1)) {
        const std::string_view before = trimmed(text.substr(0, at), " \t\"'"), after = text.substr(at + key.size());
        const bool is_key = trimmed(after, " \"'").starts_with(':') &&
                            (before.empty() || std::string_view("{,-\n").find(before.back()) != npos);
        if (!is_key) continue;
        // Logs in JSON have this key too, for the place in a program that wrote the line.
        if (after[0] == '"') return has("\"M\"") || has("\"N\"");
        return before == "- {" || has("gemm") || has("matmul") || has("M:") || has("N:") || has("precision:");
    }
    return false;
}

bool read_yaml_calls(std::string_view text, const Origin& origin, Collector& collector) {
    YamlNode::Pointer root;
    try {
        root = parse_yaml(text);
    } catch (const Error& error) {
        collector.refuse(origin, text, error);
        return true;
    }
    if (!root->find("Tests")) return read_tests({}, *root, origin, collector);
    // Files that were joined repeat these keys.
    Mapping defaults;
    if (const YamlNode::Pointer node = root->find("Defaults")) defaults.insert(node->items.begin(), node->items.end());
    bool gave_entries = false;
    for (const auto& [key, node] : root->items) {
        if (key == "Defaults") defaults = {node->items.begin(), node->items.end()};
        if (key == "Tests") gave_entries |= read_tests(defaults, *node, origin, collector);
    }
    return gave_entries;
}

}  // namespace lockstep::readers
