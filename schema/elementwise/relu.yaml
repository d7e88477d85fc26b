signature: relu(Tensor input) -> Tensor out
aliasing: any
doc: |
  Computes max(x, 0), keeping NaN. `out` may overlap `input` in any way.
