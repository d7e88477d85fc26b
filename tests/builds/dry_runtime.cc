// Runs the host's side of the portable kernels on a runtime with no device, and
// says what they ask of it. The arguments are the device's lanes in a warp and
// its major version.

#include <cstdio>
#include <cstdlib>
#include <set>

#include "core/small_float.h"
#include "infini/ops/allocator.h"
#include "native/cuda/devices.h"
#include "native/cuda/ops/elementwise/cast_tensor.h"
#include "native/cuda/ops/matmul/blas.h"
#include "native/cuda/ops/matmul/multiply.h"
#include "native/cuda/scratch.h"
#include "native/cuda/vendor.h"

namespace {

using Long = long long;                // NOLINT(google-runtime-int)
using CaptureId = unsigned long long;  // NOLINT(google-runtime-int)
using BlasType = decltype(INFINI_OPS_BLAS_TYPE(32F));

constexpr auto kFailure = static_cast<cudaError_t>(2);

int warp_size = 0;
int major_version = 0;
CaptureId capture = 0;
uintptr_t last_handle = 0;
bool is_full = false;
std::set<cudaEvent_t> pending;

template <typename Handle>
Handle NewHandle() {
  return reinterpret_cast<Handle>(++last_handle << 32);
}

const char* NameOf(BlasType type) {
  return type == INFINI_OPS_BLAS_TYPE(32F)   ? "f32"
         : type == INFINI_OPS_BLAS_TYPE(16F) ? "f16"
                                             : "bf16";
}

}  // namespace

#ifdef STAND_IN_RUNTIME
namespace stand_in {
#endif

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorString(cudaError_t) { return "failure"; }
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) {
  return cudaSuccess;
}
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
  return cudaSuccess;
}
cudaError_t cudaEventDestroy(cudaEvent_t) { return cudaSuccess; }

cudaError_t cudaGetDeviceProperties(
    infini::ops::cuda::DeviceProperties* properties, int) {
  properties->warpSize = warp_size;
  properties->major = major_version;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t) {
  *data = NewHandle<void*>();
  return is_full ? kFailure : cudaSuccess;
}

cudaError_t cudaFree(void*) {
  is_full = false;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = NewHandle<cudaEvent_t>();
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
  pending.insert(event);
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return pending.count(event) != 0 ? kFailure : cudaSuccess;
}

#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t,
                                     cudaStreamCaptureStatus* status,
                                     CaptureId* id, cudaGraph_t*,
                                     const cudaGraphNode_t**,
                                     const cudaGraphEdgeData**, size_t*) {
#elif CUDART_VERSION
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t,
                                     cudaStreamCaptureStatus* status,
                                     CaptureId* id, cudaGraph_t*,
                                     const cudaGraphNode_t**, size_t*) {
#else
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t,
                                     cudaStreamCaptureStatus* status,
                                     CaptureId* id) {
#endif
  *status = static_cast<cudaStreamCaptureStatus>(capture != 0);
  *id = capture;
  return cudaSuccess;
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = NewHandle<cublasHandle_t>();
  return CUBLAS_STATUS_SUCCESS;
}
cublasStatus_t cublasDestroy(cublasHandle_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) {
  return CUBLAS_STATUS_SUCCESS;
}
#ifdef INFINI_OPS_BLAS_MATH_MODE
cublasStatus_t cublasSetMathMode(cublasHandle_t,
                                 decltype(INFINI_OPS_BLAS_MATH_MODE)) {
  return CUBLAS_STATUS_SUCCESS;
}
#endif

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t, decltype(CUBLAS_OP_N), decltype(CUBLAS_OP_N), int, int, int,
    const void* alpha, const void*, BlasType factors, int, Long, const void*,
    BlasType, int, Long, const void*, void*, BlasType result, int, Long, int,
    decltype(infini::ops::cuda::kBlasSumType) sums,
    decltype(CUBLAS_GEMM_DEFAULT) algorithm) {
  const bool is_half = sums != infini::ops::cuda::kBlasSumType;
  std::printf("%s to %s, %s alpha %g%s\n", NameOf(factors), NameOf(result),
              is_half ? "half" : "float",
              is_half ? static_cast<float>(
                            *static_cast<const infini::ops::Float16*>(alpha))
                      : *static_cast<const float*>(alpha),
              algorithm == CUBLAS_GEMM_DEFAULT ? "" : ", tensor op");
  return CUBLAS_STATUS_SUCCESS;
}

#ifdef STAND_IN_RUNTIME
}  // namespace stand_in
#endif

namespace infini::ops::cuda {

// These two launch kernels in the library.

void CastTensor(const Context&, const Tensor&, const Tensor&) {}

void Multiply(const Context& context, MatrixProduct product) {
  if (blas::TryAnotherWay(context, product)) return;
  blas::Product call{};
  call.dtype = product.a.dtype();
  call.d_dtype = product.y.dtype();
  call.alpha = product.alpha;
  blas::Run(context, call);
}

namespace {

void* Borrowed(uintptr_t stream) {
  const Context context{kPlatform, reinterpret_cast<void*>(stream)};
  return Scratch(context).Take<char>(100);
}

void ShowScratch(const Context& context) {
  const auto show = [](const char* when, bool is_same) {
    std::printf("%s: %s\n", when, is_same ? "reused" : "apart");
  };
  void* const first = Borrowed(16);
  show("on one stream", Borrowed(16) == first);
  show("on another, meanwhile", Borrowed(32) == first);
  pending.clear();
  show("on another, later", Borrowed(48) == first);
  capture = 1;
  void* const captured = Borrowed(48);
  show("in a capture", captured == first);
  show("in the same capture", Borrowed(48) == captured);
  capture = 2;
  show("in another capture", Borrowed(48) == captured);
  capture = 0;
  pending.clear();
  Scratch scratch(context);
  show("within a call", scratch.Take<char>(1) == scratch.Take<char>(1));
  show("after a capture", scratch.Take<char>(1) == captured);
}

// Takes only small requests, which it serves `offset` bytes into its memory.
struct EngineAllocator : Allocator {
  void* Allocate(const ScratchRequest& request) override {
    if (request.size > 512) return nullptr;
    std::printf("lent %zu bytes, capture %d\n", request.size,
                static_cast<int>(request.capture.value_or(0)));
    return memory + offset;
  }

  void Free(void* data, void* /*stream*/) noexcept override {
    std::puts(data == memory + offset ? "freed" : "freed another's");
  }

  alignas(256) char memory[1024] = {};
  int offset = 0;
};

void ShowAllocator() try {
  EngineAllocator engine;
  alignas(256) char workspace[256];
  const Context context{kPlatform, nullptr, workspace, 256, &engine};
  {
    Scratch scratch(context);
    if (scratch.Take<char>(200) == workspace) std::puts("the workspace first");
    const Context rest = scratch.Remainder();
    if (Scratch(rest).Take<char>(100) == engine.memory)
      std::puts("then the allocator");
    if (scratch.Take<char>(1000) != nullptr) std::puts("then the library");
  }
  capture = 3;
  Scratch(context).Take<char>(300);
  capture = 0;
  engine.offset = 16;
  Scratch(context).Take<char>(400);
} catch (const Error& error) {
  std::puts(error.what());
}

void ShowProduct(const Context& context, DataType dtype, float alpha,
                 bool has_c) {
  const Tensor matrix(NewHandle<void*>(), Tensor::Shape{2, 2}, dtype,
                      context.device);
  MatrixProduct product(matrix, matrix,
                        has_c ? std::optional(matrix) : std::nullopt, matrix);
  product.alpha = alpha;
  Multiply(context, product);
}

void Show() {
  const Context context{kPlatform};
  std::printf("architecture %d\n", ArchitectureOf(context));
  ShowScratch(context);
  pending.clear();
  is_full = true;
  Scratch(context).Take<char>(1 << 20);
  std::puts("a full device got its idle buffers back");
  ShowAllocator();
  ShowProduct(context, DataType::kFloat32, 1, false);
  ShowProduct(context, DataType::kFloat16, 1, false);
  ShowProduct(context, DataType::kFloat16, 0.1F, false);
  ShowProduct(context, DataType::kBFloat16, 1, true);
}

}  // namespace
}  // namespace infini::ops::cuda

int main(int /*count*/, char** arguments) try {
  warp_size = std::atoi(arguments[1]);
  major_version = std::atoi(arguments[2]);
  infini::ops::cuda::Show();
} catch (const infini::ops::Error& error) {
  std::puts(error.what());
}
