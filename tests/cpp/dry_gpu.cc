// The linker takes these definitions before those of the runtime and of the
// library.

#include "dry_gpu.h"

#include <cuda.h>
#include <cxxabi.h>

#include <cstdlib>
#include <map>

#include "native/cuda/ops/matmul/blas.h"
#include "native/cuda/scratch.h"
#include "native/cuda/vendor.h"

namespace {

using testing::dry::capture;
using testing::dry::launches;

void* NewAddress() {
  static uintptr_t count = 0;
  return reinterpret_cast<void*>(++count << 40);
}

auto& KernelNames() {
  static std::map<const void*, const char*> names;
  return names;
}

}  // namespace

infini::ops::Tensor testing::dry::NewTensor(
    const infini::ops::Tensor::Shape& shape, infini::ops::DataType dtype,
    infini::ops::Device device) {
  return {NewAddress(), shape, dtype, device};
}

// nvcc's code announces each kernel here.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void __cudaRegisterFunction(void** /*module*/, const char* entry,
                                       char* name) {
  KernelNames()[entry] = name;
}

cudaError_t cudaGetDevice(int* /*device*/) { return cudaSuccess; }
cudaError_t cudaSetDevice(int /*device*/) { return cudaSuccess; }
cudaError_t cudaMemsetAsync(void*, int, size_t, cudaStream_t) {
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  constexpr int kMajorVersions[] = {9, 8, 10};
  constexpr int kMultiprocessors[] = {132, 108, 148};
  properties->warpSize = 32;
  properties->major = kMajorVersions[device];
  properties->multiProcessorCount = kMultiprocessors[device];
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(
    cudaStream_t, cudaStreamCaptureStatus* status_out,
    unsigned long long* id,  // NOLINT(google-runtime-int)
    cudaGraph_t*, const cudaGraphNode_t** dependencies,
#if CUDART_VERSION >= 13000
    const cudaGraphEdgeData**,
#endif
    size_t* num) {
  static cudaGraphNode_t last_node = nullptr;
  last_node = reinterpret_cast<cudaGraphNode_t>(launches.size());
  *status_out = static_cast<cudaStreamCaptureStatus>(capture != 0);
  *id = capture;
  if (dependencies != nullptr) {
    *dependencies = &last_node;
    *num = launches.empty() ? 0 : 1;
  }
  return cudaSuccess;
}

namespace infini::ops::cuda {

// Only the encoder of tensor maps is asked for.
void* FindInDriver(const char* /*name*/) {
  return reinterpret_cast<void*>(+[] { return CUDA_SUCCESS; });
}

LoadedKernel LoadKernel(const void* entry, const GridShape&, int) {
  return {entry};
}

cudaError_t LaunchGrid(const LoadedKernel& kernel, const GridShape& grid,
                       cudaStream_t, void**) {
  char* const name = abi::__cxa_demangle(KernelNames().at(kernel.entry),
                                         nullptr, nullptr, nullptr);
  launches.push_back({name, grid.blocks, grid.shared_bytes});
  std::free(name);
  return cudaSuccess;
}

Loan Borrow(const Context&, size_t, bool) {
  return {NewAddress(), [](const Loan&, void*) {}};
}

void blas::Run(const Context&, const Product&) {
  launches.push_back({"cuBLASLt"});
}

}  // namespace infini::ops::cuda
