#ifndef INFINI_OPS_TENSOR_H_
#define INFINI_OPS_TENSOR_H_

#include <cstddef>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "infini/ops/data_type.h"
#include "infini/ops/device.h"
#include "infini/ops/dims.h"
#include "infini/ops/export.h"
#include "infini/ops/foreign.h"
#include "infini/ops/span.h"

namespace infini::ops {

// A view of memory that the caller owns. Strides count elements. Like a
// pointer, a const view still gives write access to what it views.
class INFINI_OPS_API Tensor {
 public:
  using Size = std::size_t;
  using Stride = std::ptrdiff_t;
  using Index = std::ptrdiff_t;
  using Shape = Dims<Size>;
  using Strides = Dims<Stride>;
  using ShapeView = Span<Size>;
  using StridesView = Span<Stride>;

  Tensor(void* data, const Shape& shape, DataType dtype = DataType::kFloat32,
         Device device = {})
      : Tensor(data, shape, dtype, device, RowMajorStrides(shape)) {}

  Tensor(void* data, const Shape& shape, Device device)
      : Tensor(data, shape, DataType::kFloat32, device) {}

  Tensor(void* data, const Shape& shape, DataType dtype, Device device,
         const Strides& strides)
      : data_(data),
        dtype_(dtype),
        device_(device),
        shape_(shape.begin(), shape.end()),
        strides_(strides.begin(), strides.end()) {
    if (shape.size() != strides.size()) ThrowRankMismatch();
  }

  template <typename Theirs, detail::IfStandsFor<Theirs, DataType> = true>
  Tensor(void* data, const Shape& shape, Theirs dtype, Device device = {})
      : Tensor(data, shape, detail::ToOurs(dtype), device) {}

  template <typename Theirs, detail::IfStandsFor<Theirs, DataType> = true>
  Tensor(void* data, const Shape& shape, Theirs dtype, Device device,
         const Strides& strides)
      : Tensor(data, shape, detail::ToOurs(dtype), device, strides) {}

  // Any view-shaped object, whose enums count as ours do.
  template <typename View, typename Object = const View&,
            typename = decltype(std::declval<Object>().data(),
                                std::declval<Object>().shape(),
                                std::declval<Object>().strides(),
                                std::declval<Object>().dtype(),
                                std::declval<Object>().device())>
  Tensor(const View& view)
      : Tensor(const_cast<void*>(static_cast<const void*>(view.data())),
               view.shape(), static_cast<DataType>(view.dtype()),
               ToDevice(view.device()), view.strides()) {}

  void* data() const { return data_; }
  template <typename Element>
  Element* data() const {
    return static_cast<Element*>(data_);
  }
  DataType dtype() const { return dtype_; }
  Device device() const { return device_; }
  ShapeView shape() const { return shape_; }
  StridesView strides() const { return strides_; }

  // A negative `dim` counts from the end.
  Size size(Index dim) const { return shape_[Wrap(dim)]; }
  Stride stride(Index dim) const { return strides_[Wrap(dim)]; }

  Size ndim() const { return shape_.size(); }
  Size element_size() const { return kDataTypeToSize.at(dtype_); }
  Size numel() const {
    Size count = 1;
    for (const Size size : shape_) count *= size;
    return count;
  }

  bool IsContiguous() const;
  bool HasBroadcastDim() const;

  // The transpose of a matrix.
  Tensor T() const;
  // One slice of dimension 0. A negative `index` counts from the end.
  Tensor operator[](Index index) const;

  std::string ToString() const;

 private:
  template <typename AnyDevice>
  static Device ToDevice(const AnyDevice& device) {
    if constexpr (std::is_convertible_v<AnyDevice, Device>) {
      return device;
    } else {
      return {static_cast<Device::Type>(device.type()), device.index()};
    }
  }

  static Strides RowMajorStrides(const Shape& shape);
  [[noreturn]] void ThrowRankMismatch() const;
  [[noreturn]] void ThrowNoSuchDim(Index dim) const;

  Size Wrap(Index dim) const {
    const Size wrapped = static_cast<Size>(dim) + (dim < 0 ? ndim() : 0);
    if (wrapped >= ndim()) ThrowNoSuchDim(dim);
    return wrapped;
  }

  void* data_;
  DataType dtype_;
  Device device_;
  Shape shape_;
  Strides strides_;
};

// An optional argument that is a number or a tensor of numbers. A device tensor
// is read when the kernel runs, so a CUDA graph sees its new values.
template <typename Number>
struct TensorOr {
  TensorOr() = default;
  TensorOr(std::nullopt_t /*none*/) {}

  template <
      typename Value,
      std::enable_if_t<std::is_convertible_v<Value, std::optional<Number>>,
                       bool> = true>
  TensorOr(const Value& value) : number(value) {}

  template <typename Value,
            std::enable_if_t<
                std::is_convertible_v<Value, std::optional<Tensor>>, int> = 0>
  TensorOr(const Value& value) : tensor(value) {}

  explicit operator bool() const { return number || tensor; }

  std::optional<Number> number;
  std::optional<Tensor> tensor;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_TENSOR_H_
