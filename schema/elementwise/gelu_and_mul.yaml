signature: gelu_and_mul(Tensor input, str approximate="none") -> Tensor out
more_shorthands:
  - gelu_and_mul(Tensor input) -> Tensor out
outputs:
  out: new([*input.shape[:-1], input.shape[-1] // 2])
doc: |
  Maps [..., 2H] to [..., H]: `gelu` of the first half of each row, times the second half.
example: |
  >>> ops.gelu_and_mul(np.float32([0, 100, 3, 3]), "tanh").tolist()
  [0.0, 300.0]
