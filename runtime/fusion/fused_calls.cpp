#include "runtime/fusion/fused_calls.hpp"

#include <algorithm>

#include "runtime/buffer_access.hpp"
#include "runtime/lifetimes.hpp"
#include "solvers/matrix/instructions.hpp"

namespace lockstep::runtime::fusion {
namespace {

const Memory* memory_of(const Buffer& buffer) { return BufferAccess::range_of(buffer).memory; }

/// Its operands, and then any workspace.
std::vector<Buffer> buffers_of(const Step& step) {
    std::vector<Buffer> buffers = step.buffers;
    if (step.options.workspace) buffers.push_back(*step.options.workspace);
    return buffers;
}

Schedule schedule_of(Engine& engine, const Recording& recording, const std::vector<Parameter>& parameters) {
    Schedule schedule;
    std::set<const Memory*> given;
    for (const auto& [intermediate, is_weight] : parameters) {
        const Memory* memory = memory_of(intermediate);
        if (!recording.has_intermediate(memory) || intermediate.size() != memory->size() ||
            !given.insert(memory).second)
            fail(ErrorKind::invalid, "each parameter must be another whole intermediate of the graph");
        if (is_weight) schedule.weights.insert(memory);
    }
    recording.check_reads_follow_writes(given);
    recording.for_each_call([&](const Recording::Call& call) {
        const Step& step = schedule.steps.emplace_back(call.problem, call.operands, call.options);
        for (const Buffer& buffer : buffers_of(step)) {
            const Memory* memory = memory_of(buffer);
            if (memory == nullptr || given.contains(memory)) continue;
            if (memory->is_placeholder()) schedule.transient.insert(memory);
            if (memory->is_tracked() && memory->access() == Access::read) schedule.weights.insert(memory);
        }
    });
    schedule.runs_fast = [&engine](const Step& step) {
        try {
            return engine.foresee(step.problem, step.options).is_fast();
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unsupported) throw;
            return false;
        }
    };
    schedule.launches_of = [&engine](const Step& step) {
        return engine.foresee(step.problem, step.options).plan.steps.size();
    };
    // Matrix units would have each image in NCHW copied first.
    schedule.prefers_channels_last = [&engine](DataType type) {
        return size_of(type) == 2 && solvers::matrix::has_matrix_units(engine.handle().info());
    };
    return schedule;
}

bool writes_only(const Step& step, const std::set<const Memory*>& constants) {
    bool writes = false;
    for (std::size_t i = 0; i < step.operands.size(); ++i) {
        if (!step.operands[i].is_written() || step.extent(i).size == 0) continue;
        if (!constants.contains(step.extent(i).memory)) return false;
        writes = true;
    }
    return writes;
}

/// The constant intermediates that each replay reads.
std::set<const Memory*> constants_to_keep(const Schedule& schedule) {
    const std::set<const Memory*> constants = schedule.constants();
    std::set<const Memory*> kept;
    for (const Step& step : schedule.steps) {
        for (const Range& range : writes_only(step, constants) ? std::vector<Range>{} : step.extents) {
            if (constants.contains(range.memory) && schedule.transient.contains(range.memory))
                kept.insert(range.memory);
        }
    }
    return kept;
}

std::size_t size_of_all(const std::set<const Memory*>& all) {
    std::size_t bytes = 0;
    for (const Memory* memory : all) bytes += memory->size();
    return bytes;
}

/// A copy of a matrix is worth its memory if reading it takes no longer than a few launches do.
std::size_t longest_joined_matrix(const backend::DeviceInfo& device) {
    constexpr double cycles_of_five_launches = 30000;
    const backend::chips::Profile profile = backend::chips::profile_of(device);
    return static_cast<std::size_t>(cycles_of_five_launches * profile.bandwidth * profile.cores);
}

}  // namespace

FusedCalls::FusedCalls(Engine& engine, const Recording& recording, const std::vector<Parameter>& parameters)
    : parameters_(parameters.size()) {
    Schedule schedule = schedule_of(engine, recording, parameters);
    put_channels_last(schedule);
    fuse_into_products(schedule);
    fuse_maps(schedule);
    fuse_epilogues(schedule);
    drop_repetitions(schedule);
    join_small_maps(schedule);

    // What is kept takes at most an eighth of the device, and leaves half of it to the calls themselves.
    const std::size_t half = engine.handle().info().memory / 2;
    const std::size_t room = std::min(half / 4, half - std::min(half, engine.memory_use().in_use));
    join_vector_products(schedule, longest_joined_matrix(engine.handle().info()),
                         room - std::min(room, size_of_all(constants_to_keep(schedule))));
    std::set<const Memory*> constants = schedule.constants(), kept = constants_to_keep(schedule);
    if (size_of_all(kept) > room) {
        std::erase_if(constants, [&](const Memory* memory) { return schedule.transient.contains(memory); });
        kept.clear();
    }
    const auto rest =
        std::ranges::stable_partition(schedule.steps, [&](const Step& step) { return writes_only(step, constants); });
    calls_on_weights_ = static_cast<std::size_t>(std::distance(schedule.steps.begin(), rest.begin()));

    lay_out(engine, schedule, parameters, kept);
    prepare(engine, schedule, constants, room - size_of_all(kept));
}

void FusedCalls::lay_out(Engine& engine, const Schedule& schedule, const std::vector<Parameter>& parameters,
                         const std::set<const Memory*>& kept) {
    std::map<const Memory*, std::size_t> source_of, lifetime_of;
    for (const auto& [intermediate, is_weight] : parameters) {
        source_of.emplace(memory_of(intermediate), sources_.size());
        sources_.push_back({intermediate.size(), {}, is_weight});
    }
    std::vector<Lifetime> lifetimes;
    for (std::size_t index = 0; const Step& step : schedule.steps) {
        for (const Buffer& buffer : buffers_of(step)) {
            const Memory* memory = memory_of(buffer);
            if (schedule.transient.contains(memory) && !kept.contains(memory)) {
                const auto [entry, is_new] = lifetime_of.try_emplace(memory, lifetimes.size());
                if (is_new) lifetimes.push_back({memory->size(), index, index});
                lifetimes[entry->second].last = index;
            } else if (source_of.emplace(memory, sources_.size()).second) {
                const Buffer own = kept.contains(memory)
                                       ? engine.allocate_for(memory->size(), "for a constant of a graph")
                                       : BufferAccess::whole_of(buffer);
                sources_.push_back({own.size(), own, schedule.weights.contains(memory)});
            }
        }
        ++index;
    }
    first_block_ = sources_.size();
    const SharedBlocks shared = share_blocks(lifetimes);
    for (const std::size_t bytes : shared.sizes) sources_.push_back({bytes});
    for (const auto& [memory, lifetime] : lifetime_of)
        source_of.emplace(memory, first_block_ + shared.block_of[lifetime]);

    for (const Step& step : schedule.steps) {
        Call& call = calls_.emplace_back(Call{step.problem, step.options, {}});
        for (const Buffer& buffer : buffers_of(step)) {
            const auto [memory, offset, size] = BufferAccess::range_of(buffer);
            const std::size_t position = call.operands.size();
            const bool is_workspace = position == step.operands.size();
            const Slice slice{source_of.at(memory), offset, size};
            sources_[slice.source].is_written |= is_workspace || step.operands[position].is_written();
            is_workspace ? static_cast<void>(call.workspace = slice) : call.operands.push_back(slice);
        }
    }
}

/// Compiles and checks each call. A product keeps its constant factor packed, as long as there is `room` for that.
void FusedCalls::prepare(Engine& engine, const Schedule& schedule, const std::set<const Memory*>& constants,
                         std::size_t room) {
    std::vector<Engine::Upcoming> upcoming;
    for (std::size_t index = 0; const Step& step : schedule.steps) {
        Call& call = calls_[index];
        const bool is_product =
            std::holds_alternative<Gemm>(step.problem) || std::holds_alternative<Convolution>(step.problem);
        for (const std::size_t factor : {1, 0}) {
            if (!is_product || index < calls_on_weights_ || !step.is_free() || call.options.constant_operand ||
                !constants.contains(step.extent(factor).memory))
                continue;
            const std::size_t bytes = engine.foresee(step.problem, {.constant_operand = factor}).plan.derived.bytes;
            if (bytes > 0 && bytes <= room) room -= bytes, call.options.constant_operand = factor;
        }
        upcoming.push_back({call.problem, call.options, BufferAccess::ranges_of(step.buffers)});
        ++index;
    }
    engine.prepare_together(upcoming);
}

void FusedCalls::require_apart(const std::vector<Buffer>& buffers) const {
    std::vector<std::pair<Range, std::size_t>> ranges;
    for (std::size_t i = 0; i < first_block_; ++i) {
        if (sources_[i].bytes > 0)
            ranges.emplace_back(BufferAccess::range_of(buffers[i].slice(0, sources_[i].bytes)), i);
    }
    std::ranges::sort(ranges, {}, [](const auto& entry) {
        return std::pair(entry.first.memory->place().space, entry.first.start());
    });
    for (auto one = ranges.begin(); one != ranges.end(); ++one) {
        for (auto other = std::next(one); other != ranges.end() && overlap(one->first, other->first); ++other) {
            const auto [first, second] = std::minmax(one->second, other->second);
            if (first >= parameters_ || (!sources_[first].is_written && !sources_[second].is_written)) continue;
            fail(ErrorKind::invalid, "argument ", first, " overlaps ",
                 second < parameters_ ? concat("argument ", second) : "a buffer of the graph",
                 ", and one of them is written");
        }
    }
}

/// Nothing if a weight could change unseen.
std::optional<FusedCalls::Versions> FusedCalls::versions_of(const std::vector<Buffer>& buffers) const {
    Versions versions;
    for (std::size_t i = 0; i < first_block_; ++i) {
        if (!sources_[i].is_weight || sources_[i].is_written || sources_[i].bytes == 0) continue;
        const Range range = BufferAccess::range_of(buffers[i]);
        if (!range.memory->is_tracked()) return std::nullopt;
        versions.emplace_back(range.memory->version(), range.offset);
    }
    return versions;
}

void FusedCalls::replay(Engine& engine, const std::vector<Buffer>& arguments) {
    if (arguments.size() != parameters_)
        fail(ErrorKind::invalid, "the graph has ", parameters_, " parameters, given ", arguments.size(), " buffers");
    std::vector<Buffer> buffers = arguments;
    for (std::size_t i = 0; i < parameters_; ++i) {
        const Memory* memory = memory_of(arguments[i]);
        if (arguments[i].size() < sources_[i].bytes)
            fail(ErrorKind::abi_mismatch, "argument ", i, " needs ", sources_[i].bytes, " bytes, given ",
                 arguments[i].size());
        if (memory != nullptr && !memory->belongs_to(engine.handle()))
            fail(ErrorKind::abi_mismatch, "argument ", i, " is not a buffer of the graph's handle");
    }
    for (std::size_t i = parameters_; i < sources_.size(); ++i) {
        buffers.push_back(i < first_block_
                              ? sources_[i].own
                              : engine.allocate_for(sources_[i].bytes, "for the intermediates of a graph"));
    }
    require_apart(buffers);

    std::optional<Versions> versions = versions_of(buffers);
    const bool is_current = versions && versions == versions_;
    versions_.reset();  // Until all is enqueued.
    std::vector<Range> ranges;
    for (std::size_t index = is_current ? calls_on_weights_ : 0; index < calls_.size(); ++index) {
        const Call& call = calls_[index];
        ranges.clear();
        for (const auto& [source, offset, size] : call.operands) {
            const Range whole = BufferAccess::range_of(buffers[source]);
            ranges.push_back({whole.memory, whole.offset + offset, size});
        }
        Options options = call.options;
        if (const auto& slice = call.workspace)
            options.workspace = buffers[slice->source].slice(slice->offset, slice->size);
        if (!versions) options.constant_operand.reset();
        engine.run(call.problem, ranges, options);
    }
    versions_ = std::move(versions);
}

std::vector<Problem> FusedCalls::problems(bool on_weights) const {
    std::vector<Problem> all;
    for (std::size_t index = 0; index < calls_.size(); ++index) {
        if ((index < calls_on_weights_) == on_weights) all.push_back(calls_[index].problem);
    }
    return all;
}

std::size_t FusedCalls::memory_size() const {
    std::size_t bytes = 0;
    for (std::size_t i = first_block_; i < sources_.size(); ++i) bytes += sources_[i].bytes;
    return bytes;
}

}  // namespace lockstep::runtime::fusion
