#include "readers/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <new>

#include "readers/text.hpp"

namespace lockstep::readers {
namespace {

/// libyaml's own tree has no place for an alias whose anchor is in an included file.
class YamlParser {
public:
    explicit YamlParser(std::string_view text) {
        if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
        yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
    }
    YamlParser(const YamlParser&) = delete;
    YamlParser& operator=(const YamlParser&) = delete;
    ~YamlParser() { yaml_parser_delete(&parser_); }

    /// Null at the end of a list, a mapping or the text.
    YamlNode::Pointer next_node(int depth) {
        constexpr int deepest = 32;
        if (depth > deepest) throw invalid("this YAML is nested too deeply");
        yaml_event_t event;
        if (yaml_parser_parse(&parser_, &event) == 0) {
            throw invalid("this is not valid YAML: {}, in its line {}", parser_.problem ? parser_.problem : "too large",
                          parser_.problem_mark.line + 1);
        }
        const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> owner(&event, yaml_event_delete);
        YamlNode node{.line = static_cast<std::int64_t>(event.start_mark.line)};
        switch (event.type) {
            case YAML_STREAM_START_EVENT:
            case YAML_DOCUMENT_START_EVENT: return next_node(depth);
            case YAML_ALIAS_EVENT:
                node.kind = YamlNode::Kind::unknown_alias;
                node.text = text_of(event.data.alias.anchor);
                if (const auto found = anchors_.find(node.text); found != anchors_.end()) return found->second;
                return kept(std::move(node), nullptr);
            case YAML_SCALAR_EVENT:
                node.text = text_of(event.data.scalar.value);
                return kept(std::move(node), event.data.scalar.anchor);
            case YAML_SEQUENCE_START_EVENT:
                node.kind = YamlNode::Kind::list;
                while (YamlNode::Pointer item = next_node(depth + 1)) node.items.emplace_back("", std::move(item));
                return kept(std::move(node), event.data.sequence_start.anchor);
            case YAML_MAPPING_START_EVENT:
                node.kind = YamlNode::Kind::mapping;
                while (const YamlNode::Pointer key = next_node(depth + 1))
                    node.items.emplace_back(key->text, next_node(depth + 1));
                return kept(std::move(node), event.data.mapping_start.anchor);
            default: return nullptr;
        }
    }

private:
    static std::string text_of(const yaml_char_t* text) { return reinterpret_cast<const char*>(text); }

    YamlNode::Pointer kept(YamlNode&& node, const yaml_char_t* anchor) {
        constexpr std::size_t most_anchors = 1000;  // A longer chain of them would use up the stack as it is freed.
        auto pointer = std::make_shared<const YamlNode>(std::move(node));
        if (anchor == nullptr) return pointer;
        if (++anchor_count_ > most_anchors) throw invalid("this YAML has more than {} anchors", most_anchors);
        return anchors_[text_of(anchor)] = pointer;
    }

    yaml_parser_t parser_{};
    std::map<std::string, YamlNode::Pointer> anchors_;
    std::size_t anchor_count_ = 0;
};

}  // namespace

YamlNode::Pointer YamlNode::find(std::string_view key) const {
    const auto found = std::ranges::find_if(items, [&](const auto& item) { return item.first == key; });
    return found == items.end() ? nullptr : found->second;
}

YamlNode::Pointer parse_yaml(std::string_view text) {
    const YamlNode::Pointer root = YamlParser(text).next_node(0);
    return root ? root : std::make_shared<const YamlNode>();
}

}  // namespace lockstep::readers
