#include "native/nvidia/tensor_map.h"
#include "native/cuda/vendor.h"

namespace infini::ops::nvidia {

CUtensorMap MapOf(void* data, size_t element_size, const MapDim (&dims)[4],
                  CUtensorMapSwizzle swizzle,
                  CUtensorMapL2promotion promotion) {
  constexpr CUtensorMapDataType kTypes[] = {
      CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16,
      CU_TENSOR_MAP_DATA_TYPE_UINT32, CU_TENSOR_MAP_DATA_TYPE_UINT64};
  static const auto kEncode =
      reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
          cuda::FindInDriver("cuTensorMapEncodeTiled"));
  cuuint64_t sizes[4];
  cuuint64_t strides[4];
  cuuint32_t box[4];
  for (int i = 0; i < 4; ++i) {
    sizes[i] = dims[i].size;
    strides[i] = dims[i].stride * element_size;
    box[i] = dims[i].box;
  }
  const cuuint32_t steps[4] = {1, 1, 1, 1};
  CUtensorMap map;
  const auto encode = [&] {
    return kEncode(&map, kTypes[Min<size_t>(element_size / 2, 3)], 4, data,
                   sizes, strides + 1, box, steps,
                   CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
                   CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  };
  CUresult status = encode();
  if (status == CUDA_ERROR_INVALID_CONTEXT) {
    // The runtime gives a new thread its context only when a call needs one.
    int device = 0;
    cudaGetDevice(&device);
    cudaSetDevice(device);
    status = encode();
  }
  if (status != CUDA_SUCCESS)
    FailBackend("describing a tensor failed with driver error ",
                static_cast<int>(status));
  return map;
}

CUtensorMap MapOfRows(const Tensor& matrix, int rows, int parts, MapDim stack) {
  const size_t size = matrix.element_size();
  const auto width = static_cast<int>(matrix.size(-1));
  const int height = matrix.ndim() == 1 ? 1 : static_cast<int>(matrix.size(0));
  const int64_t stride = height > 1 ? matrix.stride(0) : width;
  return MapOf(
      matrix.data(), size,
      {{width, 1, static_cast<int>(kSwizzledBytes / size)},
       {height / parts, stride, rows / parts},
       parts > 1 ? MapDim{parts, height / parts * stride, parts} : kUnusedDim,
       stack});
}

}  // namespace infini::ops::nvidia
