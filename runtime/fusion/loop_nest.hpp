#pragma once

#include <optional>

#include "ops/map/expression.hpp"
#include "runtime/fusion/schedule.hpp"
#include "runtime/fusion/statements.hpp"

namespace lockstep::runtime::fusion {

/// A call that is one Map, in a form whose axes can be split and reordered.
struct LoopNest {
    struct Port {
        std::string name;
        Buffer buffer;
        DataType type;
        ops::Use use;  ///< Only an output that has one value for each row is updated.
        Range extent;
    };
    struct Loop {
        std::int64_t size;
        bool is_reduced;
        Dims strides;  ///< Of each port, and 0 where that repeats.
    };

    std::vector<Port> ports;
    std::vector<Loop> loops;  ///< None has size 1.
    std::vector<NamedScalar> scalars;
    Statements statements;
    DataType real = DataType::f32;
    bool is_move = false;  ///< Whether it only copies, so that any type of that size would do.

    [[nodiscard]] bool reduces() const;
    [[nodiscard]] bool is_per_row(std::size_t port) const;
    [[nodiscard]] bool have_one_order(std::size_t first, std::size_t second) const;
    /// In the same memory too.
    [[nodiscard]] bool lie_alike(std::size_t first, std::size_t second) const;
    /// An output stays in the statements as a temporary.
    void remove(std::size_t port);
};

/// The Map that a call is, if it is one, with a buffer for each of its tensors.
std::optional<std::pair<Map, std::vector<Buffer>>> map_of(const Step& step);

/// Nothing for a call that is no Map, is empty, or depends on the order of its axes.
std::optional<LoopNest> loop_nest_of(const Step& step);

/// One that does both, where the second reads in its port `input` just what the first writes to `output`. Nothing if
/// their elements cannot be paired, or they meet in any other way than element by element.
std::optional<LoopNest> joined(LoopNest first, std::size_t output, LoopNest second, std::size_t input);

/// Without the inputs and statements that its outputs do not need. Nothing if it passes a Map's limits.
std::optional<Step> step_of(LoopNest nest);

}  // namespace lockstep::runtime::fusion
