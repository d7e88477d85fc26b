signature: >-
  causal_conv1d(Tensor qkv, Tensor weight, Tensor! conv_state, Tensor? bias, Tensor? cu_seqlens,
  Tensor? initial_state_indices, Tensor? final_state_indices, bool silu=False,
  Tensor? has_initial_state, int pad_slot_id=-1) -> Tensor out, Tensor? final_conv_state
shorthands:
  - >-
    causal_conv1d(Tensor qkv, Tensor weight, Tensor! conv_state, Tensor? bias, Tensor? cu_seqlens,
    Tensor? initial_state_indices, Tensor? final_state_indices) -> Tensor out,
    Tensor? final_conv_state
written_only_with: {conv_state: final_state_indices}
outputs:
  final_conv_state: >-
    new([qkv.shape[0] if cu_seqlens is None else cu_seqlens.shape[0] - 1, *conv_state.shape[1:]])
    if final_state_indices is None else None
doc: |
  A depthwise convolution along the tokens of `qkv` [B, T, C], by `weight` [C, 1, W] with W up to 8,
  then `bias` [C], then `silu` if asked. The last tap is the token's own. A row of `conv_state`
  [P, C, W - 1] holds the inputs before a request's first, oldest first. Requests and their states
  are addressed as in `chunk_gated_delta_rule`. All the floats share a dtype.
example: |
  >>> weight = np.float32([[[1, 10, 100, 1000]]])
  >>> state = np.float32([[[1, 2, 3]]])
  >>> out, state = ops.causal_conv1d(np.float32([[[4]]]), weight, state)
  >>> out.item(), state.tolist()
  (4321.0, [[[2.0, 3.0, 4.0]]])
