// A CUDA-like runtime and BLAS under a vendor's prefixes. It has types of its
// own, so host code that uses a name of CUDA's does not compile. Like
// Moore's, it has no stream-ordered allocation.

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
enum ComputeType : int {
  STAND_IN_CONSTANT(COMPUTE_16F) = 64,
  STAND_IN_CONSTANT(COMPUTE_32F) = 68
};
enum MathMode : int {
  STAND_IN_CONSTANT(DEFAULT_MATH),
  STAND_IN_CONSTANT(MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) = 16
};
enum Algorithm : int { STAND_IN_CONSTANT(GEMM_DEFAULT) = -1 };
enum DataType : int {
  STAND_IN_TYPE(32F) = 0,
  STAND_IN_TYPE(16F) = 2,
  STAND_IN_TYPE(16BF) = 14
};
enum STAND_IN_RUNTIME(MemcpyKind) : int {};
enum EventFlags : unsigned { STAND_IN_RUNTIME(EventDisableTiming) = 2 };
using Event = struct OpaqueEvent*;
using Stream = struct OpaqueStream*;
using CaptureId = unsigned long long;  // NOLINT(google-runtime-int)
using Stride = long long;              // NOLINT(google-runtime-int)
using Handle = struct OpaqueHandle*;

struct Properties {
  char name[256];
  size_t totalGlobalMem;
  int major, minor, multiProcessorCount, warpSize;
};

using STAND_IN_RUNTIME(Error_t) = Error;
using STAND_IN_RUNTIME(Event_t) = Event;
using STAND_IN_RUNTIME(Stream_t) = Stream;
using STAND_IN_RUNTIME(StreamCaptureMode) = CaptureMode;
using STAND_IN_RUNTIME(StreamCaptureStatus) = CaptureStatus;
using STAND_IN_BLAS(Handle_t) = Handle;
using STAND_IN_BLAS(Status_t) = BlasStatus;

Error STAND_IN_RUNTIME(DeviceSynchronize)();
Error STAND_IN_RUNTIME(EventCreateWithFlags)(Event*, unsigned);
Error STAND_IN_RUNTIME(EventDestroy)(Event);
Error STAND_IN_RUNTIME(EventQuery)(Event);
Error STAND_IN_RUNTIME(EventRecord)(Event, Stream);
Error STAND_IN_RUNTIME(Free)(void*);
Error STAND_IN_RUNTIME(GetDevice)(int*);
Error STAND_IN_RUNTIME(GetDeviceCount)(int*);
Error STAND_IN_RUNTIME(GetDeviceProperties)(Properties*, int);
const char* STAND_IN_RUNTIME(GetErrorString)(Error);
Error STAND_IN_RUNTIME(GetLastError)();
Error STAND_IN_RUNTIME(LaunchKernel)(const void*, dim3, dim3, void**, size_t,
                                     Stream);
Error STAND_IN_RUNTIME(Malloc)(void**, size_t);
Error STAND_IN_RUNTIME(Memcpy)(void*, const void*, size_t,
                               STAND_IN_RUNTIME(MemcpyKind));
Error STAND_IN_RUNTIME(MemsetAsync)(void*, int, size_t, Stream);
Error STAND_IN_RUNTIME(SetDevice)(int);
Error STAND_IN_RUNTIME(StreamGetCaptureInfo)(Stream, CaptureStatus*,
                                             CaptureId*);
Error STAND_IN_RUNTIME(StreamSynchronize)(Stream);
Error STAND_IN_RUNTIME(StreamWaitEvent)(Stream, Event, unsigned);
Error STAND_IN_RUNTIME(ThreadExchangeStreamCaptureMode)(CaptureMode*);

BlasStatus STAND_IN_BLAS(Create)(Handle*);
BlasStatus STAND_IN_BLAS(Destroy)(Handle);
BlasStatus STAND_IN_BLAS(SetMathMode)(Handle, MathMode);
BlasStatus STAND_IN_BLAS(SetStream)(Handle, Stream);
BlasStatus STAND_IN_BLAS(GemmStridedBatchedEx)(
    Handle, Operation, Operation, int m, int n, int k, const void* alpha,
    const void* a, DataType, int, Stride, const void* b, DataType, int, Stride,
    const void* beta, void* c, DataType, int, Stride, int batches, ComputeType,
    Algorithm);

}  // namespace stand_in

using namespace stand_in;  // NOLINT(google-build-using-namespace)
