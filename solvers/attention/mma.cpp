// kernels/attention/mma.cl.
#include "solvers/attention/tiled.hpp"
#include "solvers/matrix/instructions.hpp"
#include "solvers/tensor/workspace.hpp"

namespace lockstep::solvers::attention {
namespace {

using matrix::Instruction;

constexpr int block = 32, chunk_bytes = 2 * block;

int chunks_for(int features) { return static_cast<int>(ceil_div(features, block)); }

/// How a pass is cut up. The members are the kernel's options.
struct MmaTiling {
    MmaTiling(const Instruction& its_instruction, const Attention& attention, Sums its_sums, int its_parts)
        : instruction(&its_instruction), sums(its_sums), parts(its_parts) {
        const auto cut = [&](std::int64_t features, bool is_summed) {
            const auto part = static_cast<int>(is_summed && parts > 1 ? round_up(ceil_div(features, parts), block)
                                                                      : round_up(features, 16));
            return std::pair(is_summed ? part * parts : part, part);
        };
        std::tie(size, part_size) = cut(attention.q.shape[3], sums_first());
        std::tie(width, part_width) = cut(attention.v.shape[3], sums_second());
    }

    [[nodiscard]] bool is_backward() const { return sums != Sums::forward; }
    [[nodiscard]] bool sums_first() const { return is_backward(); }
    [[nodiscard]] bool sums_second() const { return sums != Sums::query_gradient; }
    [[nodiscard]] bool turns() const { return !instruction->unit->has_ptx; }
    [[nodiscard]] int wave() const { return instruction->unit->wave; }
    /// As on XMX. Elsewhere several lanes share a row.
    [[nodiscard]] bool lane_has_whole_rows() const { return instruction->n == wave(); }
    [[nodiscard]] int wave_rows() const { return own_atoms * (turns() ? instruction->n : instruction->m); }
    [[nodiscard]] int threads() const { return rows / wave_rows() * wave(); }
    [[nodiscard]] int depth() const { return size + (is_backward() ? width : 0); }
    [[nodiscard]] int results() const { return (sums_first() ? part_size : 0) + (sums_second() ? part_width : 0); }
    [[nodiscard]] int second_chunks() const { return chunks_for(is_backward() ? width : part_width); }

    [[nodiscard]] int local_bytes() const {
        constexpr int query_bytes = 32, padding = 256;
        const int own = rows * chunk_bytes * (chunks_for(size) + (is_backward() ? second_chunks() : 0));
        const int plain = chunks_for(size) + (is_backward() || !turns() ? second_chunks() : 0);
        const int turned = (sums_first() ? chunks_for(part_size) : 0) + (sums_second() ? chunks_for(part_width) : 0);
        const int other = columns * chunk_bytes * (plain + (turns() ? turned : 0));
        return (holds ? std::max(own, other) : own + other) + padding +
               (sums == Sums::key_gradients ? columns * query_bytes : 0);
    }

    /// The registers for a work-item's sums, scores, own rows and next pieces.
    [[nodiscard]] int held(const Attention& attention) const {
        // Beside each score, compilers keep its slope, its query's statistics, and what the mask or dropout needs.
        const bool is_altered = attention.mask || attention.dropout > 0;
        const int of_score = 1 + (is_backward() ? 1 : 0) + (sums == Sums::key_gradients ? 1 : 0) + (is_altered ? 1 : 0);
        const int scores = columns * std::min(of_score, lane_has_whole_rows() ? 3 : 4);
        const int own = holds ? depth() / 2 * instruction->unit->factor_copies : 0;
        const auto rounds = [&](int chunks) {
            return static_cast<int>(ceil_div(std::int64_t{2} * columns * chunks, threads()));
        };
        return (results() + scores + own) * wave_rows() / wave() +
               (prefetches ? 8 * (rounds(chunks_for(size)) + rounds(second_chunks())) : 0);
    }

    /// Intel's compiler keeps an array of over 64 sums in memory, however many registers are free.
    [[nodiscard]] bool has_long_arrays() const {
        const int longest = std::max({columns, sums_first() ? part_size : 0, sums_second() ? part_width : 0});
        return lane_has_whole_rows() && own_atoms * longest > 64;
    }

    /// Of one pair of rows, in multiply-adds. It only ranks tilings.
    [[nodiscard]] double cost() const {
        constexpr double read = 12, staged = 32, weighed = 64, rescaled = 16, roomy_bytes = 32768;
        const double terms = depth() + results(), rescales = sums == Sums::key_gradients ? 0 : results();
        const double reads = terms / wave_rows() + (holds ? 0 : 1.0 * depth() / columns);
        const double work =
            terms + read * reads + staged * terms / rows + weighed + rescaled * (rescales + 64) / columns;
        return parts * work * (prefetches ? 1 : 1.3) * (local_bytes() > roomy_bytes ? 1.1 : 1);
    }

    const Instruction* instruction;
    Sums sums;
    int parts, size = 0, width = 0, part_size = 0, part_width = 0;
    int rows = 0, columns = 0, own_atoms = 0;
    bool holds = false, prefetches = false;
};

struct MmaLimits {
    int rows, held, threads, local_bytes;
};

std::optional<MmaTiling> cheapest_tiling(const Instruction& instruction, const Attention& attention, Sums sums,
                                         const MmaLimits& most) {
    std::optional<MmaTiling> best;
    const auto consider = [&](const MmaTiling& tiling) {
        const bool fits = tiling.rows <= most.rows && tiling.held(attention) <= most.held && tiling.threads() >= 64 &&
                          tiling.threads() <= most.threads && tiling.local_bytes() <= most.local_bytes;
        if (fits && !tiling.has_long_arrays() && (!best || tiling.cost() < best->cost())) best = tiling;
    };
    for (int parts = 1; parts <= 8; ++parts) {
        MmaTiling tiling(instruction, attention, sums, parts);
        for (unsigned choices = 0; choices < 32; ++choices) {
            const auto takes = [&](int bit) { return (choices >> bit & 1) != 0; };
            tiling.rows = takes(0) ? 128 : 64, tiling.columns = takes(1) ? 64 : 32;
            tiling.own_atoms = takes(2) ? 2 : 1, tiling.holds = takes(3), tiling.prefetches = takes(4);
            consider(tiling);
        }
    }
    return best;
}

class MmaAttention final : public SolverOf<Attention> {
public:
    MmaAttention() : SolverOf("mma.attention") {}

    [[nodiscard]] Objection refusal(const Task& task, const DeviceInfo& device) const override {
        if (Objection objection = units_.refusal(device)) return objection;
        if (Objection objection = matrix_refusal(task)) return objection;
        const auto& attention = std::get<Attention>(task.problem);
        for (const Tensor& input : {attention.q, attention.k, attention.v, attention.dy.value_or(attention.q)}) {
            if (input.strides[2] >= 1 << 23 && input.shape[2] > 1) return "it takes rows up to 2^23 elements apart";
        }
        if (configs(task, device).empty()) return "no tile of such heads fits in registers and local memory";
        return {};
    }

    [[nodiscard]] Objection drawback(const Task& task, const DeviceInfo& device) const override {
        return units_.drawback(device, std::get<Attention>(task.problem).q.type);
    }

    /// A group owns up to `rows` rows, and a work-item gives up to `held` registers to its tiles.
    [[nodiscard]] std::vector<Config> configs(const Task& task, const DeviceInfo& device) const override {
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const int held = units_.instruction(device, attention.q.type)->unit->held_in_attention;
        const std::int64_t own = attention.pass == Pass::forward ? shape.rows() : std::min(shape.rows(), shape.keys);
        const bool is_small =
            own <= 64 || shape.batch * shape.key_heads * own < std::int64_t{256} * profile_of(device).cores;
        std::vector<Config> configs;
        for (const int registers : {held, held * 2 / 3}) {
            for (const int rows : is_small ? std::array{64, 128} : std::array{128, 64}) {
                const Config config{{"rows", rows}, {"held", registers}};
                if (!tilings_of(attention, config, device).empty()) configs.push_back(config);
            }
        }
        return configs;
    }

    [[nodiscard]] Plan plan(const Task& task, const DeviceInfo& device, const Config& config) const override {
        const auto& attention = std::get<Attention>(task.problem);
        const AttentionShape shape(attention);
        const std::vector<MmaTiling> tilings = tilings_of(attention, config, device);
        if (tilings.empty()) fail(ErrorKind::unsupported, "no tile fits in so few rows or registers");
        const auto groups_of = [&](const MmaTiling& tiling) {
            const Sides sides(shape, tiling.sums);
            return sides.heads * ceil_div(sides.own, tiling.rows) * tiling.parts;
        };

        std::int64_t words = 0;
        for (const MmaTiling& tiling : tilings) words += groups_of(tiling);
        tensor::Workspace workspace{.bytes = statistics_bytes(attention)};
        const Storage spoilt = workspace.take(DataType::i32, words);

        const Profile profile = profile_of(device);
        Plan plan{.workspace = workspace.bytes};
        Storage own_words = spoilt;
        for (const MmaTiling& tiling : tilings) {
            const Sides sides(shape, tiling.sums);
            AttentionLaunch launch = launch_for(attention, tiling, profile);
            launch.count("heads", sides.heads).count("tiles", ceil_div(sides.own, tiling.rows));
            launch.buffer("spoilt", own_words, Access::write);
            plan.steps.emplace_back(
                launch.in_grid(groups_of(tiling), tiling.threads(), effort_of(tiling, sides, profile), device));
            own_words.start += groups_of(tiling);
        }
        add_mending(plan, task, device, spoilt, words);
        return plan;
    }

private:
    /// One for each pass, or none if any does not fit.
    [[nodiscard]] std::vector<MmaTiling> tilings_of(const Attention& attention, const Config& config,
                                                    const DeviceInfo& device) const {
        constexpr int most_threads = 256, most_local_bytes = 65536;
        const MmaLimits most{config["rows"], config["held"], std::min(device.max_group_size, most_threads),
                             std::min(matrix::local_room(device, profile_of(device), most_threads), most_local_bytes)};
        const Instruction& instruction = *units_.instruction(device, attention.q.type);
        std::vector<MmaTiling> tilings;
        for (const Sums sums : sums_in(attention.pass)) {
            const auto tiling = cheapest_tiling(instruction, attention, sums, most);
            if (!tiling) return {};
            tilings.push_back(*tiling);
        }
        return tilings;
    }

    /// Up to its RESULT_PARAMETERS.
    static AttentionLaunch launch_for(const Attention& attention, const MmaTiling& tiling, const Profile& profile) {
        AttentionLaunch launch("attention/mma.cl", "mma_attention", attention, tiling.sums);
        launch.add_terms().add_results();
        matrix::add_instruction(launch, *tiling.instruction, profile);
        launch.define("OUTPUT", name_of(attention.q.type)).define("TF32", 0).define("THREADS", tiling.threads());
        launch.define("SIZE", tiling.size).define("PART_SIZE", tiling.part_size).define("RESULT_PARTS", tiling.parts);
        launch.define("WIDTH", tiling.width).define("PART_WIDTH", tiling.part_width);
        launch.define("COLUMNS", tiling.columns).define("OWN_ATOMS", tiling.own_atoms);
        launch.define("HOLDS", tiling.holds ? 1 : 0).define("PREFETCHES", tiling.prefetches ? 1 : 0);
        return launch;
    }

    static Effort effort_of(const MmaTiling& tiling, const Sides& sides, const Profile& profile) {
        const double scores = 1.0 * tiling.columns * tiling.rows / tiling.threads();
        const double multiply_adds = scores * (tiling.depth() + tiling.results());
        const auto steps = static_cast<double>(ceil_div(sides.other, tiling.columns) + 2);
        if (matrix::is_emulated(profile)) return {steps, 32 * multiply_adds, 4 * multiply_adds};
        return {steps, multiply_adds / 2 + 64 * scores};
    }

    matrix::Units units_;
};

}  // namespace

SolverPointer make_mma_attention() { return std::make_shared<MmaAttention>(); }

}  // namespace lockstep::solvers::attention
