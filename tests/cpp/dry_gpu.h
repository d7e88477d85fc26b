// NVIDIA GPUs that run nothing, and record what is launched on them.

#ifndef INFINI_OPS_TESTS_CPP_DRY_GPU_H_
#define INFINI_OPS_TESTS_CPP_DRY_GPU_H_

#include <infini/ops.h>

#include <string>
#include <vector>

namespace testing::dry {

inline const infini::ops::Device kH100(infini::ops::Device::Type::kNvidia, 0);
inline const infini::ops::Device kA100(infini::ops::Device::Type::kNvidia, 1);
inline const infini::ops::Device kB200(infini::ops::Device::Type::kNvidia, 2);

struct Launch {
  std::string kernel;  // Demangled, or "cuBLASLt".
  unsigned blocks = 0;
  size_t shared_bytes = 0;
};

// Each is also a node of the capture, if there is one.
inline std::vector<Launch> launches;

inline unsigned capture = 0;  // Its id, or 0.

// At an address of its own, which nothing may read.
infini::ops::Tensor NewTensor(const infini::ops::Tensor::Shape& shape,
                              infini::ops::DataType dtype,
                              infini::ops::Device device = kH100);

}  // namespace testing::dry

#endif  // INFINI_OPS_TESTS_CPP_DRY_GPU_H_
