#include "core/forks.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <string>

namespace infini::ops {
namespace {

// The kernel's PF_FORKNOEXEC, among the flags that are the seventh field after
// the command's name.
bool WasForkedWithoutExec() {
  constexpr unsigned kForkedWithoutExec = 0x40;
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & kForkedWithoutExec) != 0;
}

const link_map* LibraryOf(const void* symbol) {
  Dl_info info{};
  void* library = nullptr;
  dladdr1(symbol, &info, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(library);
}

bool OpenMpLoadedBeforeUs() {
  const link_map* const open_mp =
      LibraryOf(dlsym(RTLD_DEFAULT, "omp_get_max_threads"));
  const link_map* library =
      LibraryOf(reinterpret_cast<const void*>(OpenMpLoadedBeforeUs));
  while (library != nullptr && library != open_mp) library = library->l_prev;
  return library != nullptr;
}

std::atomic<bool> may_have_lost_threads{OpenMpLoadedBeforeUs() &&
                                        WasForkedWithoutExec()};

[[maybe_unused]] const int kForkHandler =
    pthread_atfork(nullptr, nullptr, [] { may_have_lost_threads = true; });

}  // namespace

bool MayHaveLostThreads() {
  return may_have_lost_threads.load(std::memory_order_relaxed);
}

}  // namespace infini::ops
