#ifndef INFINI_OPS_NATIVE_CPU_OPS_RECURRENT_STATE_TILE_H_
#define INFINI_OPS_NATIVE_CPU_OPS_RECURRENT_STATE_TILE_H_

// Some value channels of one head's state in the delta rule. They lie along the
// lanes, so no sum crosses a vector, and the tile stays in the L1 cache.

#include "core/views.h"
#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Enough independent sums to hide the latency of a multiply-add.
inline constexpr int kTileVectors = kLanes == 16 ? 2 : 4;
inline constexpr int kTileWidth = kTileVectors * kLanes;

// A tile has one for each key channel.
struct TileRow {
  Vec vectors[kTileVectors];
};

// One token of one head, in float.
struct DeltaToken {
  float* query;
  float* key;
  float* values;  // Then its outputs.
  float decay;
  float beta;
};

// Takes the tile of the values from `first` on through `count` tokens. One pass
// updates it, and multiplies it by the query and by the next token's key.
inline void Advance(TileRow* tile, int64_t key_size, int64_t first,
                    const DeltaToken* tokens, int count) {
  Vec recalled[kTileVectors] = {};
  for (int64_t j = 0; j < key_size; ++j) {
    const Vec key = Splat(tokens[0].key[j]);
#pragma GCC unroll 4
    for (int i = 0; i < kTileVectors; ++i)
      recalled[i] = MulAdd(tile[j].vectors[i], key, recalled[i]);
  }
  for (int t = 0; t < count; ++t) {
    const DeltaToken token = tokens[t];
    const float* const next_key = tokens[Min(t + 1, count - 1)].key;
    float* const values = token.values + first;
    const Vec decay = Splat(token.decay);
    Vec delta[kTileVectors];
    Vec out[kTileVectors] = {};
#pragma GCC unroll 4
    for (int i = 0; i < kTileVectors; ++i) {
      delta[i] =
          MulAdd(recalled[i], -decay, Load(values + i * kLanes)) * token.beta;
      recalled[i] = Vec{};
    }
#pragma GCC unroll 2
    for (int64_t j = 0; j < key_size; ++j) {
      const Vec key = Splat(token.key[j]);
      const Vec query = Splat(token.query[j]);
      const Vec next = Splat(next_key[j]);
#pragma GCC unroll 4
      for (int i = 0; i < kTileVectors; ++i) {
        const Vec state = MulAdd(delta[i], key, tile[j].vectors[i] * decay);
        tile[j].vectors[i] = state;
        out[i] = MulAdd(state, query, out[i]);
        recalled[i] = MulAdd(state, next, recalled[i]);
      }
    }
#pragma GCC unroll 4
    for (int i = 0; i < kTileVectors; ++i) Store(out[i], values + i * kLanes);
  }
}

// Copies between a tile and the values from `first` on of a `state` [Dv, Dk],
// square by square. Channels past the state's load as zeros.
template <bool kStores, typename T>
void MoveTile(const Tensor& state, int64_t first, TileRow* tile) {
  const int64_t key_size = Extent(state, 1);
  const int64_t value_stride = state.stride(0);
  const int64_t key_stride = state.stride(1);
  const auto move = [](Vec& x, Run<T> run, auto chunk) {
    if constexpr (kStores) {
      Store(x, run, chunk);
    } else {
      x = Load(run, chunk);
    }
  };
  for (int i = 0; i < kTileVectors; ++i, first += kLanes) {
    const auto values =
        static_cast<int>(Clamp<int64_t>(Extent(state, 0) - first, 0, kLanes));
    T* const corner = state.data<T>() + first * value_stride;
    int64_t j = 0;
    for (; key_stride == 1 && values == kLanes && j + kLanes <= key_size;
         j += kLanes) {
      Vec square[kLanes];
#pragma GCC unroll 16
      for (int n = 0; n < kLanes; ++n) {
        square[n] = kStores ? tile[j + n].vectors[i]
                            : Load(corner + n * value_stride + j);
        // A square reads across rows, which hides them from the prefetchers.
        if (!kStores) Prefetch(corner + (n + kLanes) * value_stride + j);
      }
      Transpose(square);
#pragma GCC unroll 16
      for (int n = 0; n < kLanes; ++n) {
        if constexpr (kStores) {
          Store(square[n], corner + n * value_stride + j);
        } else {
          tile[j + n].vectors[i] = square[n];
        }
      }
    }
    for (; j < key_size; ++j) {
      const Run<T> column{corner + j * key_stride, value_stride};
      if (AreDense(column) && values == kLanes) {
        move(tile[j].vectors[i], column, WholeChunk{0});
      } else {
        move(tile[j].vectors[i], column, PartialChunk{0, values});
      }
    }
  }
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_RECURRENT_STATE_TILE_H_
