// Checks of a tensor's values, for operators that run once as a model loads. On
// a GPU they wait for the stream.

#ifndef INFINI_OPS_NATIVE_SHARED_ANY_ITEM_CUH_
#define INFINI_OPS_NATIVE_SHARED_ANY_ITEM_CUH_

#include "native/shared/for_each.cuh"
#include "native/shared/temporaries.h"

namespace infini::ops::shared {

namespace detail {

struct ClearFlag {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t /*item*/) const { *flag = 0; }

  int32_t* flag;
};

template <typename Predicate>
struct RaiseFlag {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    if (!holds(item)) return;
#ifdef INFINI_OPS_ON_GPU
    *flag = 1;
#else
    __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
  }

  Predicate holds;
  int32_t* flag;
};

}  // namespace detail

// Whether `holds(item)`, which touches about `work` elements, for any item. A
// graph that is being captured cannot be asked, and says no.
template <typename Predicate>
bool AnyItem(const Context& context, int64_t count, const Predicate& holds,
             int64_t work = 1) {
#ifdef INFINI_OPS_GPU_COMPILER
  const bool is_on_gpu = context.device.type() != Device::Type::kCpu;
  if (is_on_gpu && cuda::CaptureOf(context)) return false;
#endif
  Temporaries temporaries(context);
  auto* const flag = temporaries.Take({1}, DataType::kInt32).data<int32_t>();
  ForEachItem(context, 1, detail::ClearFlag{flag});
  ForEachItem(context, count, detail::RaiseFlag<Predicate>{holds, flag}, work);
#ifdef INFINI_OPS_GPU_COMPILER
  if (is_on_gpu) {
    int32_t copy = 0;
    cuda::ReadWhenReady(context, flag, &copy, sizeof(copy));
    return copy != 0;
  }
#endif
  return *flag != 0;
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_ANY_ITEM_CUH_
