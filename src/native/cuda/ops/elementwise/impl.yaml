platforms: [cuda]
implementations:
  - operator: add
    slot: 0
    symbol: cuda::Add
    sources: [add.cu]
  - operator: mul
    slot: 0
    symbol: cuda::Mul
    sources: [mul.cu]
  - operator: cast
    slot: 0
    symbol: cuda::Cast
    sources: [cast.cc, cast_tensor.cu]
  - operator: copy
    slot: 0
    symbol: cuda::Copy
    sources: [copy.cc, copy_tensor.cu]
  - operator: silu_and_mul
    slot: 0
    symbol: cuda::SiluAndMul
    sources: [silu_and_mul.cu]
  - operator: relu
    slot: 0
    symbol: cuda::Relu
    sources: [relu.cu, copy_tensor.cu]
  - operator: sigmoid
    slot: 0
    symbol: cuda::Sigmoid
    sources: [sigmoid.cu]
  - operator: silu
    slot: 0
    symbol: cuda::Silu
    sources: [silu.cu]
  - operator: gelu
    slot: 0
    symbol: cuda::Gelu
    sources: [gelu.cu]
  - operator: swiglu
    slot: 0
    symbol: cuda::Swiglu
    sources: [swiglu.cu]
  - operator: fill
    slot: 0
    symbol: cuda::Fill
    sources: [fill.cu, cast_tensor.cu]
  - operator: geglu
    slot: 0
    symbol: cuda::Geglu
    sources: [geglu.cu]
  - operator: swigluoai_and_mul
    slot: 0
    symbol: cuda::SwigluoaiAndMul
    sources: [swigluoai_and_mul.cu]
  - operator: quick_gelu
    slot: 0
    symbol: cuda::QuickGelu
    sources: [quick_gelu.cu]
  - operator: softcap
    slot: 0
    symbol: cuda::Softcap
    sources: [softcap.cu]
  - operator: mul_scalar
    slot: 0
    symbol: cuda::MulScalar
    sources: [mul_scalar.cu]
