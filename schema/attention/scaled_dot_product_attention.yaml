signature: >-
  scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask,
  float dropout_p=0.0, bool is_causal=False, float? scale, bool enable_gqa=False) -> Tensor out
shorthands:
  - scaled_dot_product_attention(Tensor query, Tensor key, Tensor value) -> Tensor out
outputs:
  out: >-
    new([*broadcast(query.shape[:-3], key.shape[:-3], value.shape[:-3]),
    *query.shape[-3:-1], value.shape[-1]]) if enable_gqa else
    new([*broadcast(query.shape[:-2], key.shape[:-2], value.shape[:-2]),
    query.shape[-2], value.shape[-1]])
doc: |
  As torch's: [..., H, L, E], [..., Hk, S, E] and [..., Hk, S, Ev] give [..., H, L, Ev]. Causal
  masks align at the top left. A bool or uint8 `attn_mask` keeps where it is true, and a float one
  is added. Only the ATen slots have dropout. Pass `attn_mask` by name: a fourth and last tensor
  that is like the result is taken as `out`.
example: |
  >>> query = key = np.zeros((2, 8), np.float32)
  >>> value, mask = np.float32([[2], [4]]), np.array([[1, 1], [0, 1]], bool)
  >>> ops.scaled_dot_product_attention(query, key, value, attn_mask=mask)
  array([[3.],
         [4.]], dtype=float32)
