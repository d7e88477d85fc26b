transport: torch
platforms: [metax]
implementations:
  - operator: flash_attn_varlen_func
    slot: 16
    library: flash_attn_metax
    symbol: linked::metax::FlashAttnVarlenFunc
    sources: [flash_attn_varlen_func.cc]
    required_symbols:
      - >-
        mha_varlen_fwd(at::Tensor&, at::Tensor const&, at::Tensor const&,
        std::optional<at::Tensor>&, at::Tensor const&, at::Tensor const&,
        std::optional<at::Tensor>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor>&, std::optional<at::Tensor>&, int, int, float, float, bool,
        bool, int, int, float, bool, std::optional<at::Generator>
        {|, std::optional<at::Tensor>&|, std::optional<at::Tensor>&, bool})
  - operator: flash_attn_with_kvcache
    slot: 16
    library: flash_attn_metax
    symbol: linked::metax::FlashAttnWithKvcache
    sources: [flash_attn_with_kvcache.cc]
    required_symbols:
      - >-
        mha_fwd_kvcache(at::Tensor&, at::Tensor const&, at::Tensor const&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor const>&,
        std::optional<at::Tensor const>&, std::optional<at::Tensor>&,
        std::optional<at::Tensor>&, std::optional<at::Tensor>&, float, bool, int, int, float,
        bool, int{|, std::optional<at::Tensor>&})
