#include "core/dispatch.h"

#include <algorithm>
#include <exception>
#include <new>

#include "core/fail.h"
#include "core/trace.h"
#include "infini/ops/runtime.h"

namespace infini::ops {
namespace {

struct Switches {
  bool prints_calls = IsSwitchedOn("INFINI_OPS_TRACE_CALLS");
  bool shows_ranges = IsSwitchedOn("INFINI_OPS_NVTX");
};

[[noreturn]] void FailToFind(const Form& form, Device::Type platform,
                             std::optional<std::size_t> slot) {
  const std::string_view name = Device::StringFromType(platform);
  const std::vector<Device::Type> built = BuiltPlatforms();
  Require(std::find(built.begin(), built.end(), platform) != built.end(),
          "the tensors are on ", name,
          ", but this build has no back end for it");
  Require(slot && !form.implementations.empty(),
          "this build has no implementation on ", name);
  FailValue("`implementation_index` must be one of the slots active on ", name,
            ", ", ActiveSlots({&form}, platform), ", got ", *slot);
}

const Implementation& Find(const Form& form, Device::Type platform,
                           std::optional<std::size_t> slot) {
  for (const Implementation& candidate : form.implementations) {
    if (candidate.platform == platform && (!slot || candidate.slot == *slot)) {
      return candidate;
    }
  }
  FailToFind(form, platform, slot);
}

Context ContextOf(Device device, const CallOptions& options) {
  const Handle* const handle = options.handle;
  if (handle == nullptr)
    return {device, nullptr, nullptr, 0, nullptr, &options};
  return {device,
          handle->stream(),
          handle->workspace(),
          handle->workspace() ? handle->workspace_size_in_bytes() : 0,
          handle->allocator(),
          &options};
}

struct Call {
  [[gnu::always_inline]] void RunIn(
      const Implementation& implementation) const {
    const bool checks = !implementation.checks_itself;
    const bool writes = CheckOperands(operands, device,
                                      checks ? form.aliasing : Aliasing::kAny);
    if (checks && form.check != nullptr) {
      form.check(args);
      if (!writes) return;  // So no kernel has to handle an empty output.
    }
    if (options.mode == CallOptions::Mode::kCheck) return;
    implementation.kernel(ContextOf(device, options), args);
  }

  // A refused call has written nothing, so the next slot may try. If none takes
  // it, the first refusal stands.
  const Implementation& RunInFirstWillingSlot() const {
    std::exception_ptr refusal;
    for (const Implementation& candidate : form.implementations) {
      if (candidate.platform != device.type()) continue;
      try {
        RunIn(candidate);
        return candidate;
      } catch (const Error& error) {
        if (refusal) continue;
        if (error.code() != Error::Code::kUnsupported &&
            error.code() != Error::Code::kInvalidType)
          throw;
        refusal = std::current_exception();
      }
    }
    if (refusal) std::rethrow_exception(refusal);
    FailToFind(form, device.type(), std::nullopt);
  }

  const Form& form;
  const CallOptions& options;
  Span<Operand> operands;
  const void* args;
  Device device;
};

}  // namespace

void Dispatch(const Form& form, const CallOptions& options,
              Span<Operand> operands, const void* args) try {
  static const Switches kSwitches;
  std::optional<ProfiledRange> range;
  if (kSwitches.shows_ranges && options.mode != CallOptions::Mode::kCheck)
    range.emplace(form.name);
  const Call call{form, options, operands, args, DeviceOf(operands)};
  const bool prints =
      options.mode == CallOptions::Mode::kCall && kSwitches.prints_calls;
  if (options.slot ? *options.slot == Config::kAutomatic : form.is_automatic) {
    const Implementation& willing = call.RunInFirstWillingSlot();
    if (prints) PrintCall(form, willing);
    return;
  }
  const Implementation& implementation =
      Find(form, call.device.type(), options.slot);
  if (prints) PrintCall(form, implementation);
  call.RunIn(implementation);
} catch (const std::exception&) {
  RethrowFrom(form);
}

std::vector<std::size_t> ActiveSlots(Span<const Form*> forms,
                                     Device::Type platform) {
  bool active[kSlotCount] = {};
  for (const Form* form : forms) {
    for (const Implementation& implementation : form->implementations) {
      active[implementation.slot] |= implementation.platform == platform;
    }
  }
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < kSlotCount; ++slot) {
    if (active[slot]) slots.push_back(slot);
  }
  return slots;
}

void RethrowFrom(const Form& form) {
  try {
    throw;
  } catch (const Error& error) {
    Fail(error.code(), form.name, ": ", error.what());
  } catch (const std::bad_alloc&) {
    FailBackend(form.name, ": out of host memory");
  } catch (const std::exception& error) {
    FailBackend(form.name, ": ", error.what());
  }
}

}  // namespace infini::ops
