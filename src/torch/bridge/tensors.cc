#include "torch/bridge/tensors.h"

#include "core/fail.h"
#include "torch/bridge/storage.h"

namespace infini::ops::aten {
namespace {

constexpr c10::ScalarType kAbsent = c10::ScalarType::Undefined;
#if INFINI_OPS_TORCH_SINCE(2, 3)
constexpr c10::ScalarType kWideUnsigned[] = {at::kUInt16, at::kUInt32,
                                             at::kUInt64};
#else
constexpr c10::ScalarType kWideUnsigned[] = {kAbsent, kAbsent, kAbsent};
#endif

// ATen resizes an output of the wrong shape with at most a warning.
class FixedView : public c10::TensorImpl {
 public:
  FixedView(c10::Storage storage, const c10::TensorOptions& options,
            c10::IntArrayRef sizes, c10::IntArrayRef strides)
      : TensorImpl(std::move(storage),
                   c10::DispatchKeySet(options.computeDispatchKey()),
                   options.dtype()) {
    set_sizes_and_strides(sizes, strides);
    allow_tensor_metadata_change_ = false;
  }
};

c10::Storage StorageOver(void* data, int64_t count,
                         const c10::TensorOptions& options) {
#ifdef INFINI_OPS_HAS_STORAGE_ADAPTER
  if (!options.device().is_cpu())
    return VendorStorageOver(data, count, options);
#endif
  return {c10::Storage::use_byte_size_t(), count * options.dtype().itemsize(),
          c10::DataPtr(data, options.device())};
}

}  // namespace

c10::ScalarType ToTorch(DataType dtype) {
  constexpr detail::ByDataType<c10::ScalarType> kTypes{
      {at::kChar, at::kShort, at::kInt, at::kLong, at::kByte, kWideUnsigned[0],
       kWideUnsigned[1], kWideUnsigned[2], at::kHalf, at::kBFloat16, at::kFloat,
       at::kDouble, at::kBool, at::kFloat8_e4m3fn, at::kFloat8_e5m2}};
  const c10::ScalarType type = kTypes.at(dtype);
  if (type == kAbsent)
    FailUnsupported("torch " TORCH_VERSION " has no ", dtype);
  return type;
}

c10::Device ToTorch(Device device) {
  if (device.type() == Device::Type::kCpu) return at::kCPU;
  const bool is_extension = device.type() == Device::Type::kCambricon ||
                            device.type() == Device::Type::kAscend ||
                            device.type() == Device::Type::kMoore;
  return {is_extension ? c10::kPrivateUse1 : at::kCUDA,
          static_cast<c10::DeviceIndex>(device.index())};
}

at::Tensor ToTorch(const Tensor& tensor) {
  const Dims<int64_t> sizes(tensor.shape());
  Dims<int64_t> strides(tensor.strides());
  int64_t reach = tensor.numel() > 0 ? 1 : 0;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (strides[dim] < 0 && sizes[dim] > 1) {
      FailUnsupported("ATen takes no negative strides, got ",
                      tensor.ToString());
    }
    strides[dim] = std::abs(strides[dim]);
    if (reach > 0) reach += (sizes[dim] - 1) * strides[dim];
  }
  const auto options = c10::TensorOptions(ToTorch(tensor.device()))
                           .dtype(ToTorch(tensor.dtype()));
  return at::detail::make_tensor<FixedView>(
      StorageOver(tensor.data(), reach, options), options,
      c10::IntArrayRef(sizes.data(), sizes.size()),
      c10::IntArrayRef(strides.data(), strides.size()));
}

}  // namespace infini::ops::aten
