"""torch.compile with the backend "lockstep"."""

import contextlib
import copy

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint


def compiled(function, **settings):
    torch.compiler.reset()
    return torch.compile(function, backend="lockstep", options={"print_calls": True}, **settings)


def calls_in(printed):
    """The operations of each step."""
    steps = [part for part in printed.split("# ") if "at each step" in part]
    return [line.split()[1] for part in steps for line in part.splitlines()[1:] if line.startswith("lockstep")]


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList(nn.Sequential(nn.Conv2d(8, 8, 1), nn.BatchNorm2d(8)) for _ in range(3))
        for _, norm in self.layers:
            for tensor in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
                nn.init.uniform_(tensor, 0.5, 2)

    def forward(self, x):
        skip = self.layers[0](x).relu_()
        y = self.layers[2](functional.relu6(self.layers[1](skip)))
        y += skip
        return y.relu_()


def images():
    return torch.randn(2, 8, 6, 6).to("lockstep", memory_format=torch.channels_last)


@torch.no_grad()
def test_a_residual_block_is_its_convolutions_and_follows_its_weights(capsys):
    model, x = Residual().eval().to("lockstep", memory_format=torch.channels_last), images()
    fast = compiled(model)
    first = fast(x)
    assert calls_in(capsys.readouterr().err) == ["conv"] * 3
    assert_close(first, model(x))

    conv, norm = model.layers[1]
    changes = [
        lambda: conv.weight.data.mul_(-2),  # PyTorch's own count of versions misses this.
        lambda: norm.running_var.copy_(torch.rand(8)),
        lambda: setattr(conv.bias, "data", torch.randn(8, device="lockstep")),
        lambda: model.load_state_dict(Residual().state_dict()),
    ]
    kept = first.clone()
    for change in changes:
        before = model(x)
        change()
        assert not model(x).equal(before)
        assert_close(fast(x), model(x), rtol=1e-4, atol=1e-4)
    assert first.equal(kept)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_training_updates_running_statistics_where_they_lie(dtype, capsys):
    model = nn.Sequential(*(nn.BatchNorm2d(8) for _ in range(4))).to("lockstep", dtype)
    twin, fast = copy.deepcopy(model), compiled(model)
    first, second = images().to(dtype), images().to(dtype)
    for each in fast, twin:  # The second call changes the statistics before the first one's gradient is taken.
        (each(first).sin() + each(second).cos()).sum().backward()
    calls = calls_in(capsys.readouterr().err)
    assert "copy" not in calls
    assert calls.count("map_each") == 1  # The four counts of batches.
    assert_close(model.state_dict(), twin.state_dict())
    assert_close(model[3].weight.grad, twin[3].weight.grad)


def test_a_batch_norm_that_is_used_twice_or_shows_its_statistics():
    def twice(norm, x):
        before = norm.running_mean + 0
        return norm(norm(x) * 2), before, norm.running_var * 1

    norm, x = nn.BatchNorm2d(8).to("lockstep"), images()
    twin = copy.deepcopy(norm)
    assert_close(compiled(twice)(norm, x), twice(twin, x))
    assert_close(norm.state_dict(), twin.state_dict())


@torch.no_grad()
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_activations_after_products_agree_with_eager_mode(dtype):
    layers = nn.Conv2d(8, 16, 3), nn.SiLU(), nn.Conv2d(16, 16, 3, groups=16), nn.Hardswish(), nn.Flatten()
    model = nn.Sequential(*layers, nn.Linear(64, 40), nn.GELU(), nn.Linear(40, 8)).to("lockstep", dtype)
    x = images().to(dtype)
    assert_close(compiled(model)(x), model(x))


def test_training_takes_the_same_steps():
    model = nn.Sequential(Residual(), nn.Flatten(), nn.Dropout(0.25), nn.Linear(288, 8)).to("lockstep")
    x = images()

    def trained(model, forward):
        torch.manual_seed(1)
        optimiser = torch.optim.SGD(model.parameters(), 0.01)
        for _ in range(3):
            optimiser.zero_grad()
            forward(x).square().mean().backward()
            optimiser.step()
        return model.state_dict()

    twin = copy.deepcopy(model)
    assert_close(trained(twin, compiled(twin)), trained(model, model), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dropout", [0.0, 0.5])
def test_attention_draws_anew_and_its_gradient_follows(dropout, capsys):
    def attend(x):
        return functional.scaled_dot_product_attention(x * 2, x, x, dropout_p=dropout).sin().sum()

    x = torch.randn(1, 2, 20, 8, device="lockstep", requires_grad=True)
    fast = compiled(attend)
    for seed in range(3):
        gradients = []
        for function in (fast, attend):
            torch.manual_seed(seed)
            gradients.append(torch.autograd.grad(function(x), x))
        assert_close(*gradients)
    assert "runs by itself" not in capsys.readouterr().err


def test_random_operators_stay_in_the_graph_and_draw_as_in_eager_mode(capsys):
    def noisy(x):
        attended = functional.scaled_dot_product_attention(x, x, x, dropout_p=0.3)
        return functional.dropout(attended, 0.5) * functional.dropout(x, 0.5) + torch.randn_like(x) * x

    x = torch.randn(1, 2, 20, 8, device="lockstep", requires_grad=True)
    results = []
    for function in (compiled(noisy), noisy):
        torch.manual_seed(-1)
        first, second = function(x), function(x)  # The first one's gradient needs its own seeds.
        results.append((first, second, torch.autograd.grad(first.sum(), x), torch.rand(4, device="lockstep")))
    assert_close(*results)
    assert not results[0][0].equal(results[0][1])
    assert "runs by itself" not in capsys.readouterr().err


def test_what_a_graph_cannot_hold_runs_in_its_place(capsys):
    seen = []

    @torch.library.custom_op("tests::noted", mutates_args=())
    def noted(x: torch.Tensor) -> torch.Tensor:
        seen.append(x.sum().item())
        return x.clone()

    noted.register_fake(torch.empty_like)

    def function(x, on_cpu):
        return noted((x + 1).relu()) * 2 + (on_cpu * 3).to("lockstep") + on_cpu[0]

    fast = compiled(function, fullgraph=True)
    for value in (1.0, 2.0):
        x = torch.full([4], value)
        assert fast(x.to("lockstep"), x).tolist() == [6 * value + 2] * 4
    assert seen == [8, 12]
    assert "tests.noted.default runs by itself" in capsys.readouterr().err


def test_new_sizes_and_numbers_give_their_own_results():
    def function(x, count):
        return (x[:count] * count).softmax(-1).sum(0) / x.size(0)

    fast = compiled(function, dynamic=True)
    for rows, count in (5, 3), (9, 3), (9, 4), (5, 3):
        x = torch.randn(rows, 20, device="lockstep")
        assert_close(fast(x, count), function(x, count))


def test_inputs_that_are_written_or_share_memory():
    def function(cache, position, row, other):
        cache.index_copy_(0, position, row)
        row.mul_(2)
        return cache.sum(0) + other, cache[1]

    fast = compiled(function)
    results = []
    for run in (fast, function):
        cache, row = torch.zeros(4, 3, device="lockstep"), torch.ones(1, 3, device="lockstep")
        sums = [run(cache, torch.tensor([i], device="lockstep"), row, row[0]) for i in range(3)]
        results.append((cache, row, sums))
    assert_close(*results)


def test_an_empty_tensor_is_filled_in_pieces(capsys):
    def function(x):
        y = x.new_empty(2, 3)
        y[0], y[1] = x, -x
        return y

    assert compiled(function)(torch.ones(3, device="lockstep")).tolist() == [[1] * 3, [-1] * 3]
    assert "by itself" not in capsys.readouterr().err


def test_a_cache_is_updated_in_place(capsys):
    def function(cache, position, row):
        return cache.index_copy_(0, position, row).sum(0)

    cache = torch.zeros(4, 3, device="lockstep")
    total = compiled(function)(cache, torch.tensor([2], device="lockstep"), torch.ones(1, 3, device="lockstep"))
    assert total.tolist() == [1] * 3
    assert cache[:, 0].tolist() == [0, 0, 1, 0]
    assert "copy" not in calls_in(capsys.readouterr().err)


@pytest.mark.parametrize("dynamic", [False, True])
def test_rotary_embeddings_and_shared_heads_need_no_copies(dynamic, capsys):
    def function(q, k, angles):
        rotated = q * angles.cos() + torch.cat((-q[..., 4:], q[..., :4]), dim=-1) * angles.sin()
        shared = k[:, :, None].expand(-1, -1, 3, -1, -1).reshape(2, 6, -1, 8)
        return functional.scaled_dot_product_attention(rotated, shared, shared)

    inputs = torch.randn(2, 6, 5, 8), torch.randn(2, 2, 7, 8), torch.randn(5, 8)
    found = compiled(function, dynamic=dynamic)(*(x.to("lockstep") for x in inputs))
    assert_close(found.cpu(), function(*inputs))
    assert dynamic or calls_in(capsys.readouterr().err) == ["map", "map", "map", "attention"]


@pytest.mark.parametrize("dynamic", [False, True])
def test_results_lie_as_the_trace_expects(dynamic):
    conv, x = nn.Conv2d(8, 8, 1).to("lockstep"), images()

    def function(x):
        y, flipped = conv(x), x[0, 0].t().flip(0)
        y.flatten(1).relu_()  # Of a copy, since the channels are last.
        packed = y.contiguous()
        return y, y.flatten(1), packed, packed.as_strided([3, 5], [7, 2]) + 1, flipped, flipped.t().reshape(-1)

    found, expected = compiled(function, dynamic=dynamic)(x), function(x)
    assert_close(found, expected)
    assert [y.stride() for y in found[:3]] == [y.stride() for y in expected[:3]]


def test_slices_of_one_tensor_share_a_capture(capsys):
    def function(x):
        return x.mul_(2).sum(0), x[1]

    fast, data = compiled(function), torch.arange(48.0).view(12, 4).to("lockstep")
    for batch, expected in zip(data.split(3), data.clone().split(3), strict=True):
        assert_close(fast(batch), function(expected))
    assert capsys.readouterr().err.count("at each step") == 1
    assert data.flatten().tolist() == list(range(0, 96, 2))


def test_a_checkpoint_draws_the_same_numbers_again():
    def block(x):
        return functional.dropout(functional.scaled_dot_product_attention(x * 2, x, x), 0.5).sin()

    def function(x):
        return checkpoint(block, x, use_reentrant=False).sum()

    x, gradients = torch.randn(1, 2, 20, 8, device="lockstep", requires_grad=True), []
    for run in (compiled(function), function):
        torch.manual_seed(0)
        gradients.append((torch.autograd.grad(run(x), x), torch.rand(3, device="lockstep")))
    assert_close(*gradients)


def test_the_devices_own_kernels_are_not_traced():
    graphs = []

    def backend(module, _inputs):
        graphs.append(module)
        return module

    torch.compiler.reset()
    x = torch.arange(6.0).to("lockstep")
    assert torch.compile(lambda x: x[x > 2].sum(), backend=backend)(x).item() == 12
    assert len(graphs) <= 2


def test_mistakes_are_named():
    with pytest.raises(Exception, match="has no option 'fast'"):
        torch.compile(lambda x: x + 1, backend="lockstep", options={"fast": True})(torch.ones(1, device="lockstep"))
    with pytest.warns(UserWarning, match="No input of a compiled graph"):
        assert torch.compile(lambda x: x + 1, backend="lockstep", mode="reduce-overhead")(torch.ones(1)).item() == 2


@pytest.mark.parametrize("trains", [False, True])
@pytest.mark.parametrize("first", [(0, 4), (0, 2)])
def test_inputs_may_overlap_otherwise_on_a_later_call(first, trains):
    def step(a, b, scale):
        a.add_(1)
        return (a + b) * scale

    def outcome(function, starts):
        whole = torch.arange(12.0).to("lockstep")
        scale = torch.ones(4, device="lockstep", requires_grad=trains)
        parts = [whole[start : start + 4] if start >= 0 else whole[:4] + 20 for start in starts]
        result = function(*parts, scale)
        gradient = torch.autograd.grad(result.sum(), scale)[0].tolist() if trains else None
        return result.tolist(), whole.tolist(), gradient

    fast = compiled(step)
    for starts in first, first, (0, 1), (2, 0), (1, 3), (0, 0), (0, 4), (4, 8), (0, -1):
        is_known = starts == first or (first == (0, 4) and starts in {(4, 8), (0, -1)})
        with contextlib.nullcontext() if is_known else pytest.warns(match="overlap otherwise"):
            assert outcome(fast, starts) == outcome(step, starts)
