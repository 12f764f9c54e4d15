// torch.classes.lockstep.Replay: the operators between two calls, captured once and then run as one fused graph.
#include <ATen/ATen.h>
#include <torch/custom_class.h>
#include <torch/library.h>

#include <lockstep/fused_graph.hpp>

#include "capture.hpp"
#include "devices.hpp"
#include "generator.hpp"
#include "launch.hpp"
#include "memory.hpp"
#include "placements.hpp"

namespace lockstep::pytorch {
namespace {

using Tensors = std::vector<at::Tensor>;

c10::Storage new_storage(std::size_t bytes) {
    return {c10::Storage::use_byte_size_t(), static_cast<std::int64_t>(bytes), &device_allocator(), true};
}

Tensors on_the_device(Tensors tensors) {
    std::erase_if(tensors, [](const at::Tensor& tensor) { return tensor.device().type() != device_type; });
    return tensors;
}

class Replay final : public torch::CustomClassHolder {
public:
    /// Gives stand-ins for the inputs, on which the operators are to run.
    Tensors begin(at::Device device, const Tensors& inputs, const c10::List<bool>& are_weights, bool reads_storages) {
        device_ = checked(device.index());
        reads_storages_ = reads_storages;
        const c10::DeviceGuard guard(at::Device(device_type, device_));
        capture_ = std::make_unique<Capture>(device_);
        const Placements given(inputs, reads_storages);
        std::vector<Window> windows;
        windows.reserve(given.windows.size());
        for (const Window& window : given.windows) windows.push_back({new_storage(window.size), 0, window.size});
        are_weights_.resize(windows.size());
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            are_weights_[given.placements[i].window] = are_weights[i];
            stand_ins_.push_back(given.placements[i].in(windows));
        }
        return stand_ins_;
    }

    void end(const Tensors& outputs) {
        Tensors all = std::exchange(stand_ins_, {});
        Dims first_draws;
        for (const auto& [stored_seed, count] : capture_->stored_seeds()) {
            all.push_back(stored_seed);
            are_weights_.push_back(false);
            first_draws.push_back(std::exchange(draw_count_, draw_count_ + count));
        }
        all.insert(all.end(), outputs.begin(), outputs.end());
        const Placements placed(all, true);
        outputs_.assign(placed.placements.end() - std::ssize(outputs), placed.placements.end());
        std::vector<Parameter> parameters;
        for (std::size_t i = 0; i < placed.windows.size(); ++i) {
            const Window& window = placed.windows[i];
            if (i >= are_weights_.size()) output_sizes_.push_back(window.size);
            if (window.size > 0)
                parameters.push_back({buffer_of(window.storage), i < are_weights_.size() && are_weights_[i]});
        }
        const Graph graph = std::move(capture_->graph());
        capture_.reset();
        if (!first_draws.empty())
            first_draws_ = at::tensor(first_draws).view({-1, 1}).to(at::Device(device_type, device_));
        try {
            graph_.emplace(graph, parameters);
        } catch (const OutOfMemory& error) {
            report(error);
        }
    }

    void abandon() { capture_.reset(); }

    /// The inputs have the signature of those that it began with. Those on other devices are left out.
    Tensors run(Tensors inputs) {
        const c10::DeviceGuard guard(at::Device(device_type, device_));
        std::vector<Window> windows = Placements(on_the_device(std::move(inputs)), reads_storages_).windows;
        if (first_draws_.defined()) add_stored_seeds(windows);
        for (const std::size_t size : output_sizes_) windows.push_back({new_storage(size), 0, size});
        std::vector<Buffer> arguments;
        for (const auto& [storage, start, size] : windows) {
            if (size > 0) arguments.push_back(buffer_of(storage).slice(start, size));
        }
        try {
            graph_.value().replay(arguments);
        } catch (const OutOfMemory& error) {
            report(error);
        }
        Tensors outputs;
        outputs.reserve(outputs_.size());
        for (const Placement& output : outputs_) outputs.push_back(output.in(windows));
        return outputs;
    }

    std::vector<std::string> commands(bool on_weights) {
        std::vector<std::string> lines;
        for (const Problem& problem : on_weights ? graph_.value().calls_on_weights() : graph_.value().calls())
            lines.push_back(command_of(problem));
        return lines;
    }

private:
    /// The operators get the draws that they would get in eager mode.
    void add_stored_seeds(std::vector<Window>& windows) const {
        const auto [seed, first] = draw({}, device_, draw_count_);
        const at::Tensor seeds = new_tensor(first_draws_, {first_draws_.size(0), 2});
        MapCall("index(1) == 0 ? seed : first + own")
            .input("own", first_draws_)
            .scalar("seed", seed)
            .scalar("first", first)
            .output("seeds", seeds)
            .run();
        constexpr std::size_t bytes = 2 * sizeof(std::int64_t);
        for (std::size_t start = 0; start < seeds.nbytes(); start += bytes)
            windows.push_back({seeds.storage(), start, bytes});
    }

    c10::DeviceIndex device_ = 0;
    bool reads_storages_ = false;
    std::unique_ptr<Capture> capture_;
    Tensors stand_ins_;
    std::vector<bool> are_weights_;          // Of the inputs' windows, and the stored seeds.
    std::vector<std::size_t> output_sizes_;  // Of the storages that only outputs have.
    std::vector<Placement> outputs_;
    at::Tensor first_draws_;  // Of each stored seed, within the replay's.
    std::int64_t draw_count_ = 0;
    std::optional<FusedGraph> graph_;
};

std::string signature_of(Tensors inputs, bool reads_storages) {
    std::string places;
    for (const at::Tensor& input : inputs) places.push_back(input.device().type() == device_type ? '+' : '-');
    return places + Placements(on_the_device(std::move(inputs)), reads_storages).signature();
}

}  // namespace

TORCH_LIBRARY_FRAGMENT(lockstep, library) {
    library.class_<Replay>("Replay")
        .def(torch::init<>())
        .def("begin", &Replay::begin)
        .def("end", &Replay::end)
        .def("abandon", &Replay::abandon)
        .def("run", &Replay::run)
        .def("commands", &Replay::commands)
        .def_static("signature_of", &signature_of);
}

}  // namespace lockstep::pytorch
