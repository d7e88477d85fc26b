// A user's own kernel: `mul` in slot 3 on the CPU, saturating instead of
// wrapping.

#ifndef EXAMPLES_CUSTOM_KERNEL_SATURATING_MUL_H_
#define EXAMPLES_CUSTOM_KERNEL_SATURATING_MUL_H_

#include <infini/ops.h>

#include <algorithm>

namespace infini::ops {

template <>
class Operator<Mul, Device::Type::kCpu, 3> : public Mul {
 public:
  // The arguments have passed the operator's own checks.
  Operator(const Tensor& input, const Tensor& other, const Tensor& out)
      : Mul(input, other, out) {
    for (const Tensor& tensor : {input, other, out}) {
      if (tensor.dtype() != DataType::kUInt8 || tensor.shape() != out.shape() ||
          !tensor.IsContiguous()) {
        throw Error(Error::Code::kUnsupported,
                    "slot 3 takes contiguous uint8 tensors of one shape");
      }
    }
  }

  // On a GPU, launch on `stream_`.
  void operator()(Tensor input, Tensor other, Tensor out) const override {
    const auto* const a = input.data<uint8_t>();
    const auto* const b = other.data<uint8_t>();
    for (size_t i = 0; i < out.numel(); ++i)
      out.data<uint8_t>()[i] = std::min(a[i] * b[i], 255);
  }
};

}  // namespace infini::ops

#endif  // EXAMPLES_CUSTOM_KERNEL_SATURATING_MUL_H_
