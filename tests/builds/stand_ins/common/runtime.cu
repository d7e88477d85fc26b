// `runtime.h` over CUDA. It is compiled after a vendor's header.

#include <cublas_v2.h>

#include <cstring>

namespace stand_in {
namespace {

// Enumerations and handles have the values of CUDA's.
template <typename Result, typename... Parameters, typename... Arguments>
Result Call(Result (*function)(Parameters...), Arguments... arguments) {
  return function((Parameters)arguments...);
}

}  // namespace

Error STAND_IN_RUNTIME(DeviceSynchronize)() {
  return Error(cudaDeviceSynchronize());
}
Error STAND_IN_RUNTIME(EventCreateWithFlags)(Event* event, unsigned flags) {
  return Error(Call(cudaEventCreateWithFlags, event, flags));
}
Error STAND_IN_RUNTIME(EventDestroy)(Event event) {
  return Error(Call(cudaEventDestroy, event));
}
Error STAND_IN_RUNTIME(EventQuery)(Event event) {
  return Error(Call(cudaEventQuery, event));
}
Error STAND_IN_RUNTIME(EventRecord)(Event event, Stream stream) {
  return Error(Call(cudaEventRecord, event, stream));
}
Error STAND_IN_RUNTIME(Free)(void* data) { return Error(cudaFree(data)); }
Error STAND_IN_RUNTIME(GetDevice)(int* index) {
  return Error(cudaGetDevice(index));
}
Error STAND_IN_RUNTIME(GetDeviceCount)(int* count) {
  return Error(cudaGetDeviceCount(count));
}
const char* STAND_IN_RUNTIME(GetErrorString)(Error error) {
  return Call(cudaGetErrorString, error);
}
Error STAND_IN_RUNTIME(GetLastError)() { return Error(cudaGetLastError()); }
Error STAND_IN_RUNTIME(SetDevice)(int index) {
  return Error(cudaSetDevice(index));
}

Error STAND_IN_RUNTIME(GetDeviceProperties)(Properties* properties, int index) {
  cudaDeviceProp real{};
  const cudaError_t error = cudaGetDeviceProperties(&real, index);
  *properties = {"",         real.totalGlobalMem,      real.major,
                 real.minor, real.multiProcessorCount, STAND_IN_WARP_SIZE};
  std::strcpy(properties->name, real.name);
  return Error(error);
}

Error STAND_IN_RUNTIME(LaunchKernel)(const void* kernel, dim3 blocks,
                                     dim3 threads, void** arguments,
                                     size_t shared_bytes, Stream stream) {
  return Error(cudaLaunchKernel(kernel, blocks, threads, arguments,
                                shared_bytes, cudaStream_t(stream)));
}

Error STAND_IN_RUNTIME(Malloc)(void** data, size_t size) {
  return Error(cudaMalloc(data, size));
}

Error STAND_IN_RUNTIME(Memcpy)(void* to, const void* from, size_t size,
                               STAND_IN_RUNTIME(MemcpyKind) kind) {
  return Error(Call(cudaMemcpy, to, from, size, kind));
}

Error STAND_IN_RUNTIME(MemsetAsync)(void* data, int value, size_t size,
                                    Stream stream) {
  return Error(Call(cudaMemsetAsync, data, value, size, stream));
}

Error STAND_IN_RUNTIME(StreamGetCaptureInfo)(Stream stream,
                                             CaptureStatus* status,
                                             CaptureId* id) {
  return Error(cudaStreamGetCaptureInfo(cudaStream_t(stream),
                                        (cudaStreamCaptureStatus*)status, id));
}

Error STAND_IN_RUNTIME(StreamSynchronize)(Stream stream) {
  return Error(Call(cudaStreamSynchronize, stream));
}

Error STAND_IN_RUNTIME(StreamWaitEvent)(Stream stream, Event event,
                                        unsigned flags) {
  return Error(Call(cudaStreamWaitEvent, stream, event, flags));
}

Error STAND_IN_RUNTIME(ThreadExchangeStreamCaptureMode)(CaptureMode* mode) {
  return Error(Call(cudaThreadExchangeStreamCaptureMode, mode));
}

BlasStatus STAND_IN_BLAS(Create)(Handle* handle) {
  return BlasStatus(Call(cublasCreate, handle));
}
BlasStatus STAND_IN_BLAS(Destroy)(Handle handle) {
  return BlasStatus(Call(cublasDestroy, handle));
}
BlasStatus STAND_IN_BLAS(SetMathMode)(Handle handle, MathMode mode) {
  return BlasStatus(Call(cublasSetMathMode, handle, mode));
}
BlasStatus STAND_IN_BLAS(SetStream)(Handle handle, Stream stream) {
  return BlasStatus(Call(cublasSetStream, handle, stream));
}

BlasStatus STAND_IN_BLAS(GemmStridedBatchedEx)(
    Handle handle, Operation a_operation, Operation b_operation, int m, int n,
    int k, const void* alpha, const void* a, DataType a_type, int a_leading,
    Stride a_stride, const void* b, DataType b_type, int b_leading,
    Stride b_stride, const void* beta, void* c, DataType c_type, int c_leading,
    Stride c_stride, int batches, ComputeType compute, Algorithm algorithm) {
#ifdef STAND_IN_HAS_HALF_SCALARS
  const bool is_half = a_type == STAND_IN_TYPE(16F);
  if (c_type != a_type ||
      is_half != (compute == STAND_IN_CONSTANT(COMPUTE_16F)))
    return BlasStatus(CUBLAS_STATUS_NOT_SUPPORTED);
  // How muBLAS rounds such sums is unknown. Here they are made in float32.
  float scalars[2];
  if (is_half) {
    scalars[0] = *static_cast<const __half*>(alpha);
    scalars[1] = *static_cast<const __half*>(beta);
    alpha = &scalars[0];
    beta = &scalars[1];
    compute = STAND_IN_CONSTANT(COMPUTE_32F);
  }
#endif
  return BlasStatus(Call(
      cublasGemmStridedBatchedEx_64, handle, a_operation, b_operation, m, n, k,
      alpha, a, a_type, a_leading, a_stride, b, b_type, b_leading, b_stride,
      beta, c, c_type, c_leading, c_stride, batches, compute, algorithm));
}

}  // namespace stand_in
