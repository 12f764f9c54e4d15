"""The _foreach_ operators, and the fused optimisers on several tensors."""

import pytest
import torch
from torch.testing import assert_close

SHAPES = [(3, 5), (1,), (70,), (2, 3, 4, 5), (), (0, 3), (2, 3, 1, 1), *[(size,) for size in range(2, 40)]]


def mixed_list(device, seed):
    """Mostly alike, with a few of another type or layout between them."""
    generator = torch.Generator().manual_seed(seed)
    tensors = [(torch.rand(shape, generator=generator) + 0.5).to(device) for shape in SHAPES]
    tensors[3] = tensors[3].to(memory_format=torch.channels_last if seed != 2 else torch.contiguous_format)
    tensors[10], tensors[11] = tensors[10].half(), tensors[11].repeat(2)[::2]
    tensors[12] = torch.cat([tensors[12][:1], tensors[12]])[1:]
    return tensors


def calls_of_library(work):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        work()
    return sum(event.name.startswith("lockstep::map") for event in profile.events())


@pytest.mark.parametrize(
    "work",
    [
        lambda a, b, c: torch._foreach_sqrt(a),
        lambda a, b, c: torch._foreach_add(a, b, alpha=3),
        lambda a, b, c: torch._foreach_mul_(a, b[4]),
        lambda a, b, c: torch._foreach_div_(a, [1 + i // 20 for i in range(len(a))]),
        lambda a, b, c: torch._foreach_addcmul_(a, b, b[:20] + c[20:], 0.25),
        lambda a, b, c: torch._foreach_addcdiv(a, b, c, [-0.5] * 30 + [2.0] * (len(a) - 30)),
        lambda a, b, c: torch._foreach_lerp_(a, b, 0.1),
        lambda a, b, c: torch._foreach_add_(a + a[20:] + a[-1:], 1),
    ],
)
def test_lists_agree_with_the_cpu(work):
    def outcome(device):
        lists = [mixed_list(device, seed) for seed in range(3)]
        made = work(*lists) or []
        return [x.cpu() for x in [*made, *lists[0]]], [x._version for x in lists[0]]

    (found, versions), (expected, expected_versions) = outcome("lockstep"), outcome("cpu")
    assert_close(found, expected, check_stride=False)
    assert versions == expected_versions


@pytest.mark.parametrize("options", [{"foreach": True}, {"fused": True}])
def test_an_optimiser_takes_many_tensors_in_each_call(options):
    def stepped(device, options):
        weights = [torch.linspace(-1, 1, size).to(device).requires_grad_() for size in range(2, 62)]
        optimiser = torch.optim.AdamW(weights, 0.1, **options)
        for weight in weights:
            weight.grad = weight.detach().cos()
        optimiser.step()
        return calls_of_library(optimiser.step), [weight.detach().cpu() for weight in weights]

    calls, found = stepped("lockstep", options)
    assert 0 < calls < 60
    assert_close(found, stepped("cpu", {})[1])
