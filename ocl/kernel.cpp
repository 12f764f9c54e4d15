#include "ocl/kernel.hpp"

#include <algorithm>
#include <cstring>

#include "ocl/memory.hpp"
#include "ocl/queue.hpp"
#include "ocl/scalar_block.hpp"
#include "ocl/slice_copies.hpp"

namespace lockstep::ocl {
namespace {

constexpr std::string_view setting_argument = "setting an argument of kernel";

class Kernel final : public backend::Kernel {
public:
    Kernel(compute::kernel kernel, backend::Signature signature, std::shared_ptr<Queue> queue, bool has_block)
        : kernel_(std::move(kernel)), signature_(std::move(signature)), queue_(std::move(queue)) {
        if (has_block) block_ = scalar_block_of(signature_);
        scalars_.resize(block_.bytes);
    }

    ~Kernel() override { queue_->drain(); }

    [[nodiscard]] const backend::Signature& signature() const override { return signature_; }

private:
    struct Binding {
        std::size_t index;
        const backend::Memory* memory;
        std::size_t offset;
    };

    void set_scalar(std::size_t index, const backend::Scalar& value) override {
        if (scalars_.empty()) return pending_.add(index, size_of(value.type()), value.data());
        std::memcpy(&scalars_[block_.places[index]], value.data(), size_of(value.type()));
        is_block_set_ = false;
    }

    [[nodiscard]] std::size_t place_of(std::size_t pointer) const {
        return scalars_.empty() ? pointer : block_.places[pointer];
    }

    void set_memory(std::size_t index, const backend::Memory* memory, std::size_t offset) override {
        // An earlier call may have ended before its launch.
        std::erase_if(bindings_, [&](const Binding& binding) { return binding.index == index; });
        bindings_.push_back({index, memory, offset});
    }

    void set_slice(std::size_t index, const backend::Range& slice, backend::Access access) override {
        set_memory(index, slice.memory, slice.offset);
        copies_.note(index, slice, access);
    }

    static cl_mem whole_of(const Binding& binding) {
        const auto [index, memory, offset] = binding;
        return memory != nullptr && offset < memory->size() ? Memory::of(*memory).get() : nullptr;
    }

    void bind_buffer(const Binding& binding) {
        const auto [index, memory, offset] = binding;
        cl_mem object = whole_of(binding);
        if (const std::optional<cl_mem> copy = copies_.copy_for(index)) {
            object = *copy;
        } else if (object != nullptr && offset != 0) {
            checked("slicing a buffer for kernel", signature_.name,
                    [&] { slices_.push_back(Memory::tail_of(*memory, offset, *queue_)); });
            object = slices_.back().get();
        }
        check(clSetKernelArg(kernel_, static_cast<cl_uint>(place_of(index)), sizeof(cl_mem),
                             static_cast<const void*>(&object)),
              setting_argument, signature_.name);
    }

    void give_arguments() {
        queue_->drain();
        check(pending_.give_to(kernel_), setting_argument, signature_.name);
        for (const Binding& binding : bindings_) bind_buffer(binding);
    }

    /// A kernel outlives the buffers of its last launch, and must not keep them allocated. The queue has what it needs.
    void unbind_buffers() noexcept {
        if (queue_->driver().arguments_pin_buffers) {
            cl_mem none = nullptr;
            for (const Binding& binding : bindings_) {
                clSetKernelArg(kernel_, static_cast<cl_uint>(place_of(binding.index)), sizeof(cl_mem),
                               static_cast<const void*>(&none));
            }
        }
        bindings_.clear();
        slices_.clear();
        copies_.clear();
    }

    void keep_memory() override {
        give_arguments();
        has_launched_ = false;
        bindings_.clear();
        copies_.clear();
        kept_slices_ = std::exchange(slices_, {});
    }

    void set_local(std::size_t index, std::size_t bytes) override { pending_.add(place_of(index), bytes, nullptr); }

    /// A driver refuses a kernel, or finds no room for a buffer, at the first launch that has it. The caller must hear
    /// of that at once.
    [[nodiscard]] bool is_routine() const {
        return has_launched_ && kept_slices_.empty() && std::ranges::all_of(bindings_, [](const Binding& binding) {
                   return binding.offset == 0 && (binding.memory == nullptr || Memory::has_been_used(*binding.memory));
               });
    }

    void enqueue(const backend::GroupCount& groups, const backend::GroupSize& group_size) override {
        NDRange range;
        for (std::size_t axis = 0; axis < range.local.size(); ++axis) {
            range.local[axis] = static_cast<std::size_t>(group_size[axis]);
            range.global[axis] = range.local[axis] * static_cast<std::size_t>(groups[axis]);
        }
        if (!scalars_.empty() && !is_block_set_) pending_.add(block_.index, scalars_.size(), scalars_.data());
        is_block_set_ = true;
        try {
            LaunchThread* const thread = queue_->launch_thread();
            if (thread != nullptr && is_routine() && thread->is_in_burst()) {
                hand_over(*thread, range);
            } else {
                launch(range);
            }
        } catch (...) {
            unbind_buffers();
            throw;
        }
        unbind_buffers();
    }

    void hand_over(LaunchThread& thread, const NDRange& range) {
        for (const Binding& binding : bindings_) {
            cl_mem object = whole_of(binding);
            pending_.add(place_of(binding.index), sizeof(cl_mem), static_cast<const void*>(&object));
        }
        thread.add(kernel_, pending_, range);
    }

    void launch(const NDRange& range) {
        copies_.copy_in(*queue_, signature_.name);
        give_arguments();
        queue_->launch("launching kernel", signature_.name, clEnqueueNDRangeKernel, kernel_.get(), 3U, nullptr,
                       range.global.data(), range.local.data());
        copies_.copy_out(*queue_, signature_.name);
        has_launched_ = true;
        for (const Binding& binding : bindings_) {
            if (binding.memory != nullptr && binding.offset == 0) Memory::note_use(*binding.memory);
        }
    }

    compute::kernel kernel_;
    backend::Signature signature_;
    std::shared_ptr<Queue> queue_;
    std::vector<Binding> bindings_;  // Of the next launch.
    std::vector<compute::buffer> slices_, kept_slices_;
    SliceCopies copies_;
    ScalarBlock block_;
    std::vector<std::byte> scalars_;  // Empty where each is an argument of its own.
    PendingArguments pending_;
    bool is_block_set_ = false, has_launched_ = false;
};

}  // namespace

std::unique_ptr<backend::Kernel> kernel_on(std::shared_ptr<Queue> queue, compute::kernel kernel,
                                           backend::Signature signature, bool has_block) {
    return std::make_unique<Kernel>(std::move(kernel), std::move(signature), std::move(queue), has_block);
}

}  // namespace lockstep::ocl
