signature: silu_and_mul(Tensor input) -> Tensor out
doc: |
  Maps [..., 2H] to [..., H]: silu of the first half of each row, times the second half.
