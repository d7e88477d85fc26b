#include "core/package.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <string>

#include "core/fail.h"

namespace infini::ops {
namespace {

namespace fs = std::filesystem;

// The site-packages folder of the copy that the process already has, if any.
fs::path SiteOfLoaded(const fs::path& library) {
  void* const handle =
      dlopen(library.filename().c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return {};
  const link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &map);
  fs::path site = fs::weakly_canonical(map->l_name);
  dlclose(handle);
  for ([[maybe_unused]] const fs::path& part : library)
    site = site.parent_path();
  return site;
}

// In the loader's order.
fs::path FindSite(const Package& package, const fs::path& our_folder) {
  for (const fs::path& site :
       {SiteOfLoaded(package.library), our_folder / "../../..",
        fs::path(package.site)}) {
    if (!site.empty() && fs::exists(site / package.library))
      return fs::weakly_canonical(site);
  }
  return {};
}

// torch's own note names its variant too, such as "2.11.0+cpu".
std::string TorchVersion(const fs::path& site) {
  std::ifstream file(site / "torch" / "version.py");
  for (std::string line; std::getline(file, line);) {
    if (line.rfind("__version__", 0) != 0) continue;
    const size_t first = line.find_first_of("'\"") + 1;
    return line.substr(first, line.find_first_of("'\"", first) - first);
  }
  return {};
}

std::string Normalized(std::string name) {
  for (char& letter : name) {
    const auto code = static_cast<unsigned char>(letter);
    letter =
        std::isalnum(code) != 0 ? static_cast<char>(std::tolower(code)) : '_';
  }
  return name;
}

// From the name of the folder `<name>-<version>.dist-info`.
std::string DistributionVersion(const fs::path& site, const std::string& name) {
  for (const fs::directory_entry& entry : fs::directory_iterator(site)) {
    const std::string stem = entry.path().stem();
    const size_t dash = stem.rfind('-');
    if (entry.path().extension() == ".dist-info" &&
        Normalized(stem.substr(0, dash)) == Normalized(name)) {
      return stem.substr(dash + 1);
    }
  }
  return {};
}

}  // namespace

void RequireInstalled(const Package& package, const char* our_folder) {
  const std::string built = Format("this slot was built against ", package.name,
                                   " ", package.version);
  const std::string advice = "; install that one, or rebuild InfiniOps";
  const fs::path site = FindSite(package, our_folder);
  if (site.empty()) {
    FailBackend(built, ", but no version of it with ", package.library,
                " is installed", advice);
  }
  const bool is_torch = std::string_view(package.name) == "torch";
  const std::string version =
      is_torch ? TorchVersion(site) : DistributionVersion(site, package.name);
  if (!version.empty() && version != package.version) {
    FailBackend(built, ", but ", site.c_str(), " has ", package.name, " ",
                version, advice);
  }
  if (package.library_size != 0 &&
      fs::file_size(site / package.library) != package.library_size) {
    FailBackend(built, ", but ", (site / package.library).c_str(),
                " has been replaced", advice);
  }
}

}  // namespace infini::ops
