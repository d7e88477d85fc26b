#include "native/cuda/devices.h"
#include <algorithm>
#include <climits>
#include <cstdlib>

#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

namespace {

DeviceProperties PropertiesOf(int index) {
  DeviceProperties properties{};
  CheckStatus(cudaGetDeviceProperties(&properties, index),
              "describing a device");
  return properties;
}

int AllowedArchitecture() {
  const char* const text = std::getenv("INFINI_OPS_MAX_CUDA_ARCH");
  if (text == nullptr || *text == '\0') return INT_MAX;
  char* end = nullptr;
  const auto value = std::strtol(text, &end, 10);
  Require(*end == '\0' && value >= 80 && value < 1000,
          "INFINI_OPS_MAX_CUDA_ARCH must be a number such as 80, got \"", text,
          "\"");
  return static_cast<int>(value);
}

}  // namespace

void ListDevices(std::vector<DeviceInfo>& devices) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return;  // No driver.
  for (int index = 0; index < count; ++index) {
    const DeviceProperties properties = PropertiesOf(index);
    devices.push_back(
        {{kPlatform, index},
         Format(static_cast<const char*>(properties.name),
                kPlatform == Device::Type::kNvidia ? ", sm_" : ", version ",
                properties.major, properties.minor, ", ",
                properties.totalGlobalMem >> 30, " GiB")});
  }
}

int MultiprocessorCount(const Context& context) {
  static PerDevice<int> counts;
  return counts.Get(context, [&] {
    return PropertiesOf(context.device.index()).multiProcessorCount;
  });
}

int ArchitectureOf(const Context& context) {
  static PerDevice<int> architectures;
  return architectures.Get(context, [&] {
    const DeviceProperties properties = PropertiesOf(context.device.index());
    // Shuffles stay within groups of `kWarpSize` lanes of a wider warp.
    if (properties.warpSize % kWarpSize != 0) {
      FailBackend("the device has warps of ", properties.warpSize,
                  ", but this build is for ", kWarpSize,
                  "; set INFINI_OPS_WARP_SIZE");
    }
    const int actual = 10 * properties.major + properties.minor;
    const int capped = std::min(AllowedArchitecture(), actual);
    return capped == 90 && actual != 90 ? 89 : capped;
  });
}

std::optional<uint64_t> CaptureOf(const Context& context) {
  cudaStreamCaptureStatus status{};
  unsigned long long id = 0;  // NOLINT(google-runtime-int)
  CheckStatus(cudaStreamGetCaptureInfo(
                  static_cast<cudaStream_t>(context.stream), &status, &id),
              "querying the stream");
  if (status == cudaStreamCaptureStatusNone) return std::nullopt;
  return id;
}

void ReadWhenReady(const Context& context, const void* from, void* to,
                   size_t size) {
  constexpr auto kDeviceToHost = static_cast<cudaMemcpyKind>(2);
  const RelaxedCapture relaxed;  // Another thread may be capturing.
  CheckStatus(cudaStreamSynchronize(static_cast<cudaStream_t>(context.stream)),
              "waiting for the stream");
  CheckStatus(cudaMemcpy(to, from, size, kDeviceToHost),
              "reading device memory");
}

RelaxedCapture::RelaxedCapture() {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  previous_mode_ = mode;
}

RelaxedCapture::~RelaxedCapture() {
  auto mode = static_cast<cudaStreamCaptureMode>(previous_mode_);
  cudaThreadExchangeStreamCaptureMode(&mode);
}

}  // namespace infini::ops::cuda
