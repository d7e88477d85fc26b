signature: geglu(Tensor input, Tensor gate, str approximate="none") -> Tensor out
aliasing: {out: [input, gate]}
doc: |
  Computes input * gelu(gate), rounded once. `approximate` is `gelu`'s.
