// The flags of MIOpen's test_conv2d and its kin.
#include <array>

#include "readers/conv_request.hpp"

namespace lockstep::readers {
namespace {

constexpr auto test_grammar = std::to_array<Flag>({
    {"--cmode --pmode --group-count --batch_size --input_channels --output_channels --in_layout --fil_layout "
     "--out_layout --tensor_vect --vector_length --output_type --int8_vectorize",
     "VALUE"},
    {"--input --weights --spatial_dim_elements --filter_dims --pads_strides_dilations --trans_output_pads", "N..."},
    {"--float --half --bfloat16 --double --int8 --disable-forward --disable-backward-data --disable-backward-weights "
     "--disable-validation"},
    // About the test program itself.
    {"--deterministic --enable-fdb --search --limit --tolerance --time-iter -C,--verification-cache", "VALUE"},
    {"--all -v,--verbose --disable-verification-cache --rethrow --time --generate-float"},
});

std::int64_t required(const Flags& flags, std::string_view name, std::string_view instead) {
    if (const auto value = flags.integer(name, 1)) return *value;
    throw invalid("the line has neither --{} nor --{}", instead, name);
}

Dims required(const Flags& flags, std::string_view name, std::string_view instead, std::size_t axes) {
    if (!flags.has(name)) throw invalid("the line has neither --{} nor --{}", instead, name);
    return flags.integers(name, axes);
}

/// Where a line has both forms, the shapes win, as they do in MIOpen.
void read_sizes(const Flags& flags, std::size_t axes, bool transposed, Convolution& conv) {
    conv.groups = std::max<std::int64_t>(flags.integer("group-count").value_or(1), 1);
    if (const Dims x = flags.integers("input", axes + 2); !x.empty()) {
        conv.batch = x[0];
        conv.in_channels = x[1];
        conv.image.assign(x.begin() + 2, x.end());
    } else {
        conv.batch = required(flags, "batch_size", "input");
        conv.in_channels = required(flags, "input_channels", "input");
        conv.image = required(flags, "spatial_dim_elements", "input", axes);
    }
    if (const Dims w = flags.integers("weights", axes + 2); !w.empty()) {
        const std::int64_t read = transposed ? w[0] : w[1] * conv.groups;
        if (read != conv.in_channels) {
            throw invalid("{} in {} group(s) take {} channels, and the input has {}", flags.as_written("weights"),
                          conv.groups, read, conv.in_channels);
        }
        conv.out_channels = transposed ? w[1] * conv.groups : w[0];
        conv.filter.assign(w.begin() + 2, w.end());
    } else {
        conv.out_channels = required(flags, "output_channels", "weights");
        conv.filter = required(flags, "filter_dims", "weights", axes);
    }

    conv.padding.assign(axes, 0);
    conv.stride = conv.dilation = Dims(axes, 1);
    const Dims lists = flags.integers("pads_strides_dilations", 3 * axes);
    for (std::size_t i = 0; i < lists.size() / 3; ++i) {
        conv.padding[i] = lists[i];
        conv.stride[i] = lists[axes + i];
        conv.dilation[i] = lists[2 * axes + i];
    }
}

}  // namespace

void read_miopen_test(std::size_t axes, std::span<const std::string> words, Request& request) {
    const Flags flags = request.take_flags(words, {test_grammar});
    if (!flags.has("input") && !flags.has("weights") && !flags.has("spatial_dim_elements")) {
        request.skipped = fmt::format("a whole suite of test_conv{}d", axes);
        return;
    }
    if (flags.has("disable-validation")) request.settings.verify = false;

    ConvRequest asked;
    const bool transposed = flags.choice("cmode", "conv convolution trans transpose").starts_with("trans");
    read_sizes(flags, axes, transposed, asked.conv);
    asked.pad_mode = flags.choice("pmode", "default same valid");
    if (flags.has("half")) asked.conv.type = DataType::f16;
    if (flags.has("bfloat16")) asked.conv.type = DataType::bf16;
    if (flags.has("double")) asked.conv.type = DataType::f64;
    if (flags.has("int8")) asked.conv.type = DataType::i8;
    asked.take_layouts(flags);
    asked.directions = (flags.has("disable-forward") ? 0 : 1) | (flags.has("disable-backward-data") ? 0 : 2) |
                       (flags.has("disable-backward-weights") ? 0 : 4);
    if (asked.directions == 0) throw invalid("all three directions are disabled");

    asked.conv.transposed = transposed;
    asked.conv.output_padding = flags.integers("trans_output_pads", axes);
    const std::string output = lower_case(flags.text("output_type"));
    if (asked.conv.type == DataType::i8 && !output.empty() && output != "int32") {
        asked.missing_features.push_back(flags.as_written("output_type") + " (int8 gives int32)");
    }
    if (asked.conv.type == DataType::i8) asked.lacks_unless(flags, "int8_vectorize", 0, "int8x4; see --tensor_vect");
    asked.add_to(request);
}

}  // namespace lockstep::readers
