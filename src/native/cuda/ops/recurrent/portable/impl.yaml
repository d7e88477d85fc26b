platforms: [portable]
implementations:
  - operator: chunk_gated_delta_rule
    slot: 0
    symbol: cuda::RunDeltaRecurrence
    sources: [../delta_recurrence.cu]
