#include "bindings/tensors.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <string>

#include "bindings/exchange_formats.h"
#include "bindings/interpreter.h"
#include "bindings/text.h"
#include "bindings/torch_traits.h"

namespace infini::ops::python {
namespace {

enum class Route { kNone, kExchangeApi, kAttributes, kNumPy, kCapsule, kFake };

struct TypeTraits {
  PyTypeObject* type = nullptr;
  Route route = Route::kNone;
  const dlpack::ExchangeApi* api = nullptr;
  bool is_torch = false;
};

[[noreturn]] void FailType(const std::string& message) {
  throw Error(Error::Code::kInvalidType, message);
}

[[noreturn]] void FailValue(const std::string& message) {
  throw Error(Error::Code::kInvalidValue, message);
}

nb::handle FrameworkSupport() {
  static Lazy module([]() -> nb::object {
    return nb::module_::import_("infini.ops._frameworks");
  });
  return *module;
}

nb::object Frameworks(const char* function) {
  return FrameworkSupport().attr(function);
}

const dlpack::ExchangeApi* ExchangeApiOf(nb::handle type) {
  const nb::object capsule =
      nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) {
    return nullptr;
  }
  const auto* api = static_cast<const dlpack::ExchangeApi*>(
      PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  const bool usable = api->version.major == dlpack::kMajorVersion &&
                      api->view_from_object != nullptr;
  return usable ? api : nullptr;
}

TypeTraits Inspect(nb::handle type) {
  TypeTraits traits{reinterpret_cast<PyTypeObject*>(type.ptr())};
  traits.api = ExchangeApiOf(type);
  traits.is_torch = IsTorchType(type);
  if (IsFakeType(type)) {
    traits.route = Route::kFake;
  } else if (traits.api != nullptr) {
    traits.route = Route::kExchangeApi;
  } else if (nb::hasattr(type, "data_ptr")) {
    traits.route = Route::kAttributes;
  } else if (nb::hasattr(type, "__dlpack__")) {
    const bool is_numpy = nb::hasattr(type, "__array_struct__");
    // NumPy's scalars may offer both too, but are numbers.
    if (is_numpy && !nb::hasattr(type, "__len__")) return traits;
    traits.route = is_numpy ? Route::kNumPy : Route::kCapsule;
  }
  return traits;
}

// A few types are remembered, and kept alive for that. The GIL guards them.
TypeTraits TraitsOfType(PyTypeObject* type) {
  constexpr size_t kCapacity = 16;
  static TypeTraits known[kCapacity];
  static size_t next = 0;
  for (const TypeTraits& traits : known) {
    if (traits.type == type) return traits;
  }
  const TypeTraits traits = Inspect(reinterpret_cast<PyObject*>(type));
  Py_INCREF(traits.type);
  const TypeTraits evicted = std::exchange(known[next++ % kCapacity], traits);
  Py_XDECREF(evicted.type);
  return traits;
}

TypeTraits TraitsOf(nb::handle object) {
  static Lazy data_ptr([] { return Interned("data_ptr"); });
  TypeTraits traits = TraitsOfType(Py_TYPE(object.ptr()));
  if (traits.route == Route::kNone && nb::hasattr(object, *data_ptr))
    traits.route = Route::kAttributes;  // True of this instance alone.
  return traits;
}

DataType DataTypeOf(const dlpack::Tensor& view) {
  const int width = view.lanes == 1 ? view.bits : 0;
  const auto offset = [&](DataType first, int narrowest) {
    return static_cast<DataType>(static_cast<int>(first) +
                                 __builtin_ctz(width / narrowest));
  };
  if (width == 8 || width == 16 || width == 32 || width == 64) {
    if (view.code == dlpack::kInt) return offset(DataType::kInt8, 8);
    if (view.code == dlpack::kUInt) return offset(DataType::kUInt8, 8);
    if (view.code == dlpack::kFloat && width >= 32) {
      return offset(DataType::kFloat32, 32);
    }
  }
  if (view.code == dlpack::kFloat && width == 16) return DataType::kFloat16;
  if (view.code == dlpack::kBFloat && width == 16) return DataType::kBFloat16;
  if (view.code == dlpack::kBool && width == 8) return DataType::kBool;
  if (view.code == dlpack::kFloat8E4M3Fn) return DataType::kFloat8E4M3;
  if (view.code == dlpack::kFloat8E5M2) return DataType::kFloat8E5M2;
  const bool is_mx =
      view.code == dlpack::kFloat8E8M0 || view.code == dlpack::kFloat4E2M1;
  FailType("unknown dtype: DLPack code " + std::to_string(view.code) + " of " +
           std::to_string(view.bits) + " bits" +
           (is_mx ? "; view FP4 codes and ue8m0 scales as uint8" : ""));
}

[[gnu::always_inline]] inline std::optional<Device> DeviceOf(
    const dlpack::Tensor& view) {
  switch (view.device_type) {
    case dlpack::kCpu:
    case dlpack::kCudaHost:
      return Device();
    case dlpack::kCuda:
    case dlpack::kManaged: {
      static const Device::Type kCudaPlatform = Device::TypeFromString("cuda");
      return Device(kCudaPlatform, view.device_id);
    }
    default:
      return std::nullopt;
  }
}

void FromDLPack(const dlpack::Tensor& view, DataType dtype, Device device,
                std::optional<Tensor>& tensor) {
  if (view.ndim < 0 || (view.ndim > 0 && view.shape == nullptr))
    FailValue("its DLPack description has no shape");
  void* data =
      view.data ? static_cast<char*>(view.data) + view.byte_offset : nullptr;
  const Tensor::Shape shape(view.shape, view.shape + view.ndim);
  if (view.strides == nullptr) {
    tensor.emplace(data, shape, dtype, device);
  } else {
    tensor.emplace(data, shape, dtype, device,
                   Tensor::Strides(view.strides, view.strides + view.ndim));
  }
}

void ReadAttributes(nb::handle object, std::optional<Tensor>& tensor) {
  const DataType dtype = ReadDataType(object.attr("dtype"));
  const nb::object device = object.attr("device");
  const nb::object index = device.attr("index");
  const Device::Type platform =
      Device::TypeFromString(nb::cast<std::string>(device.attr("type")));
  const bool indexed = platform != Device::Type::kCpu && !index.is_none();
  tensor.emplace(
      reinterpret_cast<void*>(nb::cast<uintptr_t>(object.attr("data_ptr")())),
      nb::cast<std::vector<int64_t>>(object.attr("shape")), dtype,
      Device(platform, indexed ? nb::cast<int>(index) : 0),
      nb::cast<std::vector<int64_t>>(object.attr("stride")()));
}

// Fails for what DLPack cannot describe, such as a vendor's device.
bool TryExchange(nb::handle object, const TypeTraits& traits,
                 std::optional<Tensor>& tensor) {
  dlpack::Tensor view;
  if (!(traits.is_torch && TryDescribe(object, view)) &&
      traits.api->view_from_object(object.ptr(), &view) != 0) {
    PyErr_Clear();
    return false;
  }
  const std::optional<Device> device = DeviceOf(view);
  if (device) FromDLPack(view, DataTypeOf(view), *device, tensor);
  return device.has_value();
}

void ReadDescribed(nb::handle object, const TypeTraits& traits,
                   std::optional<Tensor>& tensor) try {
  if (traits.api == nullptr || !TryExchange(object, traits, tensor))
    ReadAttributes(object, tensor);
} catch (const std::exception&) {
  if (traits.is_torch) RequirePlainMemory(object);  // It names causes better.
  throw;
}

// One of NumPy's own, in this machine's byte order. To print it, NumPy would
// import a module, which it cannot do at exit.
std::optional<DataType> NativeNumPyDataType(nb::handle dtype) {
  if (!nb::getattr(dtype, "isbuiltin", nb::none()).equal(nb::int_(1)))
    return std::nullopt;
  const std::string kind = Printed(dtype.attr("kind"));
  if (kind == "b") return DataType::kBool;
  if (kind != "i" && kind != "u" && kind != "f") return std::nullopt;
  const std::string stem = kind == "i" ? "int" : kind == "u" ? "uint" : "float";
  return kStringToDataType.at(
      stem + std::to_string(8 * nb::cast<int>(dtype.attr("itemsize"))));
}

// Naming a NumPy dtype takes microseconds, so each is named once.
DataType NumPyDataType(nb::handle array) {
  static Lazy named_dtypes([]() -> nb::object { return nb::dict(); });
  static Lazy attribute([] { return Interned("dtype"); });
  const nb::object dtype = nb::getattr(array, *attribute);
  if (PyObject* known = PyDict_GetItem((*named_dtypes).ptr(), dtype.ptr())) {
    return static_cast<DataType>(PyLong_AsLong(known));
  }
  const DataType named = ReadDataType(dtype);
  (*named_dtypes)[dtype] = static_cast<int>(named);
  return named;
}

// Unlike DLPack, this also carries the bfloat16 and fp8 arrays of `ml_dtypes`.
// The capsule owns the memory.
bool ReadNumPy(nb::handle object, std::optional<Tensor>& tensor,
               nb::object& capsule) {
  static Lazy attribute([] { return Interned("__array_struct__"); });
  const DataType dtype = NumPyDataType(object);
  capsule = nb::getattr(object, *attribute);
  const auto* array = static_cast<const ArrayInterface*>(
      PyCapsule_GetPointer(capsule.ptr(), nullptr));
  if (array == nullptr) throw nb::python_error();
  if (static_cast<size_t>(array->item_size) != kDataTypeToSize.at(dtype))
    FailType("its `dtype` is not that of its memory");
  Tensor::Strides strides(array->strides, array->strides + array->ndim);
  for (int dim = 0; dim < array->ndim; ++dim) {
    if (array->shape[dim] > 1 && strides[dim] % array->item_size != 0) {
      FailValue("strides must be whole elements");
    }
    strides[dim] /= array->item_size;
  }
  tensor.emplace(array->data,
                 Tensor::Shape(array->shape, array->shape + array->ndim), dtype,
                 Device(), strides);
  return (array->flags & ArrayInterface::kWriteable) == 0;
}

}  // namespace

void LoadFrameworkSupport() { FrameworkSupport(); }

bool IsTensor(nb::handle object) {
  const Route route = TraitsOf(object).route;
  if (route == Route::kFake) throw IsTraced();
  return route != Route::kNone;
}

bool IsTorchTensor(nb::handle object) { return TraitsOf(object).is_torch; }

DataType ReadDataType(nb::handle dtype) {
  if (const auto native = NativeNumPyDataType(dtype)) return *native;
  // NumPy's scalar types print as `<class 'numpy.float32'>`.
  const std::string name =
      Printed(PyType_Check(dtype.ptr()) != 0 ? nb::getattr(dtype, "__name__")
                                             : nb::borrow(dtype));
  return kStringToDataType.at(name.substr(name.rfind('.') + 1));
}

bool TensorReader::Read(nb::handle object, std::optional<Tensor>& tensor) {
  const TypeTraits traits = TraitsOf(object);
  if (!first_) first_ = object;
  if (traits.is_torch && !std::exchange(has_torch_tensor_, true) &&
      IsRecordingGraph()) {
    throw IsTraced();
  }
  bool read_only = false;
  if (traits.route == Route::kNumPy) {
    read_only = ReadNumPy(object, tensor, capsules_.emplace_back());
  } else if (traits.route == Route::kCapsule) {
    read_only = ReadCapsule(object, tensor);
  } else {
    ReadDescribed(object, traits, tensor);
  }
  if (traits.is_torch) RequirePlainMemory(object, *tensor);
  if (object.is(first_)) device_ = tensor->device();
  elements_ += tensor->numel();
  return read_only;
}

bool TensorReader::ReadCapsule(nb::handle object,
                               std::optional<Tensor>& tensor) {
  // The capsule is not consumed, so its own destructor releases the tensor.
  const nb::object stream =
      stream_ ? nb::cast(reinterpret_cast<uintptr_t>(*stream_))
              : Frameworks("current_stream")(first_);
  PyObject* capsule =
      capsules_.emplace_back(Frameworks("export")(object, stream)).ptr();
  const dlpack::Tensor* view = nullptr;
  bool read_only = false;
  if (PyCapsule_IsValid(capsule, "dltensor_versioned") != 0) {
    const auto* versioned = static_cast<const dlpack::VersionedTensor*>(
        PyCapsule_GetPointer(capsule, "dltensor_versioned"));
    if (versioned->version.major != dlpack::kMajorVersion) {
      FailType("unknown DLPack version");
    }
    view = &versioned->tensor;
    // What is written into a copy is lost.
    read_only = (versioned->flags &
                 (dlpack::kReadOnlyFlag | dlpack::kIsCopiedFlag)) != 0;
  } else {
    view = static_cast<const dlpack::Tensor*>(
        PyCapsule_GetPointer(capsule, "dltensor"));
    if (view == nullptr) throw nb::python_error();
    read_only = nb::cast<bool>(Frameworks("is_immutable")(object));
  }
  const std::optional<Device> device = DeviceOf(*view);
  if (!device) {
    FailValue("unknown DLPack device type " +
              std::to_string(view->device_type));
  }
  FromDLPack(*view, DataTypeOf(*view), *device, tensor);
  return read_only;
}

void* TensorReader::Stream() {
  if (stream_) return *stream_;
  if (device_.type() == Device::Type::kCpu) return nullptr;
  const dlpack::ExchangeApi* api = TraitsOf(first_).api;
  if (api == nullptr || device_.type() != Device::Type::kNvidia) {
    return reinterpret_cast<void*>(
        nb::cast<uintptr_t>(Frameworks("current_stream")(first_)));
  }
  void* stream = nullptr;
  if (api->current_stream(dlpack::kCuda, device_.index(), &stream) != 0) {
    throw nb::python_error();
  }
  return stream;
}

nb::object Allocate(nb::handle like, const Tensor* view, const Tensor& spec) {
  // torch takes longer to parse a shape and a dtype than to allocate.
  if (view != nullptr && view->dtype() == spec.dtype() && IsTorchTensor(like)) {
    static Lazy empty_like([] { return Frameworks("torch_empty_like")(); });
    static Lazy new_empty([] { return Interned("new_empty"); });
    if (view->shape() == spec.shape() && view->strides() == spec.strides())
      return (*empty_like)(like);
    return like.attr(*new_empty)(std::vector<size_t>(spec.shape()));
  }
  static Lazy empty([] { return Frameworks("empty"); });
  return (*empty)(like, std::vector<size_t>(spec.shape()),
                  kDataTypeToDesc.at(spec.dtype()));
}

}  // namespace infini::ops::python
