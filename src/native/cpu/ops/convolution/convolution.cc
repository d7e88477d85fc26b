// Depthwise and other convolutions whose groups are too narrow for a matrix
// product. Groups lie across the lanes. Threads share tiles of the output, and
// stage each tile's inputs with their padding, so that a tap is a fixed offset.
// Bound by loads, one for each multiply-add.

#include "native/shared/ops/convolution/convolution.h"

#include <algorithm>

#include "core/element_types.h"
#include "native/cpu/ops/convolution/geometry.h"
#include "native/cpu/ops/convolution/lane_map.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/tiles.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Staged for one output. It bounds the scratch memory.
constexpr int kMostVectors = 1 << 16;
// Gathering one input for the matrix product takes about as long as this many
// multiply-adds.
constexpr int kGatherCost = 8;

// One box of outputs, in any image and any groups.
class Tile {
 public:
  Tile(const ConvolutionArgs& args, const Geometry& geometry,
       const Point& first, const Point& box)
      : args_(args),
        geometry_(geometry),
        box_(box),
        reach_(geometry.Reach(box)) {
    ForEachPoint(box, [&](const Point& at) {
      const Point place = geometry.Map(
          [&](const Window&, int dim) { return first[dim] + at[dim]; });
      out_map_.Add(OffsetIn(args.out, place), IndexIn(box, at));
    });
    for (int64_t channel = 0; channel < geometry.inputs; ++channel) {
      MapInputs(channel, first);
      MapTaps(channel);
    }
    const int64_t staged = geometry.inputs * VolumeOf(reach_);
    inputs_ = ThreadScratch<Vec>(staged + taps_.size() + VolumeOf(box));
    weights_ = inputs_ + staged;
    sums_ = weights_ + taps_.size();
    std::fill_n(inputs_, staged, Vec{});  // The padding stays so.
  }

  // For up to `kLanes` groups, from `group` on.
  template <typename T>
  void Convolve(int64_t image, int64_t group) {
    const int lanes =
        static_cast<int>(Min<int64_t>(kLanes, args_.groups - group));
    const auto across_groups = [&](const Tensor& tensor, int dim, int64_t count,
                                   int64_t channel) {
      const int64_t stride = tensor.stride(dim);
      T* const data =
          tensor.data<T>() + (dim == 0 ? 0 : image * tensor.stride(0));
      return Run<T>{data + (group * count + channel) * stride, count * stride};
    };
    input_map_.Gather(across_groups(args_.input, 1, geometry_.inputs, 0), lanes,
                      inputs_);
    const int64_t outputs = geometry_.outputs;
    for (int64_t channel = 0; channel < outputs; ++channel) {
      weight_map_.Gather(across_groups(args_.weight, 0, outputs, channel),
                         lanes, weights_);
      Sum(args_.bias ? Load(across_groups(*args_.bias, 0, outputs, channel),
                            PartialChunk{0, lanes})
                     : Vec{});
      out_map_.Scatter(sums_, across_groups(args_.out, 1, outputs, channel),
                       lanes);
    }
  }

 private:
  void MapInputs(int64_t channel, const Point& first) {
    ForEachPoint(reach_, [&](const Point& at) {
      bool exists = true;
      const Point source = geometry_.Map([&](const Window& window, int dim) {
        const int64_t index =
            first[dim] * window.stride + at[dim] - window.padding;
        exists &= InRange(index, window.input);
        return index;
      });
      if (!exists) return;
      input_map_.Add(
          channel * args_.input.stride(1) + OffsetIn(args_.input, source),
          channel * VolumeOf(reach_) + IndexIn(reach_, at));
    });
  }

  void MapTaps(int64_t channel) {
    const Point kernel =
        geometry_.Map([](const Window& window, int) { return window.kernel; });
    ForEachPoint(kernel, [&](const Point& tap) {
      weight_map_.Add(
          channel * args_.weight.stride(1) + OffsetIn(args_.weight, tap),
          static_cast<int64_t>(taps_.size()));
      const Point at = geometry_.Map([&](const Window& window, int dim) {
        return tap[dim] * window.dilation;
      });
      taps_.push_back(channel * VolumeOf(reach_) + IndexIn(reach_, at));
    });
  }

  void Sum(Vec bias) {
    ForEachPoint({box_[0], box_[1], 1}, [&](const Point& row) {
      const Point at = geometry_.Map([&](const Window& window, int dim) {
        return row[dim] * window.stride;
      });
      const Vec* const from = inputs_ + IndexIn(reach_, at);
      Vec* const to = sums_ + IndexIn(box_, row);
      const int64_t stride = geometry_.windows[2].stride;
      ForEachGroup<8>(box_[2], [&](int64_t x, auto count) {
        SumRun<count()>(from + x * stride, stride, bias, to + x);
      });
    });
  }

  template <int kCount>
  void SumRun(const Vec* from, int64_t stride, Vec bias, Vec* to) const {
    Vec sums[kCount];
#pragma GCC unroll 8
    for (Vec& sum : sums) sum = bias;
    const Vec* weight = weights_;
    for (const int64_t tap : taps_) {
#pragma GCC unroll 8
      for (int i = 0; i < kCount; ++i)
        sums[i] = MulAdd(from[tap + i * stride], *weight, sums[i]);
      ++weight;
    }
#pragma GCC unroll 8
    for (int i = 0; i < kCount; ++i) to[i] = sums[i];
  }

  const ConvolutionArgs& args_;
  const Geometry& geometry_;
  Point box_;
  Point reach_;
  LaneMap input_map_;
  LaneMap weight_map_;
  LaneMap out_map_;
  std::vector<int64_t> taps_;  // Where each weight's input lies, in `inputs_`.
  Vec* inputs_;
  Vec* weights_;
  Vec* sums_;
};

}  // namespace

void Convolution(const Context& context, const ConvolutionArgs& args) {
  const Geometry geometry(args);
  const int64_t blocks = CeilDiv(args.groups, kLanes);
  if (args.transposed ||
      geometry.outputs * blocks > kGatherCost * args.groups ||
      geometry.VectorsFor({1, 1, 1}) > kMostVectors) {
    return shared::Convolution(context, args);
  }

  const Point box = geometry.TileSize();
  const Point tiles = geometry.Map([&](const Window& window, int dim) {
    return CeilDiv(window.output, box[dim]);
  });
  const auto tile_at = [&](int64_t index) {
    const Point first{index / tiles[2] / tiles[1] * box[0],
                      index / tiles[2] % tiles[1] * box[1],
                      index % tiles[2] * box[2]};
    return Tile(args, geometry, first,
                geometry.Map([&](const Window& window, int dim) {
                  return Min(box[dim], window.output - first[dim]);
                }));
  };
  const int64_t each = Extent(args.input, 0) * blocks;
  const int64_t work =
      VolumeOf(box) * (Numel(args.weight) / args.groups + kLanes);
  ParallelFor(VolumeOf(tiles) * each, work, [&](int64_t task, int64_t end) {
    while (task < end) {
      Tile tile = tile_at(task / each);
      VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
        for (const int64_t stop = Min(end, RoundUp(task + 1, each));
             task < stop; ++task) {
          tile.Convolve<decltype(type)>(task % each / blocks,
                                        task % blocks * kLanes);
        }
      });
    }
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
