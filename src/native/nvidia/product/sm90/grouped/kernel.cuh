// The Hopper skeleton for a stack of experts. Persistent blocks claim tiles of
// one expert's routes. Producers load the weight with TMA and gather the
// tokens, ahead into the next tile. Bound by memory, and with many routes by
// the tensor cores.

#ifndef INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_KERNEL_CUH_
#define INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_KERNEL_CUH_

#include "native/nvidia/product/sm90/grouped/consumer.cuh"
#include "native/nvidia/product/sm90/grouped/producer.cuh"
#include "native/nvidia/ptx/pinned.cuh"

namespace infini::ops::nvidia::sm90 {

template <int kRoutes>
inline constexpr int kGroupedThreads =
    kConsumers + 32 * (1 + GroupedShape{kRoutes}.gather_warps());

template <typename Format, typename Epilogue, int kRoutes>
__global__ void __launch_bounds__(kGroupedThreads<kRoutes>,
                                  GroupedShape{kRoutes}.blocks_at_once())
    GroupedKernel(const __grid_constant__ GroupedTask<Format, Epilogue> task) {
  using Producer = GroupedProducer<Format, Epilogue, kRoutes>;
  constexpr GroupedShape kShape{kRoutes};
  static_assert(sizeof(GroupedHeader<kRoutes>) == kShape.header_bytes());
  extern __shared__ __align__(1024) char shared[];
  auto& header =
      *reinterpret_cast<GroupedHeader<kRoutes>*>(ptx::PinnedShared(shared));
  if (threadIdx.x == kConsumers) {
    task.weight.PrefetchMaps();
    if (task.follows_product) ptx::PrefetchMap(task.sorted_input);
  }
  if (threadIdx.x < task.tiling.stages) {
    header.ring.Initialize(
        threadIdx.x, kConsumerWarps,
        task.follows_product ? 1 : 1 + 32 * Producer::kGatherWarps);
    ptx::PublishSharedStores();
  }
  __syncthreads();
  if (IsConsumer()) {
    if constexpr (kShape.is_large()) ptx::GrowRegistersTo<224>();
    cuda::AwaitEarlierKernels();
    GroupedConsumer<Format, Epilogue, kRoutes>(task, header).Run();
  } else {
    if constexpr (kShape.is_large()) ptx::ShrinkRegistersTo<56>();
    if (UniformWarp() == kConsumerWarps) {
      Producer(task, header).LoadBoxes();
    } else if (!task.follows_product) {
      Producer(task, header).GatherTokens();
    }
  }
}

template <typename Format, typename Epilogue>
void LaunchGrouped(const Context& context,
                   const GroupedTask<Format, Epilogue>& task,
                   const GroupedPlan& plan, const Tensor& out) {
  const auto launch = [&](auto routes) {
    cuda::Launch<GroupedKernel<Format, Epilogue, routes>>(
        context,
        {Min(plan.blocks, task.scheduler.count()),
         kGroupedThreads<routes>,
         static_cast<size_t>(plan.shared_bytes),
         {&out},
         {1, /*is_cooperative=*/false, cuda::Carveout::kSharedMemory}},
        task);
  };
  if constexpr (Format::kDecodes)
    cuda::VisitConstant<kFewRoutes>(plan.tiling.tokens, launch);
  cuda::VisitConstant<kSomeRoutes, kManyRoutes>(plan.tiling.tokens, launch);
}

}  // namespace infini::ops::nvidia::sm90

#endif  // INFINI_OPS_NATIVE_NVIDIA_PRODUCT_SM90_GROUPED_KERNEL_CUH_
