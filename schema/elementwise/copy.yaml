signature: copy(Tensor src, bool non_blocking=False) -> Tensor out
aliasing: {out: [src]}
doc: |
  Broadcasts `src` to `out`, which has the same dtype and device. `non_blocking` has no effect.
