signature: copy(Tensor src, bool non_blocking) -> Tensor out
aliasing: exact
doc: |
  Broadcasts `src` to `out`, which has the same dtype and device. `non_blocking` has no effect.
