#include "native/cpu/ops/elementwise/convert.h"
#include "core/element_types.h"
#include "native/cpu/runs.h"

namespace infini::ops::cpu {

namespace {

template <typename To, typename From>
void ConvertRun(void* to, int64_t to_stride, const void* from,
                int64_t from_stride, int64_t length) {
  for (int64_t i = 0; i < length; ++i) {
    static_cast<To*>(to)[i * to_stride] =
        Convert<To>(static_cast<const From*>(from)[i * from_stride]);
  }
}

}  // namespace

void ConvertElements(const Tensor& input, const Tensor& out) {
  // Only the innermost loop is compiled for each of the many pairs.
  decltype(&ConvertRun<float, float>) convert = nullptr;
  VisitType(AllTypes{}, out.dtype(), [&](auto to) {
    VisitType(AllTypes{}, input.dtype(), [&](auto from) {
      convert = ConvertRun<decltype(to), decltype(from)>;
    });
  });
  const LoopNest<2> nest = ElementsOf(out, input);
  const auto out_size = static_cast<int64_t>(out.element_size());
  const auto input_size = static_cast<int64_t>(input.element_size());
  ForEachRun(nest, [&](const Offsets<2>& offsets, int64_t length) {
    convert(out.data<char>() + offsets[0] * out_size, nest.strides[0][0],
            input.data<char>() + offsets[1] * input_size, nest.strides[0][1],
            length);
  });
}

}  // namespace infini::ops::cpu
