"""Times one decoding step of a compiled Llama of 1B parameters, with a static cache and a batch of 1, in bf16.

Its weights are random. The figure is how fast they are read, as a share of the speed of a large copy.
"""

import argparse
import statistics

import torch
import transformers
from sides import Side, first_step, start, timed_steps


def prepare(layers: int, cache_length: int, backend: str | None) -> int:
    """Gives the bytes of the weights."""
    config = transformers.LlamaConfig(
        vocab_size=128256,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=layers,
        num_attention_heads=32,
        num_key_value_heads=8,
        tie_word_embeddings=True,
    )
    with Side.device:
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        cache = transformers.StaticCache(config, max_cache_len=cache_length)
        token = torch.ones(1, 1, dtype=torch.long)
    with torch.no_grad():
        model(token.expand(1, 16), past_key_values=cache)

    def decode(last: torch.Tensor) -> torch.Tensor:
        following: torch.Tensor = model(last, past_key_values=cache).logits.argmax(-1)
        return following

    compiled = torch.compile(decode, backend=backend, fullgraph=True) if backend else decode

    @torch.no_grad()
    def step() -> torch.Tensor:
        return token.copy_(compiled(token))[0]

    Side.step = step
    return sum(weight.nbytes for weight in model.parameters())


def copy_bandwidth() -> float:
    source, target = (torch.ones(1 << 28, device=Side.device) for _ in range(2))
    Side.step = lambda: target.copy_(source)[:1]
    first_step()
    return 2 * source.nbytes / statistics.median(timed_steps(10) for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--device", choices=["lockstep", "cuda"], default="lockstep", help="cuda uses Inductor")
    parser.add_argument("--layers", type=int, default=16)
    parser.add_argument("--cache", type=int, default=1024, help="its length")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=40, help="in each round")
    options = parser.parse_args()

    start(options.device)
    bandwidth = copy_bandwidth()
    weights = prepare(options.layers, options.cache, "inductor" if options.device == "cuda" else "lockstep")
    first, _ = first_step()
    seconds = statistics.median(timed_steps(options.steps) for _ in range(options.rounds))
    print(
        f"a step takes {1e3 * seconds:.2f} ms, and reads the weights at {weights / seconds / bandwidth:.0%}",
        f"of a copy's {bandwidth / 1e12:.2f} TB/s; the first took {first:.1f} s",
    )


if __name__ == "__main__":
    main()
