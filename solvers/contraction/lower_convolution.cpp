#include <algorithm>
#include <numeric>

#include "backend/arithmetic.hpp"
#include "ops/product/product.hpp"
#include "solvers/contraction/contraction.hpp"
#include "solvers/contraction/restaging.hpp"

namespace lockstep::solvers {
namespace {

constexpr std::int64_t most_parts = 64;

/// The coordinates first, first + step, ... on one spatial axis.
struct Run {
    std::int64_t count = 1, step = 1, first = 0;
};
using Runs = std::array<Run, 3>;

template <class Make>
Runs each_axis(Make make) {
    return {make(0), make(1), make(2)};
}

std::int64_t product_of(const Coordinates& sizes) { return sizes[0] * sizes[1] * sizes[2]; }
Coordinates unravelled(std::int64_t i, const Coordinates& sizes) {
    return {i / sizes[2] / sizes[1], i / sizes[2] % sizes[1], i % sizes[2]};
}
Coordinates counts(const Runs& runs) { return {runs[0].count, runs[1].count, runs[2].count}; }

/// One group's share of x, w or y, from which views are cut.
class Operand {
public:
    Operand(const Task& task, const Planes& planes, std::int64_t groups)
        : planes_(planes),
          alignment_(planes.region.storage.role < 0 ? full_alignment : task.alignment_of(planes.region.storage.role)) {
        if (planes.region.storage.role == 1) {
            planes_.items /= groups;
            group_stride_ = planes_.items * planes.item_stride;
        } else {
            planes_.channels /= groups;
            group_stride_ = planes_.channels / planes.lanes * planes.vector_stride;
        }
        width_stride_ = planes.region.tensor.strides.back();
    }

    [[nodiscard]] Axis items() const { return {{planes_.items, planes_.item_stride}}; }
    [[nodiscard]] Axis channels() const {
        return {{planes_.lanes, 1}, {planes_.channels / planes_.lanes, planes_.vector_stride}};
    }
    [[nodiscard]] bool is_channels_last() const { return planes_.lanes > 1 || planes_.vector_stride < width_stride_; }
    [[nodiscard]] Runs whole() const {
        return each_axis([&](int i) { return Run{planes_.sizes[i]}; });
    }

    /// The modes of `runs`, with `other` as the fastest or the slowest.
    [[nodiscard]] Axis axis(const Runs& runs, const Axis& other, bool other_is_fastest = false) const {
        Axis modes;
        for (std::size_t i = runs.size(); i-- > 0;) {
            if (runs[i].count == 1) continue;
            modes.push_back({runs[i].count, runs[i].step * planes_.strides[i]});
            modes.back().step[i] = runs[i].step;
        }
        modes.insert(other_is_fastest ? modes.begin() : modes.end(), other.begin(), other.end());
        return modes;
    }

    /// `origin` is the coordinates of the view's first element.
    [[nodiscard]] View view(Axis rows, Axis columns, const Coordinates& origin = {}) const {
        Storage storage = planes_.region.storage;
        storage.start = std::inner_product(origin.begin(), origin.end(), planes_.strides.begin(), std::int64_t{0});
        return {storage, alignment_, group_stride_, std::move(rows), std::move(columns), {origin, planes_.sizes}};
    }

private:
    Planes planes_;
    std::size_t alignment_;
    std::int64_t group_stride_ = 0, width_stride_ = 0;
};

Coordinates firsts(const Runs& runs) { return {runs[0].first, runs[1].first, runs[2].first}; }

/// Or else some phases have no taps, which is allowed up to a stride of `short_stride`.
bool has_foldable_filter(const Correlation& conv, std::int64_t short_stride = 1) {
    const auto spans = [&](std::int64_t size, std::int64_t stride) { return stride <= std::max(size, short_stride); };
    return conv.dilation == Coordinates{1, 1, 1} && std::ranges::equal(conv.w.sizes, conv.stride, spans);
}

class Lowerer {
public:
    Lowerer(const Task& task, const Correlation& conv, bool for_vectors, const std::optional<Restaging>& restaging)
        : conv_(conv),
          restaging_(restaging),
          for_vectors_(for_vectors),
          x_(task, restaging && !writes_x() ? restaging->planes : conv.x, conv.groups),
          w_(task, conv.w, conv.groups),
          y_(task, restaging && writes_x() ? restaging->planes : conv.y, conv.groups),
          whole_output_(rescaling_of(task.problem, regions_of(task.problem))),
          reads_output_(reads_output(task.problem)) {}

    [[nodiscard]] std::optional<Lowering> lowering(bool folds) const {
        switch (conv_.direction) {
            case Direction::forward: return Lowering{{}, {forward()}};
            case Direction::backward_weights: return Lowering{{}, {backward_weights()}};
            default: return backward_data(folds);
        }
    }

private:
    [[nodiscard]] bool writes_x() const { return conv_.direction == Direction::backward_data; }
    [[nodiscard]] bool has_taps_as_channels(int axis) const {
        return restaging_ && restaging_->taps > 0 && static_cast<std::size_t>(axis) + 1 == conv_.axes;
    }

    /// The modes of w that go with the channels of the image that it slides over, which restaging may have added to.
    [[nodiscard]] Axis slid_channels() const {
        Axis modes = writes_x() ? w_.items() : w_.channels();
        if (!restaging_) return modes;
        modes = with_added_channels(modes, restaging_->channels);
        if (restaging_->taps > 0) {
            modes.push_back({restaging_->taps, conv_.w.strides[conv_.axes - 1]});
            modes.back().step[conv_.axes - 1] = 1;
        }
        return modes;
    }

    /// A view of w, in which what restaging added is padding.
    [[nodiscard]] View filters(Axis rows, Axis columns, const Coordinates& origin = {}) const {
        View view = w_.view(std::move(rows), std::move(columns), origin);
        if (conv_.axes < 3) view.window.limit[channel_coordinate] = length_of(writes_x() ? w_.items() : w_.channels());
        return view;
    }

    [[nodiscard]] Axis filter_depth(bool channels_fastest) const {
        const Runs taps = each_axis([&](int i) { return Run{patch_taps()[i].count}; });
        return w_.axis(taps, slid_channels(), channels_fastest);
    }

    [[nodiscard]] Contraction forward() const {
        const bool channels_fastest = x_.is_channels_last();
        return normalised({conv_.groups,
                           x_.view(x_.axis(patch_corners(), x_.items()),
                                   x_.axis(patch_taps(), x_.channels(), channels_fastest), firsts(patch_corners())),
                           filters(w_.items(), filter_depth(channels_fastest)),
                           y_.view(y_.axis(y_.whole(), y_.items()), y_.channels()), true,
                           fusion({{length_of(y_.channels()), 1}})});
    }

    [[nodiscard]] Contraction backward_weights() const {
        const bool channels_fastest = (for_vectors_ ? x_ : w_).is_channels_last();
        return normalised({conv_.groups,
                           x_.view(x_.axis(patch_taps(), x_.channels(), channels_fastest),
                                   x_.axis(patch_corners(), x_.items()), firsts(patch_corners())),
                           y_.view(y_.channels(), y_.axis(y_.whole(), y_.items())),
                           filters(filter_depth(channels_fastest), w_.items())});
    }

    /// With a stride, each pixel of x meets only the taps of its phase (its coordinates modulo the stride). Treating
    /// phases apart, or as more channels, avoids multiplying by the zeros between the elements of y.
    [[nodiscard]] std::optional<Lowering> backward_data(bool folds) const {
        const Coordinates phases =
            counts(each_axis([&](int i) { return Run{std::min(conv_.stride[i], conv_.x.sizes[i])}; }));
        const Coordinates spans = strides_in_cell();
        if (folds || product_of(spans) > 1 || folding_pays(product_of(phases))) {
            const Runs taps =
                each_axis([&](int i) { return Run{(turns()[i].count + spans[i] - 1) * conv_.stride[i]}; });
            Contraction part = folded_backward_data(spans);
            const bool pads_filter = counts(taps) != conv_.w.sizes;
            if (folds && pads_filter && product_of(spans) == 1) part.phases = phases_in(part);
            return Lowering{.scaled = {}, .parts = {part}, .pads_filter = pads_filter};
        }
        if (product_of(phases) > most_parts) return std::nullopt;

        Lowering lowering;
        for (std::int64_t i = 0; i < product_of(phases); ++i) add_phase(unravelled(i, phases), lowering);
        // One contiguous fill is quicker than several with gaps.
        if (!lowering.scaled.empty() && !reads_output_) lowering.scaled = {whole_output_};
        std::ranges::sort(lowering.parts, std::greater{}, &Contraction::k);
        return lowering;
    }

    /// `columns` lead from a column of the output to its channel.
    [[nodiscard]] Fusion fusion(const Axis& columns) const {
        const std::optional<Region>& bias = whole_output_.bias;
        if (!bias) return {.activation = whole_output_.activation};
        const auto channels = static_cast<std::int64_t>(bias->storage.extent / size_of(bias->storage.type));
        return {bias->storage, channels / conv_.groups, columns, false, whole_output_.activation};
    }

    [[nodiscard]] Rescaling unreached(const Storage& first, const Runs& pixels) const {
        Rescaling part = whole_output_;
        part.to.storage = first;
        Tensor& tensor = part.to.tensor;
        for (std::size_t i = 0, axis = tensor.shape.size() - conv_.axes; i < conv_.axes; ++i, ++axis) {
            tensor.shape[axis] = pixels[i].count;
            if (pixels[i].count > 1) tensor.strides[axis] *= pixels[i].step;
        }
        if (part.bias) part.bias->tensor.shape = tensor.shape;
        return part;
    }

    [[nodiscard]] Runs patch_corners() const {
        return each_axis([&](int i) {
            const std::int64_t count = y_.whole()[i].count;
            return has_taps_as_channels(i) ? Run{count} : Run{count, conv_.stride[i], -conv_.padding[i]};
        });
    }

    [[nodiscard]] Runs patch_taps() const {
        return each_axis([&](int i) { return Run{has_taps_as_channels(i) ? 1 : conv_.w.sizes[i], conv_.dilation[i]}; });
    }

    /// The filter's taps that reach pixel `phase` of x, and so every pixel a whole number of strides from it.
    [[nodiscard]] Run taps_of_phase(int axis, std::int64_t phase) const {
        const std::int64_t stride = conv_.stride[axis], period = stride / std::gcd(stride, conv_.dilation[axis]);
        for (std::int64_t tap = 0; tap < std::min(period, conv_.w.sizes[axis]); ++tap) {
            if ((phase + conv_.padding[axis] - tap * conv_.dilation[axis]) % stride == 0) {
                return {ceil_div(conv_.w.sizes[axis] - tap, period), period, tap};
            }
        }
        return {0};
    }

    void add_phase(const Coordinates& phase, Lowering& lowering) const {
        const Runs pixels = each_axis(
            [&](int i) { return Run{ceil_div(conv_.x.sizes[i] - phase[i], conv_.stride[i]), conv_.stride[i]}; });
        const Runs taps = each_axis([&](int i) { return taps_of_phase(i, phase[i]); });
        const View x = x_.view(x_.axis(pixels, x_.items()), x_.channels(), phase);
        if (product_of(counts(taps)) == 0) return lowering.scaled.push_back(unreached(x.storage, pixels));
        const Runs y_taps = each_axis([&](int i) {
            const std::int64_t stride = conv_.stride[i], dilation = conv_.dilation[i];
            return Run{taps[i].count, -taps[i].step * dilation / stride,
                       (phase[i] + conv_.padding[i] - taps[i].first * dilation) / stride};
        });
        const Runs y_pixels = each_axis([&](int i) { return Run{pixels[i].count}; });
        const bool channels_fastest = y_.is_channels_last();
        lowering.parts.push_back(normalised(
            {conv_.groups,
             y_.view(y_.axis(y_pixels, y_.items()), y_.axis(y_taps, y_.channels(), channels_fastest), firsts(y_taps)),
             filters(w_.channels(), w_.axis(taps, slid_channels(), channels_fastest), firsts(taps)), x, true,
             fusion({{length_of(x_.channels()), 1}})}));
    }

    /// Folding pads the filter to whole strides, but needs one launch and fills tiles when x has few channels.
    [[nodiscard]] bool folding_pays(std::int64_t phases) const {
        const std::int64_t narrow_tile = for_vectors_ ? 64 : 16;
        if (phases == 1 || !has_foldable_filter(conv_)) return false;
        const std::int64_t channels = length_of(x_.channels());
        const std::int64_t folded =
            round_up(channels * product_of(conv_.stride), narrow_tile) * product_of(counts(turns()));
        return phases > most_parts || folded <= round_up(channels, narrow_tile) * product_of(conv_.w.sizes);
    }

    [[nodiscard]] Runs turns() const {
        return each_axis([&](int i) { return Run{ceil_div(conv_.w.sizes[i], conv_.stride[i]), conv_.stride[i]}; });
    }

    /// A tensor-core tile takes as long with 3 rows as with 64. A cell of several strides fills more of them, and its
    /// pixels share what is gathered of y.
    [[nodiscard]] Coordinates strides_in_cell() const {
        constexpr std::int64_t tile_rows = 64;
        Coordinates spans{1, 1, 1};
        if (!for_vectors_ || conv_.groups > 1 || !has_foldable_filter(conv_)) return spans;
        const std::int64_t rows = length_of(x_.channels()) * product_of(conv_.stride);
        if (rows > tile_rows / 4) return spans;
        while (2 * product_of(spans) * rows <= tile_rows) {
            // The turns that neighbouring cells have in common, for each stride.
            const auto overlap = [&](int i) {
                const bool has_room = 4 * spans[i] * conv_.stride[i] <= conv_.x.sizes[i];
                return has_room ? (turns()[i].count - 1) * tile_rows / spans[i] : 0;
            };
            const int axis = std::ranges::max({2, 1, 0}, {}, overlap);
            if (overlap(axis) == 0) break;
            spans[axis] *= 2;
        }
        return spans;
    }

    /// A cell is `spans` strides of the padded x. With `last` the last pixel of y whose taps start in a cell, the
    /// cell's pixel `phase` takes tap phase + (turn - span + 1) * stride from pixel last - turn of y.
    [[nodiscard]] Contraction folded_backward_data(const Coordinates& spans) const {
        const Runs phases = each_axis([&](int i) { return Run{spans[i] * conv_.stride[i]}; });
        const Runs x_cells = each_axis([&](int i) {
            const std::int64_t side = phases[i].count, first = -(conv_.padding[i] % side);
            return Run{ceil_div(conv_.x.sizes[i] - first, side), side, first};
        });
        const Runs cells = each_axis([&](int i) {
            return Run{x_cells[i].count, spans[i], (conv_.padding[i] / phases[i].count + 1) * spans[i] - 1};
        });
        const Runs taps = each_axis([&](int i) {
            return Run{turns()[i].count + spans[i] - 1, conv_.stride[i], (1 - spans[i]) * conv_.stride[i]};
        });
        const Runs y_turns = each_axis([&](int i) { return Run{taps[i].count, -1}; });
        const bool in_x = x_.is_channels_last(), in_y = y_.is_channels_last();
        const Mode channel{length_of(x_.channels()), 1}, phase{product_of(counts(phases)), 0};
        return normalised(
            {conv_.groups, y_.view(y_.axis(cells, y_.items()), y_.axis(y_turns, y_.channels(), in_y), firsts(cells)),
             filters(w_.axis(phases, w_.channels(), in_x), w_.axis(taps, slid_channels(), in_y), firsts(taps)),
             x_.view(x_.axis(x_cells, x_.items()), x_.axis(phases, x_.channels(), in_x), firsts(x_cells)), true,
             fusion(in_x ? Axis{channel, phase} : Axis{phase, channel})});
    }

    /// Of a folded part, if its phases and its taps are each whole vectors.
    [[nodiscard]] std::optional<Phases> phases_in(const Contraction& part) const {
        constexpr std::int64_t vector = 8, most_taps = 32, bits = 64;
        const Coordinates taps = counts(turns());
        Phases phases{product_of(conv_.stride), product_of(taps)};
        if (restaging_ || !x_.is_channels_last() || !y_.is_channels_last() ||
            part.a.storage.role != conv_.w.region.storage.role || length_of(x_.channels()) % vector != 0 ||
            length_of(y_.channels()) % vector != 0 || phases.taps > most_taps || phases.count > bits / phases.taps)
            return std::nullopt;
        for (std::int64_t bit = 0; bit < phases.count * phases.taps; ++bit) {
            const Coordinates phase = unravelled(bit / phases.taps, conv_.stride),
                              turn = unravelled(bit % phases.taps, taps);
            const auto is_real = [&](int i) { return phase[i] + turn[i] * conv_.stride[i] < conv_.w.sizes[i]; };
            if (is_real(0) && is_real(1) && is_real(2)) phases.real_taps |= std::uint64_t{1} << bit;
        }
        return phases;
    }

    const Correlation& conv_;
    const std::optional<Restaging>& restaging_;
    bool for_vectors_;
    Operand x_, w_, y_;
    Rescaling whole_output_;
    bool reads_output_;
};

/// The elements that it would take to copy the patches of `image` that have no vectors.
double size_of_unaligned_patches(const Lowering& lowering, Role image, std::int64_t vector) {
    double size = 0;
    for (const Contraction& part : lowering.parts) {
        const View& patches = part.a.storage.role == image ? part.a : part.b;
        if (has_vectors(patches, Along::rows, vector) || has_vectors(patches, Along::columns, vector)) continue;
        size += Packing(patches, Along::rows, part.batch, image).size();
    }
    return size;
}

}  // namespace

bool can_fold(const Problem& problem) {
    const auto* given = std::get_if<Convolution>(&problem);
    if (given == nullptr) return false;
    const Correlation conv = correlation_of(*given);
    return conv.direction == Direction::backward_data && product_of(conv.stride) > 1 && has_foldable_filter(conv, 2);
}

std::optional<Lowering> lower_convolution(const Task& task, bool for_vectors, bool folds) {
    constexpr std::int64_t vector = 8;
    const Correlation conv = correlation_of(std::get<Convolution>(task.problem));
    std::optional<Lowering> lowering = Lowerer(task, conv, for_vectors, std::nullopt).lowering(folds);
    if (!lowering || !for_vectors) return lowering;

    const Role image = (conv.direction == Direction::backward_data ? conv.y : conv.x).region.storage.role;
    const std::optional<Restaging> restaging = restaging_of(conv, vector);
    if (restaging && restaging->packing.size() < 0.8 * size_of_unaligned_patches(*lowering, image, vector / 2)) {
        lowering = Lowerer(task, conv, for_vectors, restaging).lowering(folds);
        lowering->restaged = restaging->packing;
        const auto parts = static_cast<double>(lowering->parts.size());
        for (Contraction& part : lowering->parts) part.restaged = restaging->packing.size() / parts;
    }
    for (Contraction& part : lowering->parts)
        part.omits_padding = conv.direction == Direction::backward_data && !lowering->restaged &&
                             (is_windowed(part.a) || is_windowed(part.b));
    return lowering;
}

}  // namespace lockstep::solvers
