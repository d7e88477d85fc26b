signature: >-
  chunk_gated_delta_rule(Tensor q, Tensor k, Tensor v, Tensor g, Tensor beta, Tensor! initial_state,
  Tensor? cu_seqlens, Tensor? initial_state_indices, Tensor? final_state_indices,
  bool use_qk_l2norm=False, int chunk_size=64, float32? scale, Tensor? has_initial_state,
  int pad_slot_id=-1) -> Tensor out, Tensor? final_state
more_shorthands:
  - >-
    chunk_gated_delta_rule(Tensor q, Tensor k, Tensor v, Tensor g, Tensor beta,
    Tensor! initial_state, Tensor? cu_seqlens, Tensor? initial_state_indices,
    Tensor? final_state_indices, Tensor! out, Tensor!? final_state, bool use_qk_l2norm=False,
    int chunk_size=64)
written_only_with: {initial_state: final_state_indices}
outputs:
  out: new(v.shape)
  final_state: >-
    new([q.shape[0] if cu_seqlens is None else cu_seqlens.shape[0] - 1, *initial_state.shape[1:]],
    initial_state.dtype) if final_state_indices is None else None
doc: |
  Linear attention by the gated delta rule, over `q` and `k` [B, T, Hk, Dk], `v` [B, T, H, Dv], and
  `g` and `beta` [B, T, H]. For each token, a head's state S [Dv, Dk] is multiplied by e^g, gains
  beta (v - S k) k^T, and gives scale * S q. `scale` defaults to 1 / sqrt(Dk), and Dk is at most 256.
  H is a multiple of Hk, and head h has the keys of head h // (H / Hk). `q`, `k` and `v` share a
  dtype; `g`, `beta` and the states may each be float32, float16 or bfloat16.
  `use_qk_l2norm` first divides q and k by sqrt(sum of squares + 1e-6).
  A `chunk_size` of 1 goes token by token, in float32. With any other, products may take 16 bits.
  A request is a row of the batch, or with B = 1 the tokens between neighbours in `cu_seqlens`.
  Request r starts from row initial_state_indices[r], by default r, of `initial_state`
  [P, H, Dv, Dk], or from zeros where the bool has_initial_state[r] is false. Its last state goes to
  row final_state_indices[r] of the same pool, or else to row r of `final_state`. A request with an
  index that is negative or `pad_slot_id` is skipped.
example: |
  >>> k = np.float32([1, 0, 1, 0]).reshape(1, 2, 1, 2)  # The same key twice.
  >>> v = np.float32([5, 7]).reshape(1, 2, 1, 1)
  >>> g = np.zeros((1, 2, 1), np.float32)
  >>> state = np.zeros((1, 1, 1, 2), np.float32)
  >>> out, state = ops.chunk_gated_delta_rule(k, k, v, g, g + 1, state, scale=1)
  >>> out.ravel().tolist(), state.ravel().tolist()  # 7 has replaced 5.
  ([5.0, 7.0], [7.0, 0.0])
