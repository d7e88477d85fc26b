// A CUDA-like runtime and BLAS under a vendor's prefixes. It has types of its
// own, so host code that uses a name of CUDA's does not compile.

#pragma once

#include <cstddef>
#include <cstdint>

#ifndef __VECTOR_TYPES_H__
struct dim3 {
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};
#endif

namespace stand_in {

enum Error : int { STAND_IN_RUNTIME(Success) };
enum CaptureMode : int { STAND_IN_RUNTIME(StreamCaptureModeRelaxed) = 2 };
enum CaptureStatus : int { STAND_IN_RUNTIME(StreamCaptureStatusNone) };
enum BlasStatus : int { STAND_IN_CONSTANT(STATUS_SUCCESS) };
enum Operation : int { STAND_IN_CONSTANT(OP_N), STAND_IN_CONSTANT(OP_T) };
enum ComputeType : int { STAND_IN_CONSTANT(COMPUTE_32F) = 68 };
enum MathMode : int {
  STAND_IN_CONSTANT(MATH_MODE_DEFAULT),
  STAND_IN_CONSTANT(MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) = 16
};
enum Algorithm : int { STAND_IN_CONSTANT(GEMM_DEFAULT) = -1 };
enum DataType : int {
  STAND_IN_TYPE(32F) = 0,
  STAND_IN_TYPE(16F) = 2,
  STAND_IN_TYPE(16BF) = 14
};
using Stream = struct OpaqueStream*;
using Handle = struct OpaqueHandle*;

struct Properties {
  char name[256];
  size_t totalGlobalMem;
  int major, minor, multiProcessorCount, warpSize;
};

using STAND_IN_RUNTIME(Error_t) = Error;
using STAND_IN_RUNTIME(Stream_t) = Stream;
using STAND_IN_RUNTIME(StreamCaptureMode) = CaptureMode;
using STAND_IN_RUNTIME(StreamCaptureStatus) = CaptureStatus;
using STAND_IN_BLAS(Handle_t) = Handle;
using STAND_IN_BLAS(Status_t) = BlasStatus;

Error STAND_IN_RUNTIME(FreeAsync)(void*, Stream);
Error STAND_IN_RUNTIME(GetDevice)(int*);
Error STAND_IN_RUNTIME(GetDeviceCount)(int*);
Error STAND_IN_RUNTIME(GetDeviceProperties)(Properties*, int);
const char* STAND_IN_RUNTIME(GetErrorString)(Error);
Error STAND_IN_RUNTIME(GetLastError)();
Error STAND_IN_RUNTIME(LaunchKernel)(const void*, dim3, dim3, void**, size_t,
                                     Stream);
Error STAND_IN_RUNTIME(MallocAsync)(void**, size_t, Stream);
Error STAND_IN_RUNTIME(MemsetAsync)(void*, int, size_t, Stream);
Error STAND_IN_RUNTIME(SetDevice)(int);
Error STAND_IN_RUNTIME(StreamIsCapturing)(Stream, CaptureStatus*);
Error STAND_IN_RUNTIME(ThreadExchangeStreamCaptureMode)(CaptureMode*);

BlasStatus STAND_IN_BLAS(Create)(Handle*);
BlasStatus STAND_IN_BLAS(Destroy)(Handle);
BlasStatus STAND_IN_BLAS(SetMathMode)(Handle, MathMode);
BlasStatus STAND_IN_BLAS(SetStream)(Handle, Stream);
BlasStatus STAND_IN_BLAS(GemmStridedBatchedEx)(
    Handle, Operation, Operation, int m, int n, int k, const void* alpha,
    const void* a, DataType, int, int64_t, const void* b, DataType, int,
    int64_t, const void* beta, void* c, DataType, int, int64_t, int batches,
    ComputeType, Algorithm);

}  // namespace stand_in

using namespace stand_in;  // NOLINT(google-build-using-namespace)
