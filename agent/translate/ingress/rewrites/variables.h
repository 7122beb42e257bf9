#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "agent/translate/ingress/common/location.h"

// The variables that ingress-nginx's configuration adds to those that the filters know.
namespace cuttle::translate::ingress {

// "$http_x_user" for X-User.
std::string VariableOfHeader(std::string_view name);

// The variables that a text may use. nginx refuses one that nothing sets, and so do we: it may come
// from a module or a `map`, and a guard would then compare with nothing.
class KnownVariables {
 public:
  // Those that the directives set, at any depth.
  void Declare(const std::vector<Directive>& directives);
  // The named groups of a regular expression.
  void DeclareGroups(std::string_view pcre);

  // An error is a clause.
  [[nodiscard]] absl::Status Check(std::string_view text) const;
  // The same for what is evaluated before the guards.
  [[nodiscard]] absl::Status CheckInStep(std::string_view text) const;
  // The name of a "$name" that a snippet may set.
  static absl::StatusOr<std::string> SettableName(std::string_view word);

 private:
  std::set<std::string, std::less<>> declared_;
};

// The variables whose meaning is known before any request comes.
class Constants {
 public:
  // Outside a location, most are empty.
  explicit Constants(const Server& server);
  explicit Constants(const Location& location);

  // Replaces them in all texts of a setting.
  void Fold(model::Node& setting) const;

 private:
  [[nodiscard]] std::string Folded(const std::string& text) const;

  std::map<std::string_view, std::string> texts_;
};

}  // namespace cuttle::translate::ingress
