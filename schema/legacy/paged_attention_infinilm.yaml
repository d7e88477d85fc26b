signature: >-
  paged_attention_infinilm(Tensor q, Tensor k_cache, Tensor v_cache, Tensor block_tables, Tensor
  seq_lens, Tensor? alibi_slopes, float32 scale) -> Tensor out
doc: |
  Deprecated: use `flash_attn_with_kvcache`. Here `q` is [B, H, D], and the caches are [blocks, Hk,
  block size, D].
