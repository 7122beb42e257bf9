#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/model/decode.h"
#include "agent/model/static_config.h"

namespace cuttle::source {

// Which Ingresses of manifest files are ours. A repository may hold many for other controllers, and
// those must not make a file fail.
class IngressClasses {
 public:
  IngressClasses() : IngressClasses({}, model::IngressConfig()) {}
  // If there are any `flags`, they replace the config file's classes.
  IngressClasses(const std::vector<std::string>& flags, const model::IngressConfig& config)
      : names_(flags.empty() ? config.classes : flags), classless_(config.watch_without_class) {}

  bool operator==(const IngressClasses&) const = default;

  // If the object is an IngressClass of ours and the default, Ingresses without a class are ours.
  void NoteDefault(const model::Object& object);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // `name` is empty for an Ingress without a class.
  [[nodiscard]] bool Has(std::string_view name) const;
  // Whether it is an Ingress or an IngressClass, and not ours.
  [[nodiscard]] bool IsOthers(const model::Object& object) const;

 private:
  std::vector<std::string> names_;
  bool classless_;
};

// Decodes what ReadManifestText has given. An Ingress of another class that has a fault is skipped.
model::ManifestFile DecodeFor(const IngressClasses& classes,
                              const absl::StatusOr<std::string>& text, const std::string& path);

}  // namespace cuttle::source
