signature: >-
  paged_attention_prefill_infinilm(Tensor q, Tensor k_cache, Tensor v_cache, Tensor block_tables,
  Tensor seq_lens, Tensor cum_seq_lens_q, Tensor? alibi_slopes, float32 scale) -> Tensor out
doc: |
  Deprecated: use `flash_attn_varlen_func`. This is causal, over caches [blocks, Hk, block size, D],
  and `seq_lens` counts each sequence's keys.
