// The library owns no tensors, so a program brings its memory and its stream.

#pragma once

#include <infini/ops.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <vector>

#ifdef WITH_CUDA
#include <cuda_runtime.h>
#endif

class Memory {
 public:
  virtual ~Memory() = default;
  virtual infini::ops::Device device() const { return {}; }
  virtual void* stream() const { return nullptr; }

  virtual void* Allocate(size_t bytes) {
    return Keep(std::malloc(bytes), std::free);
  }

  // In either direction, after the stream's earlier work.
  virtual void Copy(void* to, const void* from, size_t bytes) {
    std::memcpy(to, from, bytes);
  }

 protected:
  void* Keep(void* data, void (*release)(void*)) {
    return kept_.emplace_back(data, release).get();
  }

 private:
  std::vector<std::unique_ptr<void, void (*)(void*)>> kept_;
};

#ifdef WITH_CUDA
class CudaMemory : public Memory {
 public:
  CudaMemory() {
    Check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
    Keep(stream_, [](void* stream) {
      cudaStreamDestroy(static_cast<cudaStream_t>(stream));
    });
  }

  infini::ops::Device device() const override {
    return {infini::ops::Device::Type::kNvidia, 0};
  }
  void* stream() const override { return stream_; }

  void* Allocate(size_t bytes) override {
    void* data = nullptr;
    Check(cudaMalloc(&data, bytes));
    return Keep(data, [](void* each) { cudaFree(each); });
  }

  void Copy(void* to, const void* from, size_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_));
    Check(cudaStreamSynchronize(stream_));
  }

 private:
  static void Check(cudaError_t status) {
    if (status != cudaSuccess)
      throw std::runtime_error(cudaGetErrorString(status));
  }

  cudaStream_t stream_ = nullptr;
};
#endif
