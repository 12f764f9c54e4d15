#pragma once

#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "backend/text.hpp"

// Signatures, Programs, texts and numbers that are not negative, as words: for the store, and for the helper process.
namespace lockstep::backend::archive {

/// The one list of fields, for writing and for reading. A Signature's are stored: see ocl::SavedModule::version.
template <class Value, class Archive>
void transfer(Value& value, Archive& archive) {
    if constexpr (requires { value.first; }) {
        archive(value.first, value.second);
    } else if constexpr (requires { value.defines; }) {
        auto& [name, source, defines, register_limit, kind, exact_architecture, large_register_file] = value;
        archive(name, source, defines, register_limit, kind, exact_architecture, large_register_file);
    } else if constexpr (requires { value.parameters; }) {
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

std::string words_of(const auto&... values) {
    Writer writer;
    writer(values...);
    return writer.text;
}

/// Throws ErrorKind::device_error for text that a Writer did not make.
struct Reader {
    std::istringstream text;

    explicit Reader(std::string_view written) : text(std::string(written)) { text.imbue(std::locale::classic()); }

    void operator()(auto&... values) { (get(values), ...); }

    std::int64_t number() {
        std::int64_t value = 0;
        if (!(text >> value) || value < 0) fail(ErrorKind::device_error, "its fields cannot be read");
        return value;
    }

    template <class T>
    T next() {
        T value{};
        get(value);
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
        } else if constexpr (requires { value.key_comp(); }) {
            for (auto& item : next<std::vector<std::pair<typename T::key_type, typename T::mapped_type>>>())
                value.insert(std::move(item));
        } else if constexpr (requires { value.begin(); }) {
            number();
            for (auto& item : value) get(item);
        } else {
            transfer(value, *this);
        }
    }
};

}  // namespace lockstep::backend::archive
