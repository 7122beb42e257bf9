#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "agent/model/document.h"

// The folder schema/, which says what each setting and each key of a built-in filter is. Its first
// file explains the members of these structs. It is parsed on first use and never changes or ends,
// so any thread may use it.
namespace cuttle::policy {

// Where a setting takes effect. Those of the chain are in its order.
enum class Stage : uint8_t {
  kEarly,
  kBodyLimit,
  // Octopus's plugins and scripts.
  kPlugins,
  kAuthentication,
  kAuthorization,
  kRateLimit,
  kUser,
  kLate,

  kRule,
  kCluster,
  kListener,
};

// As v1::Filter::Role. A repeated editor refuses nothing, but runs again whenever the guards do.
enum class Role : uint8_t { kGuard, kGuardOnce, kEditor, kRepeatedEditor };

// What a filter does with the headers and the query of a request, from the least to the most.
enum class Access : uint8_t { kNone, kReads, kMayDisclose };

// By default, those of a user's module.
struct FilterTraits {
  Role role = Role::kGuard;
  Access access = Access::kMayDisclose;
};

enum class Reference : uint8_t { kNone, kSecret, kConfigMap, kCas };

struct FieldInfo {
  // Null if it has no such member.
  [[nodiscard]] const FieldInfo* Find(std::string_view member) const;

  std::string name;
  // As written, with the keys of its type.
  model::Node definition;
  std::vector<FieldInfo> fields;
  // Its parent has it from `include`.
  bool included = false;

  // Both are its name, unless the schema gives another.
  std::string group;
  std::string to;
  std::vector<std::string> derives;
  model::Node default_value;
  Reference reference = Reference::kNone;
  std::string becomes;
  bool secret = false;
  bool callout = false;
  std::string callout_if;
  bool pauses = false;
  std::string carries;
};

struct SettingInfo : FieldInfo {
  Stage stage = Stage::kEarly;
  bool guard = false;
  // The rest is empty unless the setting is a filter's config.
  std::string filter;
  // For a config that fits none of its `cases`.
  FilterTraits traits;
  std::string refuses;
  std::string reserved;
  std::string credential_header;
  bool chooses_backend = false;
};

// Within a stage, in the order in which they run.
std::span<const SettingInfo> AllSettings();
// An entry of a list, such as "filters/waf", has that of the list. Null if there is none.
const SettingInfo* FindSetting(std::string_view name);
// The setting that describes the config of a filter. Null for a user's module.
const SettingInfo* FindFilter(std::string_view id);
// An entry of the schema's `types`, which must exist.
FieldInfo TypeNamed(std::string_view name);

// Whether the built-in filter with this id finds a principal.
bool IsAuthenticationFilter(std::string_view id);

// `config` is JSON, and is parsed only if the answer depends on it.
FilterTraits TraitsOf(std::string_view id, std::string_view config);

// Visits each field below `parent`, at any depth, with what `value` has for it. That may be null.
// A path reads "store.address".
using FieldVisitor =
    absl::FunctionRef<void(const FieldInfo&, const model::Node& value, const std::string& path)>;
void ForEachField(const FieldInfo& parent, const model::Node& value, FieldVisitor visit,
                  const std::string& prefix = "");

}  // namespace cuttle::policy
