#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "cuttle_filter.h"
#include "proxy/http/headers.h"

// Text and structs as they cross the ABI.
namespace cuttle::filter {

inline std::string_view View(cuttle_str text) {
  return text.data == nullptr ? std::string_view() : std::string_view(text.data, text.size);
}

// Empty text is not absent.
inline cuttle_str ToC(std::string_view text) {
  return {text.empty() ? "" : text.data(), text.size()};
}

inline cuttle_str ToC(std::optional<std::string_view> text) {
  return text ? ToC(*text) : cuttle_str{};
}

// Whether a module that was built for a later release has set a field that this one lacks.
template <typename Struct>
bool HasUnknownFields(const Struct& given) {
  const auto* const bytes = reinterpret_cast<const char*>(&given);
  return given.size > sizeof given &&
         std::any_of(bytes + sizeof given, bytes + given.size, [](char byte) { return byte != 0; });
}

// What a filter may put into a message.
inline bool IsWritable(std::string_view name, std::string_view value = {}) {
  return http::IsToken(name) && http::IsFieldValue(value) && !http::IsPerHop(http::Classify(name));
}

}  // namespace cuttle::filter
