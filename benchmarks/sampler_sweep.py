"""The samplers over settings, sizes and spreads of logits. Run it after installing, on a GPU."""

import sys
from collections.abc import Callable, Sequence
from functools import partial

import torch

from infiniops.bench import serving_sampler as cases
from infiniops.bench.case import DEVICE, OURS, Case
from infiniops.bench.serving_sampler import ALL_FILTERS, SPREADS, TOP_P, Filters
from infiniops.bench.timing import measure
from infiniops.tables import format_table

_SHAPES = [(rows, vocabulary) for rows in (1, 64) for vocabulary in (128256, 262144)]

Cases = Callable[[int, int], list[Case]]  # For some rows, and a vocabulary.


def _draws(filters: Filters, spreads: Sequence[float] = SPREADS, **more: bool) -> Cases:
    return lambda rows, vocabulary: [
        cases.sample_tokens(rows, vocabulary, filters, each, **more) for each in spreads
    ]


def _step(case: Callable[[int, int], Case]) -> Cases:
    return lambda *shape: [case(*shape)]


_DRAWS = {
    "no filter": _draws(Filters()),
    "top-p": _draws(TOP_P),
    **{f"top-k {k}, top-p": _draws(Filters(k, TOP_P.top_p)) for k in (50, 200, 1024, 5000)},
    "min-p": _draws(Filters(min_p=0.02)),
    "top-p, adjusted": _draws(TOP_P, adjusts=True),
    "all three, adjusted": _draws(ALL_FILTERS, adjusts=True),
    "the same, with logprobs": _draws(ALL_FILTERS, adjusts=True, reports=True),
    **{f"top-p, deviation {each}": _draws(TOP_P, [each]) for each in (0.1, 0.01)},
}
_STEPS = {
    "adjust_logits": _step(cases.adjust_logits),
    "filter_logits, top-p": _step(partial(cases.filter_logits, filters=TOP_P)),
    "filter_logits, top-k": _step(partial(cases.filter_logits, filters=Filters(50))),
    "token_logprobs": _step(cases.token_logprobs),
    "rejection_sample": _step(cases.rejection_sample),
}


def _cell(all_cases: list[Case], skipped_peers: list[str]) -> str:
    timings = [measure(case, skipped_peers).seconds for case in all_cases]
    ours = [each.pop(OURS) for each in timings]
    cell = f"{max(ours) * 1e6:.1f}"
    if all(timings):
        speeds = (min(peers.values()) / own for peers, own in zip(timings, ours, strict=True))
        cell += f" ({min(speeds):.2f}x)"
    return cell


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("the sweep needs a GPU")
    DEVICE.set("cuda")
    print("Our longest time over the spreads, in us, and our least speed over the best peer's.\n")
    titles = ["case", *(f"{rows}x{vocabulary}" for rows, vocabulary in _SHAPES)]
    for table, skipped_peers in ((_DRAWS, ["torch"]), (_STEPS, [])):
        rows = [
            [name, *(_cell(each(*shape), skipped_peers) for shape in _SHAPES)]
            for name, each in table.items()
        ]
        print(format_table(titles, rows), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
