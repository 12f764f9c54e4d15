#pragma once

#include <memory>
#include <string>

#include "lockstep/numerics.hpp"
#include "verify/array.hpp"
#include "verify/inputs.hpp"

namespace lockstep::verify {

struct Verdict {
    std::string fault;  ///< What is wrong, and where. Empty if nothing is.
    /// |output - reference| / |reference| in the 2-norm, over the finite elements that were computed in full.
    double error = 0;

    [[nodiscard]] bool ok() const { return fault.empty(); }
};

enum class Method {
    automatic,  ///< `full`, unless `projected` is much cheaper.
    full,       ///< Computes every element.
    projected,  ///< Computes random projections of the output, a sample, and whatever the projections put in doubt.
    ///< An activation is not linear, so a problem with one is always computed in full.
};

/// The right answer, in double, and the bounds of docs/verification.md. Make it once and judge every solver by it.
class Reference {
public:
    /// Keeps a reference to `inputs`, which must not change from here on.
    explicit Reference(const Inputs& inputs, Method method = Method::automatic);
    explicit Reference(Inputs&& inputs, Method method = Method::automatic) = delete;
    Reference(Reference&& other) noexcept;
    ~Reference();

    /// `output` has the tensor of Inputs::output(), and `numerics` are those of the call that wrote it.
    [[nodiscard]] Verdict judge(const Array& output, const Numerics& numerics) const;
    /// For an output of any origin, by the loosest numerics of a direct sum. `allowance` is for other libraries, which
    /// may round differently: each element may be off by that fraction of a typical one, on top of the bound.
    [[nodiscard]] Verdict judge(const Array& output, double allowance = 0) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace lockstep::verify
