signature: >-
  awq_marlin_repack(Tensor b_q_weight, int size_k, int size_n, int num_bits, bool is_a_8bit)
  -> Tensor out
outputs:
  out: new([size_k // 16, size_n * num_bits // 2], int32)
doc: |
  `gptq_marlin_repack` for AWQ's `qweight`, int32 [K, N * num_bits / 32].
