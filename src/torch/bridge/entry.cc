#include "torch/bridge/entry.h"

#include <ATen/Context.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "core/fail.h"
#include "torch/bridge/streams.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {
namespace {

// Vendors' torches may be from before 2.6.
template <typename Torch>
void StartDevices(Torch& torch, c10::DeviceType type) {
  if constexpr (requires { torch.lazyInitDevice(type); }) {
    torch.lazyInitDevice(type);
  } else if (type == c10::kCUDA) {
    torch.lazyInitCUDA();
  } else if constexpr (requires { torch.lazyInitPrivateUse1(); }) {
    torch.lazyInitPrivateUse1();
  }
}

void RunOnDevice(ErasedKernel kernel, const Context& context,
                 const void* args) {
#ifdef INFINI_OPS_HAS_STREAM_ADAPTER
  if (context.device.type() != Device::Type::kCpu) {
    const c10::Device device = ToTorch(context.device);
    StartDevices(at::globalContext(), device.type());
    const auto work = [&] { kernel(context, args); };
#ifdef INFINI_OPS_HAS_CAPTURE_ADAPTER
    return RunOnStream(context.stream, device.index(), [&] {
      RunWithGraphMemory(context.stream, device.index(), work);
    });
#else
    return RunOnStream(context.stream, device.index(), work);
#endif
  }
#endif
  kernel(context, args);
}

}  // namespace

void RunInTorch(ErasedKernel kernel, const Context& context,
                const void* args) try {
  // The caller's autograd and autocast modes are not meant for these tensors.
  const c10::impl::ExcludeDispatchKeyGuard plain(
      c10::autograd_dispatch_keyset_with_ADInplaceOrView |
      c10::autocast_dispatch_keyset);
  RunOnDevice(kernel, context, args);
} catch (const c10::TypeError& error) {
  FailType(error.what_without_backtrace());
} catch (const c10::ValueError& error) {
  FailValue(error.what_without_backtrace());
} catch (const c10::IndexError& error) {
  FailValue(error.what_without_backtrace());
} catch (const c10::NotImplementedError& error) {
  FailUnsupported(error.what_without_backtrace());
} catch (const c10::Error& error) {
  FailBackend(error.what_without_backtrace());
}

}  // namespace infini::ops::aten
