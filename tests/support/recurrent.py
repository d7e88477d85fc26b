"""Requests for the recurrent operators, and the delta rule in float64."""

import itertools

import torch

from support.accuracy import exact


def delta_rule(q, k, v, g, beta, state, normalizes=True, scale=None):
    """Of one request, with no batch dimension."""
    q, k, v, g, beta, state = map(exact, (q, k, v, g, beta, state))
    if normalizes:
        q, k = (x / (x.square().sum(-1, keepdim=True) + 1e-6).sqrt() for x in (q, k))
    q, k = (x.repeat_interleave(v.shape[1] // x.shape[1], 1) for x in (q, k))
    out = torch.empty_like(v)
    for t in range(len(v)):
        state = state * g[t].exp()[:, None, None]
        error = v[t] - torch.einsum("hvk,hk->hv", state, k[t])
        state = state + torch.einsum("h,hv,hk->hvk", beta[t], error, k[t])
        out[t] = torch.einsum("hvk,hk->hv", state, q[t]) * (scale or q.shape[-1] ** -0.5)
    return out, state


class Requests:
    """A random batch, ragged or not, and a random way to address a pool of 9 states."""

    def __init__(self, arena, lengths, may_be_ragged=True):
        self.arena, self.count, self.options = arena, arena.choice(1, 3, 4), {}
        index_dtype = arena.choice(torch.int32, torch.int64)

        def give(name, values, dtype=index_dtype):
            self.options[name] = arena.place(torch.tensor(values, dtype=dtype))
            return values

        if may_be_ragged and arena.flag():
            ends = itertools.accumulate(arena.choice(*lengths) for _ in range(self.count))
            offsets = give("cu_seqlens", [0, *ends])
            self.shape = 1, offsets[-1]
            self.tokens = [(0, slice(*each)) for each in itertools.pairwise(offsets)]
        else:
            self.shape = self.count, arena.choice(*lengths)
            self.tokens = [(r, slice(None)) for r in range(self.count)]
        self.sources, self.targets = list(range(self.count)), None
        self.resumes = [True] * self.count
        if arena.flag():
            rows = arena.permutation(9).tolist()
            self.options["pad_slot_id"] = rows.pop()
            padded = [arena.choice(x, x, x, -1, self.options["pad_slot_id"]) for x in rows]
            self.sources = give("initial_state_indices", padded[: self.count])
            if arena.flag():
                moved = [arena.choice(rows[r], padded[4 + r]) for r in range(self.count)]
                self.targets = give("final_state_indices", moved)
        if arena.flag():
            flags = [arena.flag() for _ in range(self.count)]
            self.resumes = give("has_initial_state", flags, arena.choice(torch.bool, torch.uint8))

    def states(self, shape, dtype):
        """The pool, and the final states if they go elsewhere."""
        pool = self.arena.random([9, *shape], dtype, written=self.targets is not None)
        return pool, None if self.targets else self.arena.output([self.count, *shape], dtype)

    def expect(self, step, pool, out, final):
        """`step(tokens, state)` gives a request's outputs and its last state."""
        out, final = exact(out), exact(pool if final is None else final)
        for r, source in enumerate(self.sources):
            target = self.targets[r] if self.targets else r
            if {source, target if self.targets else 9} & {-1, self.options.get("pad_slot_id")}:
                continue
            state = exact(pool[source]) * self.resumes[r]
            out[self.tokens[r]], final[target] = step(self.tokens[r], state)
        return out, final


def prompt(device, tokens, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    shapes = (1, 128), (1, 128), (2, 128), (2,), (2,)
    q, k, v, g, beta = (torch.randn(1, tokens, *x, generator=generator).to(device) for x in shapes)
    state = torch.randn(1, 2, 128, 128, generator=generator).to(device)
    return [q.to(dtype), k.to(dtype), v.to(dtype), -g.abs() / 8, beta.sigmoid()], state
