signature: >-
  scaled_dot_product_attention(Tensor query, Tensor key, Tensor value, Tensor? attn_mask, float
  dropout_p=0.0, bool is_causal=False, float? scale, bool enable_gqa=False) -> Tensor out
shorthands:
  - signature: scaled_dot_product_attention(Tensor query, Tensor key, Tensor value) -> Tensor out
    fills: {dropout_p: 0.0, is_causal: false, enable_gqa: false}
doc: |
  As torch's: [..., H, L, E], [..., Hk, S, E] and [..., Hk, S, Ev] give [..., H, L, Ev]. Causal
  masks align at the top left. A bool or uint8 `attn_mask` keeps where it is true, and a float one
  is added. Only the ATen slots have dropout.
