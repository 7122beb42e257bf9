#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/variables/scope.h"
#include "filters/variables/text.h"

// The parts of a config that the filters with variables share. Each notes its faults in the reader.
namespace cuttle::filters::variables {

// Empty if the key is absent.
Text ReadText(const ConfigReader& in, std::string_view key);
// The same for text that goes into a header.
Text ReadHeaderText(const ConfigReader& in, std::string_view key);
// Null if the key is absent.
std::shared_ptr<const re2::RE2> ReadRegex(const ConfigReader& in, std::string_view key);
// As ConfigReader::Objects, and empty past the limit.
std::vector<ConfigReader> ReadList(const ConfigReader& in, std::string_view key, size_t max_items);

// The key "when": conditions that must all hold.
class Conditions {
 public:
  explicit Conditions(const ConfigReader& in);

  [[nodiscard]] bool empty() const { return conditions_.empty(); }
  // False once the scope is interrupted.
  [[nodiscard]] bool Hold(Scope& scope) const;

 private:
  struct Condition {
    Text value;
    std::optional<Text> equals;
    std::shared_ptr<const re2::RE2> matches;
    bool negate = false;
  };

  std::vector<Condition> conditions_;
};

// The keys "name" and "value".
class Assignment {
 public:
  explicit Assignment(const ConfigReader& in);

  [[nodiscard]] bool sets_args() const { return attribute_ == "var.args"; }
  void Apply(Scope& scope) const;

 private:
  std::string attribute_;
  Text value_;
};

// The key "redirectBase", which makes the Location of a redirect absolute.
class RedirectBase {
 public:
  explicit RedirectBase(const ConfigReader& in) : base_(ReadHeaderText(in, "redirectBase")) {}

  // The header's value, for a location whose variables have been expanded.
  [[nodiscard]] std::string Resolve(std::string_view location, Scope& scope) const;

 private:
  Text base_;
};

}  // namespace cuttle::filters::variables
