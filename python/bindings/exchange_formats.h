#ifndef INFINI_OPS_PYTHON_BINDINGS_EXCHANGE_FORMATS_H_
#define INFINI_OPS_PYTHON_BINDINGS_EXCHANGE_FORMATS_H_

// The binary layouts in which frameworks describe their tensors.

#include <cstdint>

namespace infini::ops::python {

// DLPack, major version 1.
namespace dlpack {

inline constexpr uint32_t kMajorVersion = 1;
inline constexpr uint64_t kReadOnlyFlag = 1;
inline constexpr uint64_t kIsCopiedFlag = 2;

enum DeviceType : int32_t { kCpu = 1, kCuda = 2, kCudaHost = 3, kManaged = 13 };

enum TypeCode : uint8_t {
  kInt = 0,
  kUInt = 1,
  kFloat = 2,
  kBFloat = 4,
  kBool = 6,
  kFloat8E4M3Fn = 10,
  kFloat8E5M2 = 12,
  kFloat8E8M0 = 14,
  kFloat4E2M1 = 17,
};

struct Version {
  uint32_t major;
  uint32_t minor;
};

struct Tensor {
  void* data;
  int32_t device_type;
  int32_t device_id;
  int32_t ndim;
  uint8_t code;
  uint8_t bits;
  uint16_t lanes;
  const int64_t* shape;
  const int64_t* strides;  // Null means row-major.
  uint64_t byte_offset;
};

struct VersionedTensor {
  Version version;
  void* manager;
  void* deleter;
  uint64_t flags;
  Tensor tensor;
};

// The table behind `__dlpack_c_exchange_api__`.
struct ExchangeApi {
  Version version;
  const void* previous;
  void* allocate;
  void* managed_from_object;
  void* managed_to_object;
  int (*view_from_object)(void* object, Tensor* out);  // May be null.
  int (*current_stream)(int32_t device_type, int32_t device_id, void** out);
};

}  // namespace dlpack

// What NumPy's `__array_struct__` points at.
struct ArrayInterface {
  static constexpr int kNativeByteOrder = 0x200;
  static constexpr int kWriteable = 0x400;

  int two;
  int ndim;
  char kind;
  int item_size;
  int flags;
  const intptr_t* shape;
  const intptr_t* strides;  // In bytes.
  void* data;
};

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_EXCHANGE_FORMATS_H_
