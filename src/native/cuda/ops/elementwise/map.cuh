#ifndef INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_MAP_CUH_
#define INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_MAP_CUH_

// Elementwise kernels. Each thread does one 16-byte pack, or one element where
// the layout allows no packs. Bound by memory.

#include <utility>

#include "native/cuda/device/pack.cuh"
#include "native/cuda/launch.cuh"

namespace infini::ops::cuda {

namespace detail {

template <int kSize, typename Out, typename Function, typename... In>
__device__ Pack<Out, kSize> Apply(Function function,
                                  Pack<In, kSize>... inputs) {
  Pack<Out, kSize> result;
#pragma unroll
  for (int i = 0; i < kSize; ++i) result.Set(i, function(inputs[i]...));
  return result;
}

// Every byte of a kernel's arguments adds to the time of its launch, so packs
// serve only layouts of up to this many loops.
inline constexpr int kPackedDepth = 4;

template <int kMaxDepth, typename Function, typename Indices, typename Out,
          typename... In>
struct Mapper;

template <int kMaxDepth, typename Function, size_t... kIndex, typename Out,
          typename... In>
struct Mapper<kMaxDepth, Function, std::index_sequence<kIndex...>, Out, In...> {
  static constexpr int kOperands = 1 + sizeof...(In);

  template <int kSize>
  __device__ void Run(int64_t index) const {
    const Offsets<kOperands> offsets = nest.At(index);
    if (blockIdx.x < kEarlyBlocks)
      (PrefetchLine(static_cast<const In*>(inputs[kIndex]) +
                    offsets[kIndex + 1]),
       ...);
    AwaitEarlierKernels();
    StorePack(
        Apply<kSize, Out>(
            function, LoadPack<kSize>(static_cast<const In*>(inputs[kIndex]) +
                                      offsets[kIndex + 1])...),
        out + offsets[0]);
  }

  template <int kSize>
  bool HasPacks() const {
    return nest.depth <= kPackedDepth &&
           (nest.depth == 1 || nest.sizes[0] % kSize == 0) &&
           StartsPack<kSize>(out) && HasPackedRuns(nest, 0, kSize) &&
           ((StartsPack<kSize>(static_cast<const In*>(inputs[kIndex])) &&
             HasPackedRuns(nest, kIndex + 1, kSize)) &&
            ...);
  }

  LoopNest<kOperands, kMaxDepth> nest;
  Function function;
  Out* out;
  const void* inputs[sizeof...(In)];
};

template <int kSize, typename Mapper>
__global__ void MapKernel(const Mapper mapper, int64_t first) {
  const int64_t index = first + ThreadIndex();
  if (index < mapper.nest.count) mapper.template Run<kSize>(index);
}

}  // namespace detail

// Sets each element of `out` to `function` of the inputs' widened elements. The
// inputs are broadcast to `out`.
template <typename Out, typename... In, typename Function, typename... Tensors>
void Map(const Context& context, Function function, const Tensor& out,
         const Tensors&... inputs) {
  using Indices = std::index_sequence_for<In...>;
  using Mapper = detail::Mapper<kMaxRank, Function, Indices, Out, In...>;
  using Packed =
      detail::Mapper<detail::kPackedDepth, Function, Indices, Out, In...>;
  constexpr int kSize = kFullPack<Out, In...>;
  const Mapper mapper{ElementsOf(out, inputs...),
                      function,
                      out.data<Out>(),
                      {inputs.data()...}};
  int64_t done = 0;
  if (mapper.template HasPacks<kSize>()) {
    const Packed packed{InPacks(decltype(Packed::nest)(mapper.nest), kSize),
                        function,
                        out.data<Out>(),
                        {inputs.data()...}};
    Launch<detail::MapKernel<kSize, Packed>>(
        context, ThreadsFor(packed.nest.count).Writing({&out}), packed, done);
    done = packed.nest.count * kSize;
  }
  Launch<detail::MapKernel<1, Mapper>>(
      context, ThreadsFor(mapper.nest.count - done).Writing({&out}), mapper,
      done);
}

struct Identity {
  template <typename T>
  __device__ T operator()(T value) const {
    return value;
  }
};

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_OPS_ELEMENTWISE_MAP_CUH_
