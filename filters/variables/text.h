#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

// Text with variables, in nginx's syntax: $name, ${name}, and $1 to $9 for the groups of a regex.
// "$$" is a dollar sign. Parsing is pure, so the agent uses it too. Scope gives the values.
namespace cuttle::filters::variables {

// A variable that is not built in is the request's attribute of this name.
inline constexpr std::string_view kAttributePrefix = "var.";

enum class BuiltIn : uint8_t {
  kUri,
  kArgs,
  kIsArgs,
  kRequestUri,
  kEscapedRequestUri,
  kRequestLine,
  kMethod,
  kProtocol,
  kScheme,
  kHttps,
  kHost,
  kAuthority,
  kServerName,
  kServerAddress,
  kServerPort,
  kForwardedScheme,
  kForwardedAuthority,
  kForwardedHost,
  kClientAddress,
  kBinaryClientAddress,
  kClientOrNewId,
  kNewId,
  kContentLength,
  kUpgrade,
  kConnectionUpgrade,
  kStatus,
  kBackendStatus,
  kBackendAddress,
  kUnixTime,
  kIsoTime,
  kLogTime,
  kDollar,
  // These read what a part's `key` names.
  kParameter,
  kCookie,
  kRequestHeader,
  kResponseHeader,
  kBackendHeader,
};

class Text {
 public:
  struct Part {
    enum class Kind : uint8_t { kLiteral, kGroup, kBuiltIn, kAttribute };

    bool operator==(const Part&) const = default;

    Kind kind = Kind::kLiteral;
    // A literal's text, a group's digit, or a variable's name in lower case.
    std::string name;
    BuiltIn built_in = {};
    // The attribute, parameter, cookie or header to read.
    std::string key;
  };

  // An error is a clause that quotes nothing of `source`.
  static absl::StatusOr<Text> Parse(std::string_view source);

  bool operator==(const Text&) const = default;

  // No literal is empty or follows another.
  [[nodiscard]] const std::vector<Part>& parts() const { return parts_; }
  [[nodiscard]] bool empty() const { return parts_.empty(); }
  // Unset if it has a variable or a group.
  [[nodiscard]] std::optional<std::string_view> constant() const {
    if (parts_.empty()) return "";
    if (parts_.size() > 1 || parts_[0].kind != Part::Kind::kLiteral) return std::nullopt;
    return parts_[0].name;
  }
  // Of its variables, without the groups.
  [[nodiscard]] std::vector<std::string_view> Names() const;

 private:
  void AddLiteral(std::string_view literal);

  std::vector<Part> parts_;
};

// Whether Cuttle gives the variable its value. `name` has no '$', and may be in any case.
bool IsBuiltIn(std::string_view name);
// Whether it is well-formed, and is "args" or not built in.
bool IsSettable(std::string_view name);

// The source of a text that is exactly `literal`.
std::string Quote(std::string_view literal);

}  // namespace cuttle::filters::variables
