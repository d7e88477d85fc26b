// Kernels in a library that is loaded on first use, so that a package which has
// changed or gone fails only the slots that need it.

#ifndef INFINI_OPS_CORE_PLUGIN_H_
#define INFINI_OPS_CORE_PLUGIN_H_

#include <atomic>

#include "core/dispatch.h"
#include "core/package.h"

namespace infini::ops {

class Plugin {
 public:
  constexpr Plugin(const char* file, Span<Package> packages)
      : file_(file), packages_(packages) {}

  void Run(std::size_t index, const Context& context, const void* args);

 private:
  const ErasedKernel* Load();

  const char* file_;  // Beside this library.
  Span<Package> packages_;
  std::atomic<const ErasedKernel*> kernels_{nullptr};
};

template <Plugin& kPlugin, std::size_t kIndex>
void InPlugin(const Context& context, const void* args) {
  kPlugin.Run(kIndex, context, args);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_PLUGIN_H_
