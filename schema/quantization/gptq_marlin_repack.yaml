signature: >-
  gptq_marlin_repack(Tensor b_q_weight, Tensor perm, int size_k, int size_n, int num_bits,
  bool is_a_8bit) -> Tensor out
outputs:
  out: new([size_k // 16, size_n * num_bits // 2], int32)
doc: |
  Moves the codes of GPTQ's `qweight`, int32 [K * num_bits / 32, N], into the layout of Marlin's
  kernels. Ours take `pack_gptq`'s. `num_bits` is 4 or 8, N a multiple of 64, and K one of 16, or
  with `is_a_8bit`, for 8-bit activations, of 32. `perm` is empty, or without `is_a_8bit` gives the
  stored channel of each of Marlin's: argsort(g_idx), as int32. One that is out of range raises on
  the CPU, and gives codes of 0 on a GPU.
