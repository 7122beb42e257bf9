#include "filters/common/json.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace cuttle::filters {
namespace {

namespace dom = simdjson::dom;

// A parser keeps buffers for the longest text that it has seen, so only short ones share one.
constexpr size_t kMaxSharedParserBytes = 16 << 10;

bool HasRepeatedKey(const Json::Object& object) {
  absl::InlinedVector<std::string_view, 32> keys;
  for (const auto& member : object) keys.emplace_back(member.first);
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

// Sets `fault` if the value is refused.
Json Convert(dom::element element, int depth, const char*& fault) {
  if (depth >= Json::kMaxDepth && (element.is_array() || element.is_object())) {
    fault = "it is nested too deeply";
    return {};
  }
  switch (element.type()) {
    case dom::element_type::ARRAY: {
      const dom::array items = element.get_array().value_unsafe();
      Json::Array array;
      array.reserve(items.size());
      for (const dom::element item : items) array.push_back(Convert(item, depth + 1, fault));
      return array;
    }
    case dom::element_type::OBJECT: {
      const dom::object members = element.get_object().value_unsafe();
      Json::Object object;
      object.reserve(members.size());
      for (const auto [key, value] : members) {
        object.emplace_back(key, Convert(value, depth + 1, fault));
      }
      if (HasRepeatedKey(object)) fault = "an object repeats a key";
      return object;
    }
    case dom::element_type::STRING:
      return element.get_string().value_unsafe();
    case dom::element_type::BOOL:
      return element.get_bool().value_unsafe();
    case dom::element_type::INT64:
      return element.get_int64().value_unsafe();
    case dom::element_type::UINT64:
    case dom::element_type::DOUBLE:
      return element.get_double().value_unsafe();
    default:
      return {};
  }
}

absl::StatusOr<Json> ParseWith(dom::parser& parser, std::string_view text) {
  dom::element root;
  const char* fault = nullptr;
  Json json;
  if (text.empty()) {
    fault = "it is empty";
  } else if (const auto error = parser.parse(text.data(), text.size()).get(root)) {
    fault = simdjson::error_message(error);
  } else {
    json = Convert(root, 0, fault);
  }
  if (fault != nullptr) return absl::InvalidArgumentError(absl::StrCat("not valid JSON: ", fault));
  return json;
}

// Of the character that `text` starts with, which is not ASCII. Zero if it is malformed.
size_t Utf8Length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  return length <= text.size() && simdjson::validate_utf8(text.data(), length) ? length : 0;
}

}  // namespace

absl::StatusOr<Json> Json::Parse(std::string_view text) {
  if (text.size() <= kMaxSharedParserBytes) {
    thread_local dom::parser shared;
    return ParseWith(shared, text);
  }
  dom::parser own;
  return ParseWith(own, text);
}

std::optional<double> Json::number() const {
  if (const auto whole = integer()) return static_cast<double>(*whole);
  return Scalar<double>();
}

std::string_view Json::text() const {
  return string() == nullptr ? std::string_view("") : std::string_view(*string());
}

const Json& Json::operator[](std::string_view key) const {
  static const Json& null = *new Json;
  if (object() == nullptr) return null;
  for (const auto& [name, value] : *object()) {
    if (name == key) return value;
  }
  return null;
}

std::string Json::Dump() const {
  std::string out;
  AppendTo(out);
  return out;
}

void Json::AppendTo(std::string& out) const {
  std::string_view separator;
  if (string() != nullptr) {
    AppendString(*string(), out);
  } else if (array() != nullptr) {
    out += '[';
    for (const Json& item : *array()) {
      out += std::exchange(separator, ",");
      item.AppendTo(out);
    }
    out += ']';
  } else if (object() != nullptr) {
    out += '{';
    for (const auto& [key, value] : *object()) {
      out += std::exchange(separator, ",");
      AppendString(key, out);
      out += ':';
      value.AppendTo(out);
    }
    out += '}';
  } else if (boolean().has_value()) {
    out += *boolean() ? "true" : "false";
  } else if (integer().has_value()) {
    absl::StrAppend(&out, *integer());
  } else if (number().has_value() && std::isfinite(*number())) {
    std::array<char, 32> digits{};
    // In plain digits, Parse would take it for an integer and refuse it as too large.
    const std::to_chars_result written =
        std::abs(*number()) >= 0x1p63
            ? std::to_chars(digits.begin(), digits.end(), *number(), std::chars_format::scientific)
            : std::to_chars(digits.begin(), digits.end(), *number());
    out.append(digits.data(), written.ptr);
  } else {
    out += "null";
  }
}

void Json::AppendString(std::string_view text, std::string& out) {
  out += '"';
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '"' || byte == '\\') {
      out += '\\';
      out += text[i];
    } else if (byte < 0x20) {
      absl::StrAppendFormat(&out, "\\u%04x", byte);
    } else if (byte < 0x80) {
      out += text[i];
    } else if (const size_t length = Utf8Length(text.substr(i))) {
      out += text.substr(i, length);
      i += length - 1;
    } else {
      out += "\\ufffd";
    }
  }
  out += '"';
}

}  // namespace cuttle::filters
