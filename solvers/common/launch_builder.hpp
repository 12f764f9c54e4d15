#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/device_info.hpp"
#include "backend/plan.hpp"
#include "lockstep/tensor.hpp"
#include "ops/product/product.hpp"
#include "solvers/common/effort.hpp"

namespace lockstep::solvers {

using namespace ops;

using backend::Access;
using backend::Role;
using backend::chips::profile_of;

/// A typed part of one of the call's buffers.
struct Storage {
    Role role = 0;
    DataType type = DataType::f32;
    std::int64_t start = 0;   ///< In elements. Negative where index 0 lies in padding.
    std::size_t extent = 0;   ///< In bytes, from the start of the buffer.
    std::int64_t listed = 0;  ///< The number of batches, if the role's list says where each starts.
};

using NamedCoefficients = std::vector<std::pair<std::string, backend::Coefficient>>;

Storage storage_of(Role role, const Tensor& tensor);
backend::BufferUse use_of(const Storage& storage, Access access);

/// A power of two up to `wanted` that the device takes as a group size.
int group_size_for(const backend::DeviceInfo& device, int wanted);

/// Writes the Launch of one of the project's kernels. Arguments are added in the order of the kernel's parameters,
/// and under their names.
class LaunchBuilder {
public:
    /// `real` is the kernel's arithmetic type, REAL in common/types.h.
    LaunchBuilder(std::string_view file, std::string entry, DataType real);
    /// The same with generated code before the file's.
    LaunchBuilder(std::string_view preamble, std::string_view file, std::string entry, DataType real);
    /// For a program that is not built from the embedded sources.
    LaunchBuilder(backend::Program program, std::string entry, DataType real);

    LaunchBuilder& define(const std::string& name, std::string_view value);
    LaunchBuilder& define(const std::string& name, std::int64_t value);
    /// Puts generated code before all that the program has so far.
    LaunchBuilder& precede_with(std::string_view code);
    LaunchBuilder& limit_registers(int count);
    LaunchBuilder& with_large_register_file();
    /// For a kernel of the tiled family: INPUT, OUTPUT, and how the device likes those to be read.
    LaunchBuilder& with_tiled_types(DataType input, DataType output, const backend::DeviceInfo& device);
    /// For a kernel that uses EXACT_PTX.
    LaunchBuilder& for_exact_architecture();

    LaunchBuilder& scalar(std::string name, backend::Scalar value);
    /// A constant of the arithmetic type.
    LaunchBuilder& real(std::string name, double value);
    LaunchBuilder& coefficient(std::string name, Which which);
    LaunchBuilder& coefficient(std::string name, backend::Coefficient coefficient);
    LaunchBuilder& coefficients(const NamedCoefficients& all);
    LaunchBuilder& alpha_and_beta();
    /// Adds the pointer `name`, and the `long` NAME_offset. To both, a complex number is two elements.
    LaunchBuilder& buffer(const std::string& name, const Storage& storage, Access access);
    /// Adds the buffer `counters`: so many of the handle's, which a launch finds and leaves at 0.
    LaunchBuilder& counters(std::int64_t count);
    /// Adds BATCH_PARAMETERS(name, NAME) of common/batches.h. The stride is in the storage's elements.
    LaunchBuilder& batches(const std::string& name, const Storage& storage, std::int64_t stride);
    /// A LOCAL pointer to so many elements of the arithmetic type.
    LaunchBuilder& local_reals(std::string name, std::int64_t count);

    /// Throws ErrorKind::unsupported if there are more groups than every backend can launch.
    [[nodiscard]] backend::Launch in_groups(std::int64_t groups, int group_size) const;
    /// For a kernel that takes GRID_PARAMETERS, and runs on any device. It gets the chip's multiply-add, and is
    /// enqueued in pieces if it is long. Throws ErrorKind::unsupported if a group is too large or too long for the
    /// device.
    [[nodiscard]] backend::Launch in_grid(std::int64_t groups, int group_size, const Effort& effort,
                                          const backend::DeviceInfo& device);
    /// For one that visits its items with FOR_EACH_ITEM, in groups of THREADS.
    [[nodiscard]] backend::Launch over_items(std::int64_t count, const backend::DeviceInfo& device,
                                             const Effort& of_item = {});
    /// For one that uses FOR_EACH_RUN: its items are so light that a work-item must take many.
    [[nodiscard]] backend::Launch over_light_items(std::int64_t count, const backend::DeviceInfo& device);

private:
    [[nodiscard]] backend::Launch over_items(std::int64_t count, std::int64_t work_items,
                                             const backend::DeviceInfo& device, Effort of_item);

    backend::Launch launch_;
    backend::ScalarType real_;
};

/// The most groups of this size that one launch may have.
std::int64_t most_groups(int group_size);

/// In place of the call's, gives the launch a beta of 1 or 0, and `alpha` or else an alpha of 1.
void fix_coefficients(backend::Launch& launch, bool adds, std::optional<Which> alpha = {});

}  // namespace lockstep::solvers
