#include <map>
#include <set>
#include <utility>

#include "backend/objects/formats.hpp"
#include "backend/objects/ptx_pointers.hpp"
#include "backend/objects/ptx_tokens.hpp"

// Reads the declarations of PTX. It is no validator: the driver still has the last word on the instructions.
namespace lockstep::backend::objects {
namespace {

constexpr int most_threads = 1024;
constexpr std::uint64_t max_variable_size = std::uint64_t{1} << 32;

struct Type {
    std::string_view name;
    std::uint64_t size;
    std::optional<ScalarType> scalar{};
    bool opaque = false;
};

// clang-format off
constexpr Type types[] = {
    {".b8", 1}, {".b16", 2}, {".b32", 4}, {".b64", 8}, {".b128", 16}, {".f16x2", 4}, {".bf16", 2}, {".bf16x2", 4},
    {".s8", 1, ScalarType::i8}, {".s16", 2, ScalarType::i16}, {".s32", 4, ScalarType::i32}, {".s64", 8, ScalarType::i64},
    {".u8", 1, ScalarType::u8}, {".u16", 2, ScalarType::u16}, {".u32", 4, ScalarType::u32}, {".u64", 8, ScalarType::u64},
    {".f16", 2, ScalarType::f16}, {".f32", 4, ScalarType::f32}, {".f64", 8, ScalarType::f64},
    {".texref", 8, {}, true}, {".samplerref", 8, {}, true}, {".surfref", 8, {}, true},
};
// clang-format on

// All that stands between a state space and the name of a variable or a parameter.
struct Declaration {
    const Type* type = nullptr;
    std::uint64_t size = 1, alignment = 1;
    int lanes = 1;
    bool is_pointer = false;
    std::string_view pointee_space;
};

Declaration read_declaration(PtxTokens& tokens) {
    Declaration declaration;
    while (tokens.peek().starts_with('.')) {
        const auto word = tokens.take();
        if (const auto* type = std::ranges::find(types, word, &Type::name); type != std::end(types)) {
            declaration.type = type;
        } else if (word == ".v2" || word == ".v4" || word == ".v8") {
            declaration.lanes = word.back() - '0';
        } else if (word == ".align") {
            const std::uint64_t alignment = tokens.take_number();
            if (!declaration.is_pointer) declaration.alignment = alignment;
        } else if (word == ".ptr") {
            declaration.is_pointer = true;
        } else if (declaration.is_pointer) {
            declaration.pointee_space = word;
        }
    }
    if (declaration.type == nullptr) tokens.unexpected("a type");
    declaration.size = declaration.type->size * declaration.lanes;
    declaration.alignment = std::max(declaration.alignment, declaration.size);
    return declaration;
}

// The size with the array bounds that follow a name; 0 if one is left open.
std::uint64_t read_bounds(PtxTokens& tokens, std::uint64_t size) {
    while (tokens.take_if("[")) {
        size *= tokens.peek() == "]" ? 0 : tokens.take_number();
        if (size > max_variable_size) tokens.error("an array has more than 2^32 bytes");
        tokens.expect("]");
    }
    return size;
}

// Compilers make an array of bytes of a struct, and most do so of a vector. `.b32` and its kin declare only a size.
void set_type(Parameter& parameter, const Declaration& declaration, bool is_array) {
    const Type& type = *declaration.type;
    if (is_array) {
        parameter.other_type = concat(type.name, '[', parameter.size.value_or(0) / type.size, ']');
    } else if (type.scalar) {
        parameter.type = type.scalar;
        parameter.lanes = declaration.lanes;
        parameter.any_sign = type.name[1] != 'f';
    } else if (declaration.lanes > 1 || type.name != concat(".b", 8 * type.size)) {
        parameter.other_type = concat(declaration.lanes > 1 ? concat(".v", declaration.lanes, ' ') : "", type.name);
    }
}

GroupSize read_group_size(PtxTokens& tokens) {
    GroupSize size{1, 1, 1};
    for (int& extent : size) {
        extent = static_cast<int>(tokens.take_number());
        if (!tokens.take_if(",")) break;
    }
    return size;
}

int threads_in(const GroupSize& size) {
    return static_cast<int>(std::min<double>(1.0 * size[0] * size[1] * size[2], most_threads));
}

// The OpenCL driver passes a launch's offsets and group counts in these. CUDA has its own use for two of them.
bool is_opencl_register(std::string_view name) {
    return name.starts_with("%envreg") && name != "%envreg1" && name != "%envreg2";
}

class PtxReader {
public:
    explicit PtxReader(std::string_view text) : tokens_(text), image_{.format = Image::Format::ptx, .bytes = text} {}

    Image read() && {
        read_header();
        while (!tokens_.peek().empty()) {
            if (tokens_.peek() == ".file") {
                tokens_.skip_line();
                continue;
            }
            const auto word = tokens_.take();
            if (word == ".entry") read_entry();
            if (word == ".func") read_function();
            if (word == ".shared") read_shared(module_scope_);
            if (word == "{") skip_past("{", "}");
        }
        for (std::size_t i = 0; i < image_.entries.size(); ++i) add_up(entry_symbols_[i], image_.entries[i]);
        return std::move(image_);
    }

private:
    // A function or a shared variable. A kernel's shared memory is that of all the variables it can reach.
    struct Symbol {
        bool is_variable = false;
        std::uint64_t size = 0, alignment = 1;
        std::set<std::size_t> uses{};
        std::string_view opencl_register{};
    };
    using Scope = std::map<std::string_view, std::size_t>;

    void read_header() {
        tokens_.expect(".version");
        image_.version = concat(tokens_.take_number());
        if (!tokens_.peek().starts_with('.') || tokens_.peek().size() > 3) tokens_.unexpected("a minor version");
        image_.version += tokens_.take();
        tokens_.expect(".target");
        do {
            const std::string word = target_name(tokens_.take_name());
            if (word.starts_with("sm_")) image_.target = word;
            if (word.starts_with("compute_")) image_.target = concat("sm_", word.substr(word.find('_') + 1));
        } while (tokens_.take_if(","));
        if (image_.target.empty()) tokens_.error(".target names no sm_ architecture");
        if (!tokens_.take_if(".address_size") || tokens_.take_number() != 64) {
            image_.faults.emplace_back("it lacks .address_size 64, and buffers have 64-bit addresses");
        }
    }

    void skip_past(std::string_view opener, std::string_view closer) {
        for (std::size_t depth = 1; depth > 0;) {
            const auto token = tokens_.take();
            if (token == opener) ++depth;
            if (token == closer) --depth;
        }
    }

    void read_shared(Scope& scope) {
        if (tokens_.take_if(":")) tokens_.expect(":"), tokens_.take_name();
        const Declaration declaration = read_declaration(tokens_);
        do {
            scope[tokens_.take_name()] = symbols_.size();
            symbols_.push_back({true, read_bounds(tokens_, declaration.size), declaration.alignment});
        } while (tokens_.take_if(","));
        tokens_.expect(";");
    }

    std::size_t declare_function(std::string_view name) {
        const auto [place, is_new] = module_scope_.emplace(name, symbols_.size());
        if (is_new) symbols_.emplace_back();
        return place->second;
    }

    void read_function() {
        while (!PtxTokens::is_name(tokens_.peek())) {  // Attributes and results.
            if (tokens_.take() == "(") skip_past("(", ")");
        }
        const std::size_t symbol = declare_function(tokens_.take());
        while (!tokens_.take_if("{")) {
            if (tokens_.take() == ";") return;
        }
        PointerTrace unused;
        read_body(symbol, unused);
    }

    void read_entry() {
        const auto name = tokens_.take_name();
        const std::size_t symbol = declare_function(name);
        Entry entry{.signature = {.name = std::string(name), .max_group_size = most_threads}};
        Signature& signature = entry.signature;
        PointerTrace trace;
        if (tokens_.take_if("(") && !tokens_.take_if(")")) {
            std::uint64_t end = 0;
            do read_parameter(entry, end, trace);
            while (tokens_.take_if(","));
            tokens_.expect(")");
        }
        while (!tokens_.take_if("{")) {
            const auto word = tokens_.take();
            if (word == ";") return;  // Only a prototype.
            if (word == ".pragma") skip_past("", ";");
            if (word != ".maxntid" && word != ".reqntid") continue;
            const GroupSize size = read_group_size(tokens_);
            signature.max_group_size = threads_in(size);
            if (word == ".reqntid") signature.required_group_size = size;
        }
        read_body(symbol, trace);

        for (const std::size_t index : trace.found()) {
            entry.undeclared_pointers.push_back(index);
            Parameter& parameter = signature.parameters[index];
            if (parameter.size != 8) continue;  // A struct that holds a pointer.
            parameter.kind = Parameter::Kind::buffer;
            parameter.set_type("void");
            parameter.any_sign = false;
        }
        std::ranges::sort(entry.undeclared_pointers);
        image_.entries.push_back(std::move(entry));
        entry_symbols_.push_back(symbol);
    }

    void read_parameter(Entry& entry, std::uint64_t& end, PointerTrace& trace) {
        tokens_.expect(".param");
        const Declaration declaration = read_declaration(tokens_);
        const auto name = tokens_.take_name();
        const bool is_array = tokens_.peek() == "[";
        const std::uint64_t size = read_bounds(tokens_, declaration.size);
        const std::size_t index = entry.signature.parameters.size();
        Parameter& parameter = entry.signature.parameters.emplace_back();
        // A compiler's KERNEL_param_0 says nothing of the name in the source.
        if (!name.ends_with(concat("_param_", index))) parameter.name = name;
        parameter.size = size;
        parameter.offset = round_up(end, declaration.alignment);
        end = *parameter.offset + size;

        const auto space = declaration.pointee_space;
        if (declaration.type->opaque) {
            parameter.kind = Parameter::Kind::opaque;
        } else if (declaration.is_pointer) {
            parameter.kind = space == ".shared" ? Parameter::Kind::local : Parameter::Kind::buffer;
            if (space == ".const") parameter.is_const = true;
            if (space == ".const" || space == ".shared") {
                entry.opencl_feature = concat("a .ptr ", space, " parameter");
            } else if (space != ".global") {
                entry.undeclared_pointers.push_back(index);
            }
            trace.add_pointer(name);
        } else {
            set_type(parameter, declaration, is_array);
            if (size >= 8) trace.add_value(name, index);
        }
    }

    void read_body(std::size_t function, PointerTrace& trace) {
        Scope scope;
        std::vector<std::string_view> statement;
        for (std::size_t depth = 1; depth > 0;) {
            if (tokens_.peek() == ".loc" || tokens_.peek() == ".file") {  // These end with their line.
                tokens_.skip_line();
                continue;
            }
            const auto first = tokens_.take();
            if (first == "{") {
                ++depth;
            } else if (first == "}") {
                --depth;
            } else if (first == "@") {
                tokens_.take_if("!");
                tokens_.take();
            } else if (first == ".shared") {
                read_shared(scope);
            } else if (first != ";" && !tokens_.take_if(":")) {
                for (statement = {first}; !tokens_.take_if(";");) statement.push_back(tokens_.take());
                if (!PtxTokens::is_name(first)) continue;
                note_uses(std::span(statement).subspan(1), scope, symbols_[function]);
                trace.follow(statement);
            }
        }
    }

    void note_uses(std::span<const std::string_view> words, const Scope& scope, Symbol& function) const {
        for (const auto word : words) {
            if (is_opencl_register(word)) function.opencl_register = word;
            if (const auto local = scope.find(word); local != scope.end()) {
                function.uses.insert(local->second);
            } else if (const auto global = module_scope_.find(word); global != module_scope_.end()) {
                function.uses.insert(global->second);
            }
        }
    }

    void add_up(std::size_t root, Entry& entry) {
        std::set<std::size_t> reached{root};
        for (std::vector<std::size_t> pending{root}; !pending.empty();) {
            const Symbol& symbol = symbols_[pending.back()];
            pending.pop_back();
            links_.spend(symbol.uses.size());
            for (const std::size_t used : symbol.uses) {
                if (reached.insert(used).second) pending.push_back(used);
            }
        }
        std::size_t& bytes = entry.signature.static_local_memory;
        for (const std::size_t index : reached) {
            const Symbol& symbol = symbols_[index];
            if (!symbol.opencl_register.empty()) entry.opencl_feature = symbol.opencl_register.substr(0, 9);
            if (symbol.is_variable && symbol.size == 0) entry.has_unsized_shared = true;
            if (symbol.size != 0) bytes = round_up(bytes, symbol.alignment) + symbol.size;
        }
    }

    PtxTokens tokens_;
    Image image_;
    std::vector<Symbol> symbols_;
    Scope module_scope_;
    std::vector<std::size_t> entry_symbols_;
    Budget links_{10'000'000, "the kernels of the PTX reach more than 10,000,000 calls and variables in all"};
};

}  // namespace

bool is_ptx(std::string_view file) { return PtxTokens(before_nul(file)).peek() == ".version"; }

Image read_ptx(std::string_view file) { return PtxReader(before_nul(file)).read(); }

}  // namespace lockstep::backend::objects
