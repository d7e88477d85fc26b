// Each thread moves one 16-byte pack, or one element where the layout allows
// no packs. Bound by memory.

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"
#include "native/cuda/ops/indexing/gather.h"

namespace infini::ops::cuda {

namespace {

template <typename T, int kSize>
__global__ void GatherKernel(const SliceGather gather) {
  AwaitEarlierKernels();
  if (ThreadIndex() >= gather.nest.count) return;
  const Offsets<3> offsets = gather.nest.At(ThreadIndex());
  const int64_t slice = gather.index.AtOffset(offsets[SliceGather::kIndex]);
  if (!InRange(slice, gather.slice_count)) return;
  StorePack(LoadPack<kSize>(static_cast<const T*>(gather.source) +
                            offsets[SliceGather::kSource] +
                            slice * gather.slice_stride),
            static_cast<T*>(gather.out) + offsets[SliceGather::kOut]);
}

template <typename T, int kSize>
bool HasPacks(const SliceGather& gather) {
  const LoopNest<3>& nest = gather.nest;
  return nest.sizes[0] % kSize == 0 && gather.slice_stride % kSize == 0 &&
         HasPackedRuns(nest, SliceGather::kOut, kSize) &&
         HasPackedRuns(nest, SliceGather::kSource, kSize) &&
         StartsPack<kSize>(static_cast<T*>(gather.out)) &&
         StartsPack<kSize>(static_cast<T*>(gather.source));
}

}  // namespace

void RunGather(const Context& context, const SliceGather& gather) {
  VisitBits(gather.dtype, [&](auto type) {
    using T = decltype(type);
    VisitPackSize<kFullPack<T>>(
        HasPacks<T, kFullPack<T>>(gather), [&](auto size) {
          SliceGather packed = gather;
          packed.nest = InPacks(gather.nest, size);
          Launch<GatherKernel<T, size>>(context, ThreadsFor(packed.nest.count),
                                        packed);
        });
  });
}

}  // namespace infini::ops::cuda
