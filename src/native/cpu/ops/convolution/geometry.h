#ifndef INFINI_OPS_NATIVE_CPU_OPS_CONVOLUTION_GEOMETRY_H_
#define INFINI_OPS_NATIVE_CPU_OPS_CONVOLUTION_GEOMETRY_H_

#include <array>

#include "core/views.h"
#include "infini/ops/operators/convolution.h"
#include "native/cpu/simd/vec.h"
#include "ops/convolution/window.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// In three dimensions; those that a tensor lacks come first.
using Point = std::array<int64_t, kMostSpatialDims>;

inline int64_t VolumeOf(const Point& box) { return box[0] * box[1] * box[2]; }

inline int64_t IndexIn(const Point& box, const Point& at) {
  return (at[0] * box[1] + at[1]) * box[2] + at[2];
}

inline int64_t OffsetIn(const Tensor& tensor, const Point& at) {
  int64_t offset = 0;
  for (int back = 1; back + 2 <= static_cast<int>(tensor.ndim()); ++back)
    offset += at[kMostSpatialDims - back] * tensor.stride(-back);
  return offset;
}

template <typename Body>
void ForEachPoint(const Point& box, Body body) {
  for (int64_t z = 0; z < box[0]; ++z) {
    for (int64_t y = 0; y < box[1]; ++y) {
      for (int64_t x = 0; x < box[2]; ++x) body(Point{z, y, x});
    }
  }
}

// Counts of channels are for one group.
struct Geometry {
  explicit Geometry(const ConvolutionArgs& args)
      : inputs(Extent(args.input, 1) / args.groups),
        outputs(Extent(args.out, 1) / args.groups) {
    const int absent =
        kMostSpatialDims + 2 - static_cast<int>(args.input.ndim());
    for (int dim = absent; dim < kMostSpatialDims; ++dim)
      windows[dim] = WindowOf(args, dim - absent);
  }

  // The point of `coordinate(window, dim)` in each dimension.
  template <typename Coordinate>
  Point Map(Coordinate coordinate) const {
    return {coordinate(windows[0], 0), coordinate(windows[1], 1),
            coordinate(windows[2], 2)};
  }

  // The box of inputs that a box of outputs reads.
  Point Reach(const Point& box) const {
    return Map([&](const Window& window, int dim) {
      return (box[dim] - 1) * window.stride +
             (window.kernel - 1) * window.dilation + 1;
    });
  }

  // A double, since dilations and strides may be huge.
  double VectorsFor(const Point& box) const {
    double vectors = static_cast<double>(Max<int64_t>(inputs, 1));
    for (const int64_t size : Reach(box)) vectors *= static_cast<double>(size);
    return vectors;
  }

  // Halves the output until its inputs suit the L2 cache. Rows stay long, since
  // registers hold part of one.
  Point TileSize() const {
    constexpr int kTileVectors = (128 << 10) / sizeof(Vec);
    Point tile = Map([](const Window& window, int) { return window.output; });
    const double most = Max<double>(kTileVectors, 8 * VectorsFor({1, 1, 1}));
    while (VectorsFor(tile) > most) {
      int64_t& size =
          tile[2] > 8 * Max(tile[0], tile[1]) || tile[0] * tile[1] == 1
              ? tile[2]
              : tile[tile[0] >= tile[1] ? 0 : 1];
      size = CeilDiv(size, 2);
    }
    return tile;
  }

  Window windows[kMostSpatialDims];
  int64_t inputs;
  int64_t outputs;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_CONVOLUTION_GEOMETRY_H_
