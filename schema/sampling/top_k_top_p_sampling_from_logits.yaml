signature: >-
  top_k_top_p_sampling_from_logits(Tensor logits, Tensor(int)? top_k=0, Tensor(float)? top_p=1.0,
  Tensor? indices, str filter_apply_order="top_k_first", bool deterministic=True,
  bool check_nan=False, Tensor|int? seed, Tensor|int? offset, Tensor|float? temperature)
  -> Tensor out
shorthands:
  - >-
    top_k_top_p_sampling_from_logits(Tensor logits, Tensor(int)? top_k=0, Tensor(float)? top_p=1.0,
    Tensor? indices, str filter_apply_order, bool deterministic, bool check_nan, Tensor|int? seed,
    Tensor|int? offset) -> Tensor out
host_tensors: [top_k, top_p, seed, offset, temperature]
outputs:
  out: new([logits.shape[0]], int32) if indices is None else new(indices.shape, indices.dtype)
doc: |
  Draws a token from each row of `logits` [B, V], or from the rows that `indices` names.
  "top_k_first" keeps the top_k[b] largest, then the fewest of those whose share of their mass
  reaches top_p[b]; "joint" measures the share against the whole row. A `top_k` or a `top_p` of 0
  keeps every token. The lower index wins ties, NaN counts as -inf, and a temperature of 0 is
  greedy. Output r takes draw offset + r of the seed's stream, the same on every device. Parameters
  may be numbers, or tensors on the host or on the device; with `offset` on the device, advancing it
  gives each replay of a CUDA graph fresh draws.
example: |
  >>> logits = np.float32([[0, 9, 1], [8, 0, 2]])
  >>> ops.top_k_top_p_sampling_from_logits(
  ...     logits, top_k=50, top_p=0.9, temperature=0.7, seed=1).tolist()
  [1, 0]
