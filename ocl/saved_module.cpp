// The signatures as words, a NUL, and the binary.
#include "ocl/saved_module.hpp"

#include <iomanip>

#include "backend/text.hpp"

namespace lockstep::ocl {
namespace {

/// The one list of fields, for writing and for reading.
template <class Value, class Archive>
void transfer(Value& value, Archive& archive) {
    if constexpr (requires { value.parameters; }) {
        archive(value.name, value.parameters, value.required_group_size, value.max_group_size,
                value.static_local_memory);
    } else {
        archive(value.name, value.kind, value.size, value.type, value.is_const, value.offset, value.any_sign,
                value.lanes, value.other_type);
    }
}

struct Writer {
    std::string text;

    void operator()(const auto&... values) { (put(values), ...); }

    template <class T>
    void put(const T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            text += concat(std::quoted(value), ' ');
        } else if constexpr (std::is_scalar_v<T>) {
            text += concat(static_cast<std::int64_t>(value), ' ');
        } else if constexpr (requires { value.has_value(); }) {
            put(value.has_value());
            if (value) put(*value);
        } else if constexpr (requires { value.begin(); }) {
            put(value.size());
            for (const auto& item : value) put(item);
        } else {
            transfer(value, *this);
        }
    }
};

struct Reader {
    std::istringstream text;

    void operator()(auto&... values) { (get(values), ...); }

    std::int64_t number() {
        std::int64_t value = 0;
        if (!(text >> value) || value < 0) fail(ErrorKind::device_error, "its signatures cannot be read");
        return value;
    }

    template <class T>
    void get(T& value) {
        if constexpr (std::is_same_v<T, std::string>) {
            text >> std::quoted(value);
        } else if constexpr (std::is_scalar_v<T>) {
            value = static_cast<T>(number());
        } else if constexpr (requires { value.has_value(); }) {
            if (number() != 0) get(value.emplace());
        } else if constexpr (requires { value.emplace_back(); }) {
            for (std::int64_t left = number(); left > 0; --left) get(value.emplace_back());
        } else if constexpr (requires { value.begin(); }) {
            number();
            for (auto& item : value) get(item);
        } else {
            transfer(value, *this);
        }
    }
};

}  // namespace

std::string SavedModule::encoded() const {
    Writer writer;
    writer(kernels, has_scalar_blocks);
    return writer.text + '\0' + binary;
}

SavedModule SavedModule::decoded(std::string_view bytes) {
    const std::size_t end = bytes.find('\0');
    if (end == std::string_view::npos || end + 1 == bytes.size()) fail(ErrorKind::device_error, "it has no binary");
    SavedModule module{{}, std::string(bytes.substr(end + 1))};
    Reader reader{std::istringstream(std::string(bytes.substr(0, end)))};
    reader.text.imbue(std::locale::classic());
    reader(module.kernels, module.has_scalar_blocks);
    return module;
}

}  // namespace lockstep::ocl
