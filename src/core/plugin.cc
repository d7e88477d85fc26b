#include "core/plugin.h"

#include <dlfcn.h>

#include <exception>
#include <filesystem>
#include <string>

#include "core/fail.h"
#include "core/forks.h"

namespace infini::ops {
namespace {

std::filesystem::path FindOurFolder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(FindOurFolder), &library);
  std::error_code ignored;
  return std::filesystem::absolute(library.dli_fname, ignored).parent_path();
}

// Found as the library loads, before the working directory can change.
const std::filesystem::path kOurFolder = FindOurFolder();

// The parallel regions of the kernel's package are then nested ones, for which
// libgomp starts new threads.
void RunWithoutThreadPool(ErasedKernel kernel, const Context& context,
                          const void* args) {
  std::exception_ptr failure;
#pragma omp parallel num_threads(1)
  try {
    kernel(context, args);
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void Plugin::Run(std::size_t index, const Context& context, const void* args) {
  const ErasedKernel* kernels = kernels_.load(std::memory_order_acquire);
  const ErasedKernel kernel = (kernels != nullptr ? kernels : Load())[index];
  if (MayHaveLostThreads()) return RunWithoutThreadPool(kernel, context, args);
  kernel(context, args);
}

// Threads may race here: the loader gives each the same library.
const ErasedKernel* Plugin::Load() {
  std::string names;
  for (const Package& package : packages_) {
    RequireInstalled(package, kOurFolder.c_str());
    names +=
        Format(names.empty() ? "" : ", ", package.name, " ", package.version);
  }
  void* const library = dlopen((kOurFolder / file_).c_str(), RTLD_NOW);
  void* const table = library ? dlsym(library, "infini_ops_kernels") : nullptr;
  if (table == nullptr) {
    FailBackend("cannot load ", file_, ", which was built against ", names,
                ": ", dlerror());
  }
  return kernels_ = static_cast<const ErasedKernel*>(table);
}

}  // namespace infini::ops
