platforms: [nvidia]
sm90a_sources: [chunked/kernel.cu, ../../tensor_map.cc]
implementations:
  - operator: chunk_gated_delta_rule
    slot: 0
    symbol: nvidia::ChunkGatedDeltaRule
    sources:
      - chunk_gated_delta_rule.cc
      - choice.cc
      - src/native/cuda/ops/recurrent/delta_recurrence.cu
