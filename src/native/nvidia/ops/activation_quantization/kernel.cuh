// A team of threads for each row, which stays in their registers. A group's
// packs are those of neighbouring lanes. Bound by memory, and nearly by
// instructions.

#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_KERNEL_CUH_

#include "native/cuda/launch.cuh"
#include "native/nvidia/ops/activation_quantization/sources.cuh"

namespace infini::ops::nvidia::quantization {

inline constexpr int kMostThreads = 1024;

template <typename Source>
struct Task {
  Source source;
  Rows<uint2> codes;
  Quantizer quantizer;
  unsigned rows;
  int packs;
  int group_lanes;
  // If given, each row's largest magnitude is all that is written.
  float* row_largest;
  // So many blocks start early, and gain by prefetching.
  unsigned early_blocks;
};

template <typename Source>
class Team {
 public:
  __device__ explicit Team(const Task<Source>& task)
      : task_(task), quantizer_(task.quantizer) {
    place_.row = blockIdx.x * blockDim.y + threadIdx.y;
    // Teams past the last row stay for the reductions, with nothing to do.
    place_.packs = place_.row < task.rows ? task.packs : 0;
    if (blockIdx.x < task.early_blocks) task.source.Prefetch(place_);
    cuda::AwaitEarlierKernels();
    task.source.Load(place_, values_);
  }

  __device__ void QuantizeRow() const {
    const uint32_t pair =
        LargerMagnitudes<T>()(LargestMagnitudes(values_[0], values_[1]),
                              LargestMagnitudes(values_[2], values_[3]));
    // As bits, so that NaN is the largest.
    const auto largest =
        BitCast<float>(LargestOfTeam(Max(BitCast<unsigned>(HalfOf(pair, 0)),
                                         BitCast<unsigned>(HalfOf(pair, 1)))));
    if (!place_.Has(0)) return;
    if (task_.row_largest != nullptr) {
      if (threadIdx.x == 0) task_.row_largest[place_.row] = largest;
      return;
    }
    const Quantizer::Row row = quantizer_.EvenRowAt(place_.row);
    const float scale = quantizer_.ScaleOf(row, 0, [&] { return largest; });
    if (threadIdx.x == 0) {
      quantizer_.Record(row, 0, scale);
      if (place_.row == 0 && quantizer_.has_static_tensor_scale())
        quantizer_.SetTensorScale(0);
    }
    const Divider divider(scale);
    Store(divider.Takes(largest), [&](int /*slot*/) { return divider; });
  }

  // Each of four neighbouring lanes finds one slot's scale.
  __device__ void QuantizeGroups() const {
    const int lanes = task_.group_lanes;
    const uint2 pairs =
        cuda::ReduceLanes(uint2{LargestMagnitudes(values_[0], values_[1]),
                                LargestMagnitudes(values_[2], values_[3])},
                          lanes, [](uint2 a, uint2 b) {
                            return uint2{LargerMagnitudes<T>()(a.x, b.x),
                                         LargerMagnitudes<T>()(a.y, b.y)};
                          });
    const int own = threadIdx.x % kSlots;
    const float largest =
        HalfOf(ptx::Permute(pairs.x, pairs.y, 0x10 + own * 0x22), 0);
    const int first_pack = place_.PackIn(own) & -lanes;
    float scale = 1;
    if (first_pack < place_.packs) {
      const Quantizer::Row row = quantizer_.EvenRowAt(place_.row);
      const int group = first_pack >> (__ffs(lanes) - 1);
      scale = quantizer_.ScaleOf(row, group, [&] { return largest; });
      if ((threadIdx.x & (lanes - 1)) < kSlots)
        quantizer_.Record(row, group, scale);
    }
    const Divider divider(scale);
    Store(__all_sync(~0U, divider.Takes(largest)), [&](int slot) {
      Divider found = divider;
      found.scale = __shfl_sync(~0U, divider.scale, slot, kSlots);
      found.inverse = __shfl_sync(~0U, divider.inverse, slot, kSlots);
      return found;
    });
  }

 private:
  using T = typename Source::Element;

  static __device__ float HalfOf(uint32_t pair, int i) {
    return Values<T>{{pair & kMagnitudes}}[i];
  }

  static __device__ unsigned LargestOfTeam(unsigned value) {
    if (blockDim.x < 32)
      return cuda::ReduceLanes(value, blockDim.x, cuda::Larger());
    value = cuda::LargestOfWarp(value);
    if (blockDim.x == 32) return value;
    __shared__ unsigned of_warps[32];
    const int lane = threadIdx.x % 32;
    if (lane == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    return cuda::LargestOfWarp(lane < blockDim.x / 32 ? of_warps[lane] : 0);
  }

  template <typename DividerOf>
  __device__ void Store(bool is_in_range, DividerOf divider_of) const {
    quantizer_.dtype() == DataType::kInt8
        ? StoreAs<int8_t>(is_in_range, divider_of)
        : StoreAs<Float8E4M3>(is_in_range, divider_of);
  }

  template <typename Code, typename DividerOf>
  __device__ void StoreAs(bool is_in_range, DividerOf divider_of) const {
    uint2* const first = task_.codes.At(place_);
    const auto store = [&](auto divide) {
#pragma unroll
      for (int slot = 0; slot < kSlots; ++slot) {
        const Divider divider = divider_of(slot);
        const uint2 codes = CodesOf<Code>(
            [&](int i) { return divide(divider, values_[slot][i]); });
        if (place_.Has(slot)) __stwb(first + slot * blockDim.x, codes);
      }
    };
    if (__builtin_expect(is_in_range, true))
      return store(
          [](const Divider& divider, float x) { return divider.Divide(x); });
    store([](const Divider& divider, float x) { return x / divider.scale; });
  }

  const Task<Source>& task_;
  const Quantizer& quantizer_;
  Place place_;
  Values<T> values_[kSlots];
};

template <typename Source, bool kByGroup>
__global__ void __launch_bounds__(kMostThreads, 1)
    QuantizeKernel(const __grid_constant__ Task<Source> task) {
  const Team<Source> team(task);
  kByGroup ? team.QuantizeGroups() : team.QuantizeRow();
}

// Whether the kernel takes a call's input and its outputs.
template <typename Args>
bool Fits(const Args& args, const Quantizer& quantizer) {
  if (!Contains(HalfTypes{}, args.input.dtype()) || args.out.numel() == 0)
    return false;
  const int64_t lanes = quantizer.group_size() / kPackSize;
  const bool has_lanes =
      InRange(lanes - kSlots, 32 - kSlots + 1) &&
      (quantizer.group_size() & (quantizer.group_size() - 1)) == 0;
  return quantizer.has_even_rows() && quantizer.rows() < INT_MAX &&
         quantizer.width() <= kMostThreads * kSlots * kPackSize &&
         Rows<uint4>::Take(args.input) && Rows<uint2>::Take(args.out) &&
         (quantizer.groups() == 1 || has_lanes);
}

// With `has_even_team`, its threads are a power of two.
template <typename Source, typename Args>
void Launch(const Context& context, const Args& args,
            const Quantizer& quantizer, const Source& source,
            bool has_even_team = false, const Tensor* residual = nullptr,
            const Tensor* row_largest = nullptr) {
  const auto packs = static_cast<int>(quantizer.width() / kPackSize);
  const bool is_by_group = quantizer.groups() > 1;
  const int lanes =
      is_by_group ? static_cast<int>(quantizer.group_size() / kPackSize) : 1;
  const Task<Source> task{
      source,
      args.out,
      quantizer,
      static_cast<unsigned>(quantizer.rows()),
      packs,
      lanes,
      row_largest ? row_largest->data<float>() : nullptr,
      static_cast<unsigned>(4 * cuda::MultiprocessorCount(context))};
  const int threads = Max(CeilDiv(packs, kSlots), lanes);
  auto config = cuda::TeamsFor(quantizer.rows(), threads)
                    .Writing({&args.out, &args.scales, residual, row_largest});
  if (!has_even_team && threads > 32) config.threads.x = RoundUp(threads, 32);
  if (is_by_group)
    return cuda::Launch<QuantizeKernel<Source, true>>(context, config, task);
  cuda::Launch<QuantizeKernel<Source, false>>(context, config, task);
}

}  // namespace infini::ops::nvidia::quantization

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ACTIVATION_QUANTIZATION_KERNEL_CUH_
