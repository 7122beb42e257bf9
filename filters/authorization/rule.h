#pragma once

#include <string>
#include <utility>
#include <vector>

#include "filters/auth/path_patterns.h"
#include "filters/authorization/subject.h"
#include "filters/common/config_reader.h"

namespace cuttle::filters::authorization {

// Both are true if nothing is wanted.
bool HasAny(const std::vector<std::string>& held, const std::vector<std::string>& wanted);
bool HasAll(const std::vector<std::string>& held, const std::vector<std::string>& wanted);

// Conditions on a request and its principal, and what follows if they all hold.
class Rule {
 public:
  explicit Rule(const ConfigReader& in);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool allows() const { return allows_; }
  [[nodiscard]] bool Matches(std::string_view method, const std::vector<std::string_view>& paths,
                             Subject& subject) const;

 private:
  [[nodiscard]] bool HasRole(const Principal& principal) const;
  [[nodiscard]] bool HasScopes(const Principal& principal) const;
  [[nodiscard]] bool HasClaim(Subject& subject, std::string_view name,
                              const std::vector<std::string>& values) const;

  std::string name_;
  bool allows_;
  std::vector<std::string> methods_;
  auth::PathPatterns paths_;
  std::vector<std::string> principals_;
  std::vector<std::string> roles_;
  std::vector<std::string> scopes_;
  std::vector<std::pair<std::string, std::vector<std::string>>> claims_;
};

}  // namespace cuttle::filters::authorization
