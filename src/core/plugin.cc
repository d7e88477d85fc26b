#include "core/plugin.h"

#include <dlfcn.h>

#include <filesystem>
#include <string>

#include "core/fail.h"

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

}  // namespace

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
