platforms: [cpu, cuda]
shared_sources: [../../temporaries.cc]
implementations:
  - operator: awq_marlin_repack
    slot: 0
    symbol: shared::AwqMarlinRepack
    sources: [awq_marlin_repack.cc, marlin_repack.cu]
  - operator: gptq_marlin_repack
    slot: 0
    symbol: shared::GptqMarlinRepack
    sources: [gptq_marlin_repack.cc, marlin_repack.cu]
  - operator: pack_awq
    slot: 0
    symbol: shared::PackAwq
    sources: [pack_awq.cc, pack.cu]
  - operator: pack_compressed
    slot: 0
    symbol: shared::PackCompressed
    sources: [pack_compressed.cc, pack.cu]
  - operator: pack_gguf
    slot: 0
    symbol: shared::PackGguf
    sources: [pack_gguf.cu]
  - operator: pack_gptq
    slot: 0
    symbol: shared::PackGptq
    sources: [pack_gptq.cc, pack.cu]
  - operator: per_tensor_dequant_i8
    slot: 0
    symbol: shared::PerTensorDequantI8
    sources: [per_tensor_dequant_i8.cu]
  - operator: quantize_weight
    slot: 0
    symbol: shared::QuantizeWeight
    sources: [quantize_weight.cu]
  - operator: quantized_embedding
    slot: 0
    symbol: shared::QuantizedEmbedding
    sources: [quantized_embedding.cu]
