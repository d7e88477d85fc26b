#ifndef INFINI_OPS_CORE_ADAPTER_H_
#define INFINI_OPS_CORE_ADAPTER_H_

// An operator that is another name for some other one defines only `Adapt`,
// which restates its arguments.

#include "core/context.h"

namespace infini::ops {

// What `Adapt` hands its result to. It does not own what it calls.
template <typename Args>
class Next {
 public:
  template <typename Function>
  Next(const Function& function)
      : function_(&function), call_([](const void* erased, const Args& args) {
          (*static_cast<const Function*>(erased))(args);
        }) {}

  void operator()(const Args& args) const { call_(function_, args); }

 private:
  const void* function_;
  void (*call_)(const void*, const Args&);
};

template <typename Args, typename Target,
          void (*kAdapt)(const Args&, Next<Target>),
          void (*kKernel)(const Context&, const Target&)>
void RunAdapted(const Context& context, const Args& args) {
  kAdapt(args, [&](const Target& adapted) { kKernel(context, adapted); });
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_ADAPTER_H_
