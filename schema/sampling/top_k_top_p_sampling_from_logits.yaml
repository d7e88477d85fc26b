signature: >-
  top_k_top_p_sampling_from_logits(Tensor logits, Tensor top_k, Tensor top_p, Tensor? indices,
  str filter_apply_order, bool deterministic, bool check_nan, Tensor|int? seed, Tensor|int? offset,
  Tensor|float? temperature) -> Tensor out
shorthands:
  - signature: >-
      top_k_top_p_sampling_from_logits(Tensor logits, Tensor top_k, Tensor top_p, Tensor? indices,
      str filter_apply_order, bool deterministic, bool check_nan, Tensor|int? seed,
      Tensor|int? offset) -> Tensor out
host_tensors: [top_k, top_p, seed, offset, temperature]
doc: |
  Draws a token from each row of `logits` [B, V], or from the rows that `indices` names.
  "top_k_first" keeps the top_k[b] largest, then the fewest of those whose share of their mass
  reaches top_p[b]; "joint" measures the share against the whole row. The lower index wins ties,
  NaN counts as -inf, and a temperature of 0 is greedy. Output r takes draw offset + r of the
  seed's stream, the same on every device. Parameters may be on the host or on the device; with
  `offset` on the device, advancing it gives each replay of a CUDA graph fresh draws.
