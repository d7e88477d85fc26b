// The installed Python packages that plugins link.

#ifndef INFINI_OPS_CORE_PACKAGE_H_
#define INFINI_OPS_CORE_PACKAGE_H_

#include <cstddef>

namespace infini::ops {

// A package as the build found it.
struct Package {
  const char* name;
  const char* version;
  const char* site;     // The site-packages folder that held it.
  const char* library;  // Its shared library, from `site`.
  // Tells apart builds of one version. With 0, any will do.
  std::size_t library_size;
};

// Throws unless the library that the loader will take is the one that was built
// against.
void RequireInstalled(const Package& package, const char* our_folder);

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_PACKAGE_H_
