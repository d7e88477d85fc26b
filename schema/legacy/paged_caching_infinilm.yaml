signature: >-
  paged_caching_infinilm(Tensor k, Tensor v, Tensor slot_mapping, Tensor! k_cache, Tensor! v_cache)
adapts: reshape_and_cache_flash
doc: |
  Deprecated: use `reshape_and_cache_flash`. Here the caches are [blocks, H, block size, D].
