platforms: [nvidia]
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
