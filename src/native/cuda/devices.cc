#include "native/cuda/devices.h"
#include "native/cuda/vendor.h"

namespace infini::ops::cuda {

void ListDevices(std::vector<DeviceInfo>& devices) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return;  // No driver.
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    CheckStatus(cudaGetDeviceProperties(&properties, index),
                "describing a device");
    devices.push_back({{kPlatform, index},
                       Format(static_cast<const char*>(properties.name),
                              ", sm_", properties.major, properties.minor, ", ",
                              properties.totalGlobalMem >> 30, " GiB")});
  }
}

int MultiprocessorCount(const Context& context) {
  static PerDevice<int> counts;
  return counts.Get(context, [&] {
    int count = 0;
    CheckStatus(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount,
                                       context.device.index()),
                "counting multiprocessors");
    return count;
  });
}

bool IsCapturing(const Context& context) {
  cudaStreamCaptureStatus status{};
  CheckStatus(
      cudaStreamIsCapturing(static_cast<cudaStream_t>(context.stream), &status),
      "querying the stream");
  return status != cudaStreamCaptureStatusNone;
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
