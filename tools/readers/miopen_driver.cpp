// The flags of MIOpenDriver's convolution commands.
#include <algorithm>
#include <array>

#include "readers/conv_request.hpp"
#include "readers/settings.hpp"

namespace lockstep::readers {
namespace {

constexpr Grammar driver_grammar{
    .one_value =
        "batchsize/n in_channels/c in_h/H in_w/W out_channels/k fil_h/y fil_w/x pad_h/p pad_w/q conv_stride_h/u "
        "conv_stride_w/v dilation_h/l dilation_w/j mode/m group_count/g forw/F in_layout/I fil_layout/f out_layout/O "
        "pad_mode/z iter/i verify/V spatial_dim/_ in_d/! fil_d/@ pad_d/$ conv_stride_d/# dilation_d/^ "
        "trans_output_pad_d/% trans_output_pad_h/Y trans_output_pad_w/X bias/b tensor_vect/Z vector_length/L "
        // Lockstep's own.
        "alpha beta pad_end in_strides fil_strides out_strides activation activation_slope activation_low "
        "activation_high "
        // Refused, unless they leave the result as it is.
        "pad_val/r in_cast_type/U wei_cast_type/R out_cast_type/T in_data/d weights/e in_bias/a dout_data/D "
        // About MIOpenDriver's own solvers, timing and output.
        "time/t wall/w search/s solution/S printconv/P dump_output/o gpualloc/G verification_cache/C gpubuffer_check"};

void read_sizes(const Flags& flags, Convolution& conv) {
    const auto rank = static_cast<std::size_t>(flags.integer("spatial_dim", 1, 3).value_or(2));
    const auto axes = [&](std::string_view stem, std::int64_t least, std::int64_t otherwise) {
        Dims sizes;
        if (const std::string height = fmt::format("{}_h", stem);
            rank == 1 && flags.integer(height).value_or(least) != least) {
            throw flags.must_be(height, fmt::format("{} with --spatial_dim 1, which has only a width", least));
        }
        for (const char axis : std::string_view("dhw").substr(3 - rank)) {
            sizes.push_back(flags.integer(fmt::format("{}_{}", stem, axis), least).value_or(otherwise));
        }
        return sizes;
    };
    conv.batch = flags.integer("batchsize", 1).value_or(100);
    conv.in_channels = flags.integer("in_channels", 1).value_or(3);
    conv.out_channels = flags.integer("out_channels", 1).value_or(32);
    conv.image = axes("in", 1, 32);
    conv.filter = axes("fil", 1, 3);
    conv.padding = axes("pad", 0, 0);
    conv.stride = axes("conv_stride", 1, 1);
    conv.dilation = axes("dilation", 1, 1);
    conv.groups = std::max<std::int64_t>(flags.integer("group_count").value_or(1), 1);
    conv.transposed = flags.choice("mode", "conv trans") == "trans";
    conv.output_padding = axes("trans_output_pad", 0, 0);
    conv.padding_end = flags.integers("pad_end", rank);
    conv.x_strides = flags.integers("in_strides", rank + 2, Flags::highest);
    conv.w_strides = flags.integers("fil_strides", rank + 2, Flags::highest);
    conv.y_strides = flags.integers("out_strides", rank + 2, Flags::highest);
}

void note_missing_features(const Flags& flags, ConvRequest& asked) {
    asked.lacks_unless(flags, "pad_val", 0, "padding other than zeros");
    for (const std::string_view name : {"in_cast_type", "wei_cast_type", "out_cast_type"}) {
        if (flags.text(name, "-1") != "-1") asked.missing_features.push_back(flags.as_written(name) + " (a cast)");
    }
    for (const std::string_view name : {"in_data", "weights", "in_bias", "dout_data"}) {
        if (flags.text(name).empty()) continue;
        asked.missing_features.push_back(flags.as_written(name) + " (a raw file; --load takes .npy)");
    }
}

/// The library knows no flags, so this adds those behind its message.
Error with_flags(const Error& error) {
    constexpr std::array<std::array<std::string_view, 2>, 4> flags_by_phrase{
        {{"group count", "-g, -c, -k"},
         {"depth", "--in_d, --fil_d, --pad_d, --dilation_d"},
         {"height", "-H, -y, -p, -l"},
         {"width", "-W, -x, -q, -j"}}};
    const std::string_view message = error.what();
    for (const auto& [phrase, flags] : flags_by_phrase) {
        if (error.kind() == ErrorKind::invalid && message.find(phrase) != std::string_view::npos) {
            return invalid("{} (see {})", message, flags);
        }
    }
    return error;
}

}  // namespace

bool is_miopen_driver_command(std::string_view name) {
    return is_one_of(name, "conv convfp16 convbfp16 convint8 convfp8 convbfp8");
}

void read_miopen_driver(std::string_view name, std::span<const std::string> words, Request& request) {
    const Flags flags = request.take_flags(words, driver_grammar);
    if (const auto iterations = flags.integer("iter", 1)) request.settings.iterations = iterations;

    ConvRequest asked;
    read_sizes(flags, asked.conv);
    asked.conv.bias = !flags.text("bias").empty() && flags.integer("bias") != 0;
    asked.conv.activation = activation_in(flags);
    asked.conv.alpha = flags.real("alpha").value_or(1);
    asked.conv.beta = flags.real("beta").value_or(0);
    asked.conv.type = name == "convfp16" ? DataType::f16 : name == "convbfp16" ? DataType::bf16 : DataType::f32;
    if (name == "convint8") asked.conv.type = DataType::i8;
    if (name.ends_with("fp8")) asked.missing_type = name;
    asked.take_layouts(flags);
    if (const auto mask = flags.integer("forw", 0, ConvRequest::all_directions).value_or(0)) {
        asked.directions = static_cast<int>(mask);
    }
    asked.pad_mode = flags.choice("pad_mode", "default same valid");
    note_missing_features(flags, asked);
    try {
        asked.add_to(request);
    } catch (const Error& error) {
        throw with_flags(error);
    }
}

}  // namespace lockstep::readers
