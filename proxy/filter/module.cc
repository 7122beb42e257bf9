#include "proxy/filter/module.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "filters/builtin.h"
#include "proxy/filter/host.h"
#include "proxy/filter/text.h"
#include "proxy/filter/validate.h"
#include "proxy/http/syntax.h"

namespace cuttle::filter {
namespace {

namespace fs = std::filesystem;

constexpr http::CharSet kIdChars = http::CharSet::AlphanumericAnd("_-");

// The table of the first release ends here.
constexpr size_t kLeastTableSize = offsetof(cuttle_filter, on_end) + sizeof(void*);

absl::StatusOr<cuttle_filter> CallEntryPoint(filters::Entry entry) {
  const cuttle_filter* const table = entry(&kHost);
  if (table == nullptr) {
    return absl::FailedPreconditionError("it declined to run here. It may need a later Cuttle");
  }
  if (table->version != CUTTLE_ABI_VERSION) {
    return absl::FailedPreconditionError(
        absl::StrCat("it was built for ABI version ", table->version, ", and this Cuttle has ",
                     CUTTLE_ABI_VERSION, ". Build it again with this release's cuttle_filter.h"));
  }
  if (table->size < kLeastTableSize) {
    return absl::FailedPreconditionError("its table's `size` is not sizeof(cuttle_filter)");
  }
  if (table->state_size > kMaxStateSize) {
    return absl::FailedPreconditionError(
        absl::StrCat("its `state_size` is over ", kMaxStateSize, ". Keep a pointer there instead"));
  }
  // Running without a hook that the filter counts on could let through what it would refuse.
  if (HasUnknownFields(*table)) {
    return absl::FailedPreconditionError("it has a hook that this Cuttle lacks. Upgrade Cuttle");
  }
  cuttle_filter hooks = {};
  std::memcpy(&hooks, table, std::min<size_t>(table->size, sizeof hooks));
  return hooks;
}

absl::StatusOr<cuttle_filter> Open(const fs::path& path) {
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return absl::FailedPreconditionError(dlerror());
  const auto entry = reinterpret_cast<filters::Entry>(dlsym(library, "cuttle_filter_entry"));
  absl::StatusOr<cuttle_filter> hooks =
      entry == nullptr ? absl::FailedPreconditionError("it does not export cuttle_filter_entry")
                       : CallEntryPoint(entry);
  // Or a mended file would never be read.
  if (!hooks.ok()) dlclose(library);
  return hooks;
}

std::optional<fs::path> Locate(const std::string& id, std::vector<std::string> folders) {
  std::error_code error;
  if (const fs::path self = fs::read_symlink("/proc/self/exe", error); !error) {
    const fs::path root = self.parent_path().parent_path();
    folders.push_back(root / "lib/cuttle/filters");
    folders.push_back(root / "filters/rhai");  // In a checkout's bazel-bin.
  }
  for (const std::string& folder : folders) {
    fs::path path = fs::absolute(fs::path(folder) / (id + ".so"), error);
    if (fs::exists(path, error)) return path;
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<const cuttle_filter*> LoadModule(const std::string& id,
                                                const std::vector<std::string>& folders) {
  if (id.empty() || id.size() > 63 || !kIdChars.HasAll(id)) {
    return absl::NotFoundError(
        absl::StrCat("'", absl::CHexEscape(id),
                     "' is not a filter id. Use letters, digits, '_' and '-', and no path"));
  }
  const auto builtin = filters::Builtins().find(id);
  const bool linked = builtin != filters::Builtins().end();
  const std::optional<fs::path> path = linked ? fs::path(id) : Locate(id, folders);

  static std::mutex mutex;
  static auto& loaded = *new std::map<std::string, cuttle_filter>;
  const std::scoped_lock lock(mutex);
  if (!path) {
    return absl::NotFoundError(absl::StrCat("there is no filter '", id,
                                            "'. It is not built in, and no --filter-dir holds ", id,
                                            ".so"));
  }
  if (const auto found = loaded.find(*path); found != loaded.end()) return &found->second;
  const absl::StatusOr<cuttle_filter> hooks =
      linked ? CallEntryPoint(builtin->second) : Open(*path);
  if (!hooks.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot load filter '", id, "': ", hooks.status().message()));
  }
  return &loaded.emplace(*path, *hooks).first->second;
}

bool IsBuiltIn(const std::string& id) { return filters::Builtins().contains(id); }

}  // namespace cuttle::filter
