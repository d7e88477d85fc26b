// The scheduler of a product whose tokens are routes, each to one of a stack of
// weights. Only the device knows how many an expert has.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_GROUPED_SCHEDULER_H_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_GROUPED_SCHEDULER_H_

#include "ops/moe/experts.h"

namespace infini::ops::nvidia {

// A tile's routes come in multiples of this, but for an expert's last.
inline constexpr int kRouteStep = 16;

// Sorted routes of one expert, which stay in the L2 cache while its weight
// passes.
struct alignas(16) Band {
  static constexpr int kMostTiles = 16;

  int expert;
  int first;   // Among the sorted routes.
  int routes;  // 0 past the last band.
  int first_tile;
};

// The routes, cut into tiles of at most `tile_routes`. Unsorted, each is a
// tile.
struct RouteTiles {
  INFINI_OPS_HOST_DEVICE bool are_sorted() const { return sorted != nullptr; }

  INFINI_OPS_HOST_DEVICE int ExpertOf(unsigned route) const {
    return table.ExpertAt(route / choices, route % choices);
  }

  INFINI_OPS_HOST_DEVICE int RouteAt(int place) const {
    return are_sorted() ? sorted[place] : place;
  }

  INFINI_OPS_HOST_DEVICE Band BandOf(int tile) const {
    return are_sorted() ? bands[tile] : Band{ExpertOf(tile), tile, 1, tile};
  }

  RouteTable table;
  int choices;
  int tile_routes;
  int most_tiles;
  int32_t* sorted = nullptr;
  Band* bands = nullptr;  // Of each tile.
  // A zero for each of a layer's two products, from which blocks claim tiles.
  unsigned* claims = nullptr;
};

struct GroupedTile {
  int expert;  // -1 for an unsorted route that is skipped.
  int first;   // Among the sorted routes.
  int routes;  // 0 past the last tile.
  int first_output;
  int split;  // Of K.
  bool has_whole_band;
};

// Tiles go column by column through each band, and share its routes evenly.
struct GroupedScheduler {
  // Which tile of the routes it has.
  INFINI_OPS_HOST_DEVICE int RowOf(unsigned index) const {
    return index / (across * splits);
  }

  INFINI_OPS_HOST_DEVICE GroupedTile At(unsigned index, Band band) const {
    const unsigned columns = across * splits;
    if (band.routes == 0) return {};
    const unsigned height = CeilDiv<unsigned>(band.routes, routes.tile_routes);
    const unsigned in_band = index - band.first_tile * columns;
    const unsigned step = Min(routes.tile_routes, kRouteStep);
    const unsigned steps = CeilDiv<unsigned>(band.routes, step);
    const auto start_of = [&](unsigned row) {
      return Min<int>(row * steps / height * step, band.routes);
    };
    const unsigned column = in_band / height;
    const int start = start_of(in_band % height);
    return {band.expert,
            band.first + start,
            start_of(in_band % height + 1) - start,
            static_cast<int>(column % across * tile_outputs),
            static_cast<int>(column / across),
            height == 1};
  }

  // At most.
  INFINI_OPS_HOST_DEVICE int count() const {
    return routes.most_tiles * across * splits;
  }

  RouteTiles routes;
  int tile_outputs;
  int across;
  int splits;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_GROUPED_SCHEDULER_H_
