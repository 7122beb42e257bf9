#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace cuttle::filters {

// A JSON value, for configs, tokens and the answers of services. Objects keep their order and are
// searched from the start, so this is not for large tables.
//
//   const Json body = Json::Object{{"user", name}, {"roles", Json::List(roles)}};
//   if (const std::string* user = body["user"].string()) ...
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  static constexpr int kMaxDepth = 32;

  // Also refuses a repeated key, which two readers might take in two ways. The error quotes nothing
  // of `text`.
  static absl::StatusOr<Json> Parse(std::string_view text);

  template <typename Range>
  static Json List(const Range& items) {
    return Array(items.begin(), items.end());
  }

  Json() = default;
  // NOLINTBEGIN(google-explicit-constructor): so that a literal reads like JSON.
  template <std::integral T>
  Json(T value)
      : value_(static_cast<std::conditional_t<std::same_as<T, bool>, T, int64_t>>(value)) {}
  Json(double value) : value_(value) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string_view value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}
  // NOLINTEND(google-explicit-constructor)

  // Each is empty if the value has another type. An integer is also a number.
  [[nodiscard]] bool is_null() const { return value_.index() == 0; }
  [[nodiscard]] std::optional<bool> boolean() const { return Scalar<bool>(); }
  [[nodiscard]] std::optional<int64_t> integer() const { return Scalar<int64_t>(); }
  [[nodiscard]] std::optional<double> number() const;
  [[nodiscard]] const std::string* string() const { return std::get_if<std::string>(&value_); }
  [[nodiscard]] const Array* array() const { return std::get_if<Array>(&value_); }
  [[nodiscard]] const Object* object() const { return std::get_if<Object>(&value_); }
  // The string, or else "".
  [[nodiscard]] std::string_view text() const;

  // Null if this is not an object, or has no such key.
  const Json& operator[](std::string_view key) const;

  // Always valid JSON: a byte that is not part of UTF-8 becomes U+FFFD.
  [[nodiscard]] std::string Dump() const;
  void AppendTo(std::string& out) const;
  static void AppendString(std::string_view text, std::string& out);

 private:
  template <typename T>
  [[nodiscard]] std::optional<T> Scalar() const {
    const T* value = std::get_if<T>(&value_);
    return value == nullptr ? std::nullopt : std::optional(*value);
  }

  std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object> value_;
};

}  // namespace cuttle::filters
