#include <tuple>
#include <utility>

#include "api/buffer_access.hpp"
#include "api/devices.hpp"
#include "api/handle_state.hpp"
#include "solvers/problems/problems.hpp"
#include "solvers/solvers.hpp"
#include "verify/inputs.hpp"

namespace lockstep {
namespace {

backend::Range range(const Buffer& buffer) { return BufferAccess::range_of(buffer); }

std::vector<backend::Range> ranges_of(const std::vector<Buffer>& buffers) {
    std::vector<backend::Range> ranges;
    ranges.reserve(buffers.size());
    for (const Buffer& buffer : buffers) ranges.push_back(range(buffer));
    return ranges;
}

}  // namespace

void Handle::State::run(Problem problem, std::initializer_list<backend::Range> operands, const Options& options) {
    if (solvers::bias_operand(problem) || solvers::written_operand(problem) >= std::ssize(operands)) {
        fail(ErrorKind::invalid,
             "a problem with a bias or a separate output goes through Handle::run: call run(problem, {",
             join(verify::formula_of(validated(problem)).names, ", "), "})");
    }
    const auto held = lock();
    engine.run(std::move(problem), operands, options);
}

Handle::Handle(std::string_view device)
    : Handle(std::make_unique<State>(api::open_device(device), solvers::all_solvers())) {}
Handle::Handle(std::unique_ptr<State> state) : state_(std::move(state)) {}
Handle::Handle(Handle&& other) noexcept = default;
Handle& Handle::operator=(Handle&& other) noexcept {
    const Handle replaced(std::exchange(state_, std::move(other.state_)));
    return *this;
}

Handle::~Handle() {
    if (backend::has_inherited_drivers()) std::ignore = state_.release();
}

const Device& Handle::device() const { return state_->engine.handle().info(); }

Buffer Handle::allocate(std::size_t bytes, Access access) {
    const auto lock = state_->lock();
    return state_->engine.allocate(bytes, access);
}

void Handle::write(const Buffer& to, const void* from, std::size_t bytes) {
    const auto lock = state_->lock();
    state_->engine.handle().write(range(to), from, bytes);
}

void Handle::read(const Buffer& from, void* to, std::size_t bytes) {
    const auto lock = state_->lock();
    state_->engine.handle().read(range(from), to, bytes);
}

void Handle::finish() {
    const auto lock = state_->lock();
    state_->engine.handle().finish();
}

void Handle::gemm(const Gemm& problem, const Buffer& a, const Buffer& b, const Buffer& c, const Options& options) {
    state_->run(problem, {range(a), range(b), range(c)}, options);
}

void Handle::convolve(const Convolution& problem, const Buffer& x, const Buffer& w, const Buffer& y,
                      const Options& options) {
    state_->run(problem, {range(x), range(w), range(y)}, options);
}

void Handle::fill(const Fill& problem, const Buffer& tensor, const Options& options) {
    state_->run(problem, {range(tensor)}, options);
}

void Handle::copy(const Copy& problem, const Buffer& from, const Buffer& to, const Options& options) {
    state_->run(problem, {range(from), range(to)}, options);
}

void Handle::reduce(const Reduce& problem, const Buffer& from, const Buffer& to, const Options& options) {
    state_->run(problem, {range(from), range(to)}, options);
}

void Handle::run(const Problem& problem, const std::vector<Buffer>& operands, const Options& options) {
    const std::vector<backend::Range> ranges = ranges_of(operands);
    const auto lock = state_->lock();
    state_->engine.run(problem, ranges, options);
}

void Handle::prepare(const Problem& problem, const Options& options) {
    const auto lock = state_->lock();
    state_->engine.prepare(problem, options);
}

std::vector<Timing> Handle::find(const Problem& problem, const Options& options) {
    const auto lock = state_->lock();
    return state_->engine.tune(problem, options, std::nullopt);
}

std::vector<Timing> Handle::search(const Problem& problem, double seconds, const Options& options) {
    const auto lock = state_->lock();
    return state_->engine.tune(problem, options, seconds);
}

std::size_t Handle::workspace_size(const Problem& problem, const Options& options) const {
    const auto lock = state_->lock();
    return state_->engine.workspace_size(problem, options);
}

Explanation Handle::explain(const Problem& problem, const Options& options) const {
    const auto lock = state_->lock();
    return state_->engine.explain(problem, options);
}

Numerics Handle::numerics(const Problem& problem, const std::vector<Buffer>& operands, const Options& options) {
    const auto lock = state_->lock();
    return state_->engine.numerics(problem, ranges_of(operands), options);
}

}  // namespace lockstep
