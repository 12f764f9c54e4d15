#include "verify/rig.hpp"

#include <algorithm>
#include <optional>

#include "verify/timing.hpp"

namespace lockstep::verify {
namespace {

constexpr std::size_t alignment = 256, least_band = 4096, workspace_band = 65536, transfer_chunk = 1 << 23;
constexpr int workspace_mark = 7;

/// Wide enough to hold the row, column or plane that would come next.
std::size_t band_for(const Tensor& tensor) {
    constexpr std::size_t most = 1 << 20;
    std::size_t band = least_band;
    for (const std::int64_t stride : tensor.strides) {
        const std::size_t bytes = std::min<std::size_t>(stride, most) * size_of(tensor.type);
        if (bytes <= most) band = std::max(band, bytes);
    }
    return (band + alignment - 1) / alignment * alignment;
}

void upload(Handle& handle, const Buffer& buffer, const Array& array) {
    if (buffer.size() != 0) handle.write(buffer, array.bytes().data(), buffer.size());
}

/// The offset of the first element of the buffer that is not as in the array.
std::optional<std::int64_t> first_change(Handle& handle, const Buffer& buffer, const Array& array) {
    std::vector<std::byte> found(std::min(buffer.size(), transfer_chunk));
    for (std::size_t start = 0; start < buffer.size(); start += found.size()) {
        const auto original = array.bytes().subspan(start, std::min(found.size(), buffer.size() - start));
        handle.read(buffer.slice(start), found.data(), original.size());
        if (std::memcmp(found.data(), original.data(), original.size()) == 0) continue;
        const std::size_t byte = start + (std::ranges::mismatch(found, original).in1 - found.begin());
        return byte / size_of(array.tensor().type);
    }
    return std::nullopt;
}

GuardedBuffer poisoned_workspace(Handle& handle, std::size_t size, std::size_t band) {
    GuardedBuffer workspace(handle, size, band, band, DataType::f32, workspace_mark);
    const std::vector<std::byte> ones(std::min(size, transfer_chunk), std::byte{0xff});  // NaN in every type.
    for (std::size_t start = 0; start < size; start += ones.size()) {
        handle.write(workspace.inside().slice(start), ones.data(), std::min(ones.size(), size - start));
    }
    return workspace;
}

}  // namespace

Rig::Rig(Handle& handle, const Inputs& inputs, const Placement& placement)
    : handle_(handle), inputs_(inputs), guards_(placement.guards), spare_workspace_(placement.spare_workspace) {
    for (const Array& array : inputs.operands()) {
        const std::size_t position = buffers_.size();
        const DataType type = array.tensor().type;
        const std::size_t band = guards_ ? band_for(array.tensor()) : 0;
        const std::size_t offset = position < placement.offsets.size() ? placement.offsets[position] : 0;
        buffers_.emplace_back(handle, array.bytes().size(), band + offset * size_of(type), band, type, array.mark());
        upload(handle, operands_.emplace_back(buffers_.back().inside()), array);
    }
}

Outcome Rig::run(const Options& options) {
    const Formula formula = formula_of(inputs_.problem());
    const Array& before = inputs_.output();
    const Buffer& written = buffer(formula.output);
    if (!output_is_fresh_) upload(handle_, written, before);

    Options supplied = options;
    std::optional<GuardedBuffer> workspace;
    if (!options.workspace) {
        const std::size_t size = handle_.workspace_size(inputs_.problem(), options) + spare_workspace_;
        workspace = poisoned_workspace(handle_, size, guards_ ? workspace_band : 0);
        supplied.workspace = workspace->inside();
    }
    const Numerics numerics = handle_.numerics(inputs_.problem(), operands_for(supplied), supplied);
    enqueue(supplied);
    handle_.finish();

    Outcome outcome{Array(before.tensor(), before.mark()), {}, numerics};
    if (written.size() != 0) handle_.read(written, outcome.output.bytes().data(), written.size());

    // Whatever is damaged is put back, so that the next solver is not blamed for it.
    const auto report = [&](std::string_view name, const std::string& where) {
        if (where.empty() || !outcome.damage.empty()) return;
        outcome.damage = std::string(name) + " was written " + where;
    };
    for (std::size_t position = 0; position < buffers_.size(); ++position) {
        const std::string_view name = formula.names[position];
        report("the guard band of " + std::string(name), buffers_[position].check_and_restore(handle_));
        if (position == formula.output) continue;
        const Array& array = inputs_.operands()[position];
        if (const auto offset = first_change(handle_, buffer(position), array)) {
            report("the input " + std::string(name), "at offset " + std::to_string(*offset));
            upload(handle_, buffer(position), array);
        }
    }
    if (const auto offset = outcome.output.first_touched_gap()) {
        report("a gap in " + std::string(formula.names[formula.output]), "at offset " + std::to_string(*offset));
    }
    if (workspace) report("the guard band of the workspace", workspace->check_and_restore(handle_));
    return outcome;
}

double Rig::time(const Options& options, int calls) {
    return seconds_per_call([&] { enqueue(options); }, [&] { handle_.finish(); }, calls);
}

void Rig::enqueue(const Options& options) {
    output_is_fresh_ = false;
    handle_.run(inputs_.problem(), operands_for(options), options);
}

// A guarded buffer can be written, so the constant one is a copy.
const std::vector<Buffer>& Rig::operands_for(const Options& options) {
    const std::size_t position = options.constant_operand.value_or(SIZE_MAX);
    if (position >= operands_.size()) return operands_;  // The library refuses a position that is wrong.
    if (!with_constant_.contains(position)) {
        std::vector<Buffer> operands = operands_;
        operands[position] = handle_.allocate(operands[position].size(), Access::read);
        upload(handle_, operands[position], inputs_.operands()[position]);
        with_constant_.emplace(position, std::move(operands));
    }
    return with_constant_.at(position);
}

Verdict judge(const Outcome& outcome, const Reference& reference) {
    Verdict verdict = reference.judge(outcome.output, outcome.numerics);
    if (!outcome.damage.empty()) verdict.fault = outcome.damage;
    return verdict;
}

}  // namespace lockstep::verify
