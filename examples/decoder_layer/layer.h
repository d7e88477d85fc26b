// One Llama layer over a prompt, in six calls.

#pragma once

#include <infini/ops.h>

namespace ops = infini::ops;

struct Layer {
  ops::Tensor attention_norm;
  ops::Tensor qkv;  // The three projections, stacked.
  ops::Tensor attention_out;
  ops::Tensor mlp_norm;
  ops::Tensor gate_up;
  ops::Tensor down;
  ops::Tensor key_cache;  // [pages, page size, KV heads, head size]
  ops::Tensor value_cache;
};

struct Prompt {
  ops::Tensor positions;
  ops::Tensor slots;    // Where each token's key and value go.
  ops::Tensor offsets;  // Where each sequence starts, and the last one ends.
  ops::Tensor block_table;
  ops::Tensor cos_sin;
};

// A row for each token.
struct Activations {
  ops::Tensor hidden;
  ops::Tensor qkv;
  ops::Tensor attended;
  ops::Tensor gated;
};

// `count` of the heads in each row, from `first` on.
inline ops::Tensor Heads(const ops::Tensor& rows, size_t first, size_t count,
                         size_t size) {
  return {rows.data<char>() + first * size * rows.element_size(),
          {rows.size(0), count, size},
          rows.dtype(),
          rows.device(),
          {rows.stride(0), static_cast<ops::Tensor::Stride>(size), 1}};
}

// Updates `x.hidden` and the caches, on the handle's stream.
inline void Forward(const ops::Handle& handle, const Layer& layer,
                    const Prompt& prompt, const Activations& x) {
  constexpr float kEps = 1e-6F;
  const ops::Config slot;
  const std::nullopt_t none = std::nullopt;
  const auto tokens = static_cast<int64_t>(x.hidden.size(0));
  const size_t size = layer.key_cache.size(3);
  const size_t kv_heads = layer.key_cache.size(2);
  const size_t heads = x.attended.size(1) / size;
  const ops::Tensor q = Heads(x.qkv, 0, heads, size);
  const ops::Tensor k = Heads(x.qkv, heads, kv_heads, size);
  const ops::Tensor v = Heads(x.qkv, heads + kv_heads, kv_heads, size);

  ops::FusedLinear::Call(handle, slot, x.hidden, layer.qkv, none,
                         layer.attention_norm, none, kEps, false, x.qkv);
  ops::RotaryAndCache::Call(handle, slot, prompt.positions, q, k, v, none, none,
                            prompt.cos_sin, prompt.slots, kEps, true,
                            layer.key_cache, layer.value_cache);
  ops::FlashAttnVarlenFunc::Call(
      handle, slot, q, layer.key_cache, layer.value_cache, prompt.offsets,
      prompt.offsets, none, prompt.block_table, tokens, tokens, 0.0, none,
      /*causal=*/true, {-1, -1}, 0.0, false, false,
      Heads(x.attended, 0, heads, size), none, none);
  ops::FusedLinear::Call(handle, slot, x.attended, layer.attention_out, none,
                         none, x.hidden, kEps, false, x.hidden);
  ops::FusedLinear::Call(handle, slot, x.hidden, layer.gate_up, none,
                         layer.mlp_norm, none, kEps, /*gated=*/true, x.gated);
  ops::FusedLinear::Call(handle, slot, x.gated, layer.down, none, none,
                         x.hidden, kEps, false, x.hidden);
}
