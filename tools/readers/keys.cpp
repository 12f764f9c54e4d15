// The reverse of key_of: MIOpen's database keys, and Lockstep's for GEMM.
#include <algorithm>

#include "readers/conv_request.hpp"
#include "readers/settings.hpp"

namespace lockstep::readers {
namespace {

Dims numbers_in(std::string_view field, std::string_view what, std::size_t count, std::string_view prefix,
                std::int64_t most) {
    Dims values;
    for (const std::string_view piece : split(field.substr(std::min(prefix.size(), field.size())), 'x')) {
        values.push_back(integer_in(piece).value_or(-1));
    }
    if (!field.starts_with(prefix) || values.size() != count || std::ranges::min(values) < 0 ||
        std::ranges::max(values) > most) {
        throw invalid("the key's {} is {}; it must have {} number(s) up to {}", what, excerpt(field), count, most);
    }
    return values;
}

/// Turns a field such as "lowm1.5" into a flag.
bool take_activation_field(std::string_view field, Flags& flags) {
    for (const std::string_view name : {"slope", "low", "high"}) {
        if (!field.starts_with(name)) continue;
        std::string number(field.substr(name.size()));
        std::ranges::replace(number, 'm', '-');
        flags.add(fmt::format("activation_{}", name), fmt::format("the key's {}", name), number);
        return true;
    }
    return false;
}

/// The fields of a key, taken in order.
class Fields {
public:
    explicit Fields(std::string_view key) : fields_(split(key, '-')) {}

    [[nodiscard]] std::size_t left() const { return fields_.size() - next_; }
    [[nodiscard]] std::string_view at(std::size_t index) const { return index < fields_.size() ? fields_[index] : ""; }

    std::string_view word(std::string_view what) {
        if (left() == 0) throw invalid("the key ends before its {}", what);
        return fields_[next_++];
    }

    /// One field such as "3x3" or "ld8x8x8".
    Dims numbers(std::string_view what, std::size_t count, std::string_view prefix = {},
                 std::int64_t most = Flags::largest_size) {
        return numbers_in(word(what), what, count, prefix, most);
    }

    [[nodiscard]] std::string_view peek() const { return at(next_); }

    /// A field for each number.
    Dims sizes(std::string_view what, std::size_t count) {
        Dims values;
        while (values.size() < count) values.push_back(numbers(what, 1)[0]);
        return values;
    }

    void require_end() {
        if (left() != 0) throw invalid("the key has {} past its end", excerpt(word("")));
    }

private:
    std::vector<std::string_view> fields_;
    std::size_t next_ = 0;
};

void read_gemm_key(Fields fields, Request& request) {
    Flags flags;
    const auto add_all = [&](std::initializer_list<std::string_view> names, const Dims& values) {
        const auto* name = names.begin();
        for (const std::int64_t value : values) {
            flags.add(*name, *name, std::to_string(value));
            ++name;
        }
    };
    fields.word("kind");
    add_all({"sizem", "sizen", "sizek"}, fields.numbers("size", 3));
    const std::string_view transposes = fields.word("transposes");
    flags.add("transposeA", "the key's first transpose", transposes.substr(0, 1));
    flags.add("transposeB", "the key's second transpose", transposes.substr(transposes.empty() ? 0 : 1));
    const std::string_view types = fields.word("type");
    flags.add("precision", "the key's type", types.substr(0, types.find('_')));
    for (const std::string_view name : {"c_type", "d_type"}) {
        flags.add(name, "the key's output type", types.substr(types.find('_') + 1));
    }
    flags.add("order", "the key's order", fields.word("order"));
    if (flags.choice("order", "col row") == "row") flags.add("row_major", "row", "");
    const bool has_d = std::ranges::count(fields.peek(), 'x') == 3;
    if (has_d) flags.add("outofplace", "the key's ldd", "");
    add_all({"lda", "ldb", "ldc", "ldd"}, fields.numbers("leading dimension", has_d ? 4 : 3, "ld"));
    if (fields.peek().starts_with('b')) {
        add_all({"batch_count"}, fields.numbers("batch count", 1, "b"));
        add_all({"stride_a", "stride_b", "stride_c", "stride_d"},
                fields.numbers("stride", has_d ? 4 : 3, "s", Flags::highest));
    }
    for (; fields.left() != 0; fields.word("")) {
        const std::string_view field = fields.peek();
        if (is_one_of(field.substr(0, 2), "oa ob oc od")) {
            std::string list(field.substr(2));
            std::ranges::replace(list, 'x', ',');
            flags.add(fmt::format("offsets_{}", field[1]), "the key's offsets", list);
        } else if (is_one_of(field, "rowbias columnbias")) {
            flags.add("bias", "the key's bias", field.substr(0, field.find('b')));
        } else if (field == "tf32") {
            flags.add("math_mode", "the key's tf32", "1");
        } else if (!take_activation_field(field, flags)) {
            break;
        }
    }
    fields.require_end();
    read_gemm(flags, false, request);
}

/// The last field: the direction, then "_g32" and the like.
void read_suffix(std::string_view field, ConvRequest& asked) {
    const std::vector<std::string_view> parts = split(field, '_');
    const std::string direction = lower_case(parts[0]);
    if (!is_one_of(direction, "f b w"))
        throw invalid("the key's direction is {}; it must be F, B or W", excerpt(parts[0]));
    asked.directions = direction == "f" ? 1 : direction == "b" ? 2 : 4;
    Convolution& conv = asked.conv;
    const std::size_t axes = conv.filter.size();
    Flags activation;
    for (const std::string_view part : std::span(parts).subspan(1)) {
        if (const auto groups = part.starts_with('g') ? integer_in(part.substr(1)) : std::nullopt) {
            conv.groups = *groups;
        } else if (part == "trans") {
            conv.transposed = true;
        } else if (part.starts_with("end")) {
            conv.padding_end = numbers_in(part, "end padding", axes, "end", Flags::largest_size);
        } else if (is_one_of(part.substr(0, 2), "sx sw sy")) {
            Dims& strides = part[1] == 'x' ? conv.x_strides : part[1] == 'w' ? conv.w_strides : conv.y_strides;
            strides = numbers_in(part, "tensor stride", axes + 2, part.substr(0, 2), Flags::highest);
        } else if (is_one_of(part.substr(0, 2), "ci cw co")) {
            asked.missing_features.push_back(fmt::format("the cast {}", excerpt(part)));
        } else if (!take_activation_field(part, activation)) {
            throw invalid("the key has the unknown suffix {}", excerpt(part));
        }
    }
    conv.activation = activation_in(activation);
}

void read_type(std::string_view field, ConvRequest& asked) {
    const std::string type = lower_case(field);
    if (type == "fp16") {
        asked.conv.type = DataType::f16;
    } else if (type == "bf16") {
        asked.conv.type = DataType::bf16;
    } else if (is_one_of(type, "int8 int8int8int32")) {
        asked.conv.type = DataType::i8;
    } else if (type.starts_with("fp") || type.starts_with("bf") || type.starts_with("int")) {
        if (type != "fp32") asked.missing_type = "the type " + excerpt(field);
    } else {
        throw invalid("the key's type is {}; it must be one such as FP32, FP16 or BF16", excerpt(field));
    }
}

/// A transposed convolution has the key of the plain one that runs the other way.
void transpose(ConvRequest& asked, const Dims& x, const Dims& y) {
    Convolution& conv = asked.conv;
    if (asked.directions != 4) asked.directions = 3 - asked.directions;
    std::swap(conv.x_strides, conv.y_strides);
    for (std::size_t i = 0; i < conv.filter.size(); ++i) {
        const std::int64_t cut = conv.padding[i] + (conv.padding_end.empty() ? conv.padding : conv.padding_end)[i];
        const std::int64_t span = (x[i + 1] - 1) * conv.stride[i] + (conv.filter[i] - 1) * conv.dilation[i] + 1;
        conv.output_padding.push_back(y[i + 1] + cut - span);
    }
}

/// Old keys of volumes leave out the padding of the depth, which the sizes then have to settle.
std::int64_t padding_of_depth(const Convolution& conv, std::int64_t in, std::int64_t out) {
    const std::int64_t stride = std::max<std::int64_t>(conv.stride[0], 1);
    const std::int64_t least = (out - 1) * stride + (conv.filter[0] - 1) * conv.dilation[0] + 1 - in;
    const std::int64_t padding = std::max<std::int64_t>((least + 1) / 2, 0);
    if (2 * (padding + 1) < least + stride) {
        throw invalid("the key leaves out the padding of the depth, which may be {} or {}", padding, padding + 1);
    }
    return padding;
}

void read_conv_key(Fields fields, Request& request) {
    const std::size_t axes = fields.at(3).find('x') == std::string_view::npos ? 3 : 2;
    ConvRequest asked;
    Convolution& conv = asked.conv;
    Dims x = fields.sizes("input size", axes + 1);
    conv.filter = fields.numbers("filter", axes);
    Dims y = fields.sizes("output size", axes + 1);
    conv.batch = fields.sizes("batch size", 1)[0];
    const bool lacks_depth = axes == 3 && std::ranges::count(fields.peek(), 'x') == 1;
    conv.padding = fields.numbers("padding", lacks_depth ? 2 : axes);
    conv.stride = fields.numbers("stride", axes);
    conv.dilation = fields.numbers("dilation", axes);
    conv.bias = fields.sizes("bias", 1)[0] != 0;
    std::string_view x_layout = fields.word("layout"), w_layout = x_layout, y_layout = x_layout;
    if (fields.left() > 3) {
        w_layout = fields.word("layout");
        y_layout = fields.word("layout");
    }
    read_type(fields.word("type"), asked);
    read_suffix(fields.word("direction"), asked);
    fields.require_end();

    if (lacks_depth) {
        const bool is_forward = asked.directions == 1;
        conv.padding.insert(conv.padding.begin(),
                            padding_of_depth(conv, (is_forward ? x : y)[1], (is_forward ? y : x)[1]));
    }
    if ((asked.directions != 1) != conv.transposed) {  // The input of a gradient is y.
        std::swap(x, y);
        std::swap(x_layout, y_layout);
    }
    if (conv.transposed) transpose(asked, x, y);
    conv.in_channels = x[0];
    conv.out_channels = y[0];
    conv.image.assign(x.begin() + 1, x.end());
    Flags layouts;
    layouts.add("in_layout", "the key's layout", x_layout);
    layouts.add("fil_layout", "the key's layout", w_layout);
    layouts.add("out_layout", "the key's layout", y_layout);
    asked.take_layouts(layouts);
    asked.add_to(request);

    const Dims shape = operands_of(request.problems.front())[2].shape;
    const auto text_of = [&](const Dims& sizes) {
        std::string text;
        for (const std::int64_t size : std::span(sizes).last(axes))
            text += fmt::format("{}{}", text.empty() ? "" : "x", size);
        return text;
    };
    if (text_of(y) != text_of(shape)) {
        throw invalid("the key gives y the size {}, and its other fields make it {}", text_of(y), text_of(shape));
    }
}

}  // namespace

bool looks_like_key(std::string_view word) {
    if (word.starts_with("gemm-"))
        return word.size() > 5 && is_digit(word[5]) && word.find("-ld") != std::string_view::npos;
    if (word.empty() || !is_digit(word[0]) || std::ranges::count(word, '-') < 5) return false;
    const Fields fields(word);
    const auto is_filter = [](std::string_view field) {
        return field.size() > 2 && is_digit(field[0]) && field.find('x') != std::string_view::npos &&
               field.find_first_not_of("0123456789x") == std::string_view::npos;
    };
    return is_filter(fields.at(3)) || is_filter(fields.at(4));
}

void read_key(std::string_view key, Request& request) {
    (key.starts_with("gemm-") ? read_gemm_key : read_conv_key)(Fields(key), request);
}

}  // namespace lockstep::readers
