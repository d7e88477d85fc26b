// Schedulers, which cut a product's output into numbered tiles.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SCHEDULERS_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SCHEDULERS_H_

#include "core/host_device.h"

namespace infini::ops::nvidia {

// At the edges, a tile reaches past the output.
struct TileCorner {
  int first_token;
  int first_output;
};

// Each tile has all the tokens.
struct RowScheduler {
  INFINI_OPS_HOST_DEVICE TileCorner At(int index) const {
    return {0, index * tile_outputs};
  }

  INFINI_OPS_HOST_DEVICE int64_t count() const { return across; }

  int across;
  int tile_outputs;
};

// Tiles go column by column through a band of tokens, which stays in the L2
// cache.
struct DenseScheduler {
  static constexpr int kBandTokens = 2048;

  DenseScheduler(int64_t tokens, int64_t outputs, int tile_tokens,
                 int tile_outputs)
      : tile_tokens(tile_tokens),
        tile_outputs(tile_outputs),
        down(static_cast<int>(CeilDiv(tokens, tile_tokens))),
        across(static_cast<int>(CeilDiv(outputs, tile_outputs))) {}

  INFINI_OPS_HOST_DEVICE TileCorner At(int index) const {
    if (down == 1) return {0, index * tile_outputs};
    const int top = index / across / band * band;
    const int height = Min(band, down - top);
    const int in_band = index - top * across;
    return {(top + in_band % height) * tile_tokens,
            in_band / height * tile_outputs};
  }

  INFINI_OPS_HOST_DEVICE int64_t count() const {
    return int64_t{down} * across;
  }

  int tile_tokens;
  int tile_outputs;
  int down;
  int across;
  int band = kBandTokens / tile_tokens;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SCHEDULERS_H_
