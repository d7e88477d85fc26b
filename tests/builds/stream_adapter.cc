// Says what torch's current device and stream are during and after calls of a
// stream adapter. Its argument is "cuda", or anything else for an extension.

#include <c10/core/impl/FakeGuardImpl.h>

#include <cinttypes>
#include <cstdio>
#include <stdexcept>
#include <string_view>

#include "torch/bridge/streams.h"

int queued_launches = 0;

template <c10::DeviceType kType>
void Exercise() {
  using Devices = c10::impl::FakeGuardImpl<kType>;
  static const Devices kDevices;
  const c10::impl::DeviceGuardImplRegistrar registrar(kType, &kDevices);
  const auto show = [](const char* when) {
    std::printf("%s: device %d, stream %" PRId64 "\n", when,
                Devices::getDeviceIndex(), Devices::getCurrentStreamIdFor(1));
  };
  const auto run = [&](uintptr_t stream, auto work) {
    infini::ops::aten::RunOnStream(reinterpret_cast<void*>(stream), 1, work);
  };
  kDevices.exchangeStream(c10::Stream(c10::Stream::UNSAFE, {kType, 1}, 64));
  run(4096, [&] { show("given"); });
  run(1, [&] { show("legacy"); });
  run(0, [&] {
    show("null");
    ++queued_launches;
  });
  std::printf("queued: %d\n", queued_launches);
  try {
    run(4096, [] { throw std::runtime_error("after a failure"); });
  } catch (const std::runtime_error& error) {
    show(error.what());
  }
}

int main(int /*count*/, char** arguments) {
  if (std::string_view(arguments[1]) == "cuda") {
    Exercise<c10::kCUDA>();
  } else {
    Exercise<c10::kPrivateUse1>();
  }
}
