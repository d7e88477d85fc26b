transport: torch
implementations:
  - operator: rms_norm
    platforms: [cpu]
    slot: 16
    library: vllm_cpu
    symbol: linked::vllm::RmsNorm
    sources: [rms_norm.cc]
    operator_schema: _C::rms_norm(Tensor! out, Tensor input, Tensor? weight, float epsilon) -> ()
    dispatch_key: CPU
  - operator: silu_and_mul
    platforms: [cpu]
    slot: 16
    library: vllm_cpu
    symbol: linked::vllm::SiluAndMul
    sources: [silu_and_mul.cc]
    operator_schema: _C::silu_and_mul(Tensor! out, Tensor input) -> ()
    dispatch_key: CPU
  - operator: rms_norm
    platforms: [nvidia]
    slot: 16
    library: vllm
    symbol: linked::vllm::RmsNorm
    sources: [rms_norm.cc]
    operator_schema: _C::rms_norm(Tensor! result, Tensor input, Tensor? weight, float epsilon) -> ()
    dispatch_key: CUDA
  - operator: silu_and_mul
    platforms: [nvidia]
    slot: 16
    library: vllm
    symbol: linked::vllm::SiluAndMul
    sources: [silu_and_mul.cc]
    operator_schema: _C::silu_and_mul(Tensor! result, Tensor input) -> ()
    dispatch_key: CUDA
  - operator: topk_softmax
    platforms: [nvidia]
    slot: 16
    library: vllm_moe
    symbol: linked::vllm::TopkSoftmax
    sources: [topk_softmax.cc]
    operator_schema:
      - >-
        _moe_C::topk_softmax(Tensor! topk_weights, Tensor! topk_indices,
        Tensor! token_expert_indices, Tensor gating_output, bool renormalize, Tensor? bias) -> ()
      - >-
        _moe_C::topk_softmax(Tensor! topk_weights, Tensor! topk_indices,
        Tensor! token_expert_indices, Tensor gating_output, bool renormalize, Tensor? bias,
        Tensor? is_padding) -> ()
    dispatch_key: CUDA
