#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::readers {

/// A node of a YAML document. An alias shares the node of its anchor.
struct YamlNode {
    using Pointer = std::shared_ptr<const YamlNode>;
    enum class Kind { scalar, list, mapping, unknown_alias };

    Kind kind = Kind::scalar;
    std::string text{};                                    ///< A scalar, or an alias's name.
    std::vector<std::pair<std::string, Pointer>> items{};  ///< Those of a list have no keys.
    std::int64_t line = 0;                                 ///< From 0.

    /// Null if there is none.
    [[nodiscard]] Pointer find(std::string_view key) const;
};

/// The first document. Throws ErrorKind::invalid.
YamlNode::Pointer parse_yaml(std::string_view text);

}  // namespace lockstep::readers
