#include "torch/bridge/entry.h"

#include <ATen/Context.h>
#include <c10/core/StreamGuard.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include "core/fail.h"
#include "torch/bridge/tensors.h"

// A platform's adapter defines `ExternalStream`.
#ifdef INFINI_OPS_TORCH_ADAPTER
#include INFINI_OPS_TORCH_ADAPTER
#endif

namespace infini::ops::aten {
namespace {

void RunOnStream(ErasedKernel kernel, const Context& context,
                 const void* args) {
#ifdef INFINI_OPS_TORCH_ADAPTER
  if (context.device.type() != Device::Type::kCpu) {
    const c10::Device device = ToTorch(context.device);
    at::globalContext().lazyInitDevice(device.type());
    const c10::StreamGuard guard(
        ExternalStream(context.stream, device.index()));
    return kernel(context, args);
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
  RunOnStream(kernel, context, args);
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
