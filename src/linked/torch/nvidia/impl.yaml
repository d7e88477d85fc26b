transport: torch
platforms: [nvidia]
implementations:
  - operator: flash_attn_varlen_func
    slot: 16
    library: flash_attn
    symbol: linked::nvidia::FlashAttnVarlenFunc
    sources: [flash_attn_varlen_func.cc]
    required_symbols:
      - >-
        flash::mha_varlen_fwd(at::Tensor&, at::Tensor const&, at::Tensor const&,
        std::optional<at::Tensor>&, at::Tensor const&, at::Tensor const&,
        std::optional<at::Tensor>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor>&, std::optional<at::Tensor>&, int, int, float, float, bool,
        bool, int, int, float, bool, std::optional<at::Generator>)
  - operator: flash_attn_with_kvcache
    slot: 16
    library: flash_attn
    symbol: linked::nvidia::FlashAttnWithKvcache
    sources: [flash_attn_with_kvcache.cc]
    required_symbols:
      - >-
        flash::mha_fwd_kvcache(at::Tensor&, at::Tensor const&, at::Tensor const&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor>&,
        std::optional<at::Tensor>&, std::optional<at::Tensor>&, float, bool, int, int, float,
        bool, int)
