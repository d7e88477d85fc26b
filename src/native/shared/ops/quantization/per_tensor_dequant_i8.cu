// An item for each element, so any layout serves.

#include "infini/ops/operators/per_tensor_dequant_i8.h"

#include "core/element_types.h"
#include "core/loop_nest.h"
#include "native/shared/for_each.cuh"

namespace infini::ops::shared {

namespace {

struct Dequantize {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    const Offsets<2> offsets = elements.At(item);
    const auto code = static_cast<float>(codes[offsets[1]]);
    out.StoreAtOffset((code - (zero ? *zero : 0)) * *scale, offsets[0]);
  }

  LoopNest<2> elements;
  AnyVector<float, FloatTypes> out;
  const int8_t* codes;
  const float* scale;
  const float* zero;
};

}  // namespace

void PerTensorDequantI8(const Context& context,
                        const PerTensorDequantI8Args& args) {
  const Dequantize task{ElementsOf(args.x, args.packed),
                        AnyVector<float, FloatTypes>(args.x),
                        args.packed.data<int8_t>(), args.scale.data<float>(),
                        args.zero ? args.zero->data<float>() : nullptr};
  ForEachItem(context, task.elements.count, task);
}

}  // namespace infini::ops::shared
