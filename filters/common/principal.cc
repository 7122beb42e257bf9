#include "filters/common/principal.h"

namespace cuttle::filters {
namespace {

std::vector<std::string> Strings(const Json& list) {
  std::vector<std::string> strings;
  if (list.array() == nullptr) return strings;
  for (const Json& item : *list.array()) strings.emplace_back(item.text());
  return strings;
}

void AppendList(const std::vector<std::string>& items, std::string& out) {
  std::string_view separator;
  for (const std::string& item : items) {
    out += std::exchange(separator, ",");
    Json::AppendString(item, out);
  }
}

}  // namespace

std::optional<Principal> Principal::Read(sdk::Exchange x) {
  const std::optional<std::string_view> text = x.Attribute(kPrincipalAttribute);
  if (!text.has_value()) return std::nullopt;
  const absl::StatusOr<Json> json = Json::Parse(*text);
  if (!json.ok() || (*json)["id"].text().empty()) return std::nullopt;
  Principal principal{
      .id = std::string((*json)["id"].text()),
      .name = std::string((*json)["name"].text()),
      .provider = std::string((*json)["provider"].text()),
      .roles = Strings((*json)["roles"]),
      .scopes = Strings((*json)["scopes"]),
  };
  if (const Json::Object* attributes = (*json)["attributes"].object()) {
    for (const auto& [key, value] : *attributes)
      principal.attributes.emplace_back(key, value.text());
  }
  return principal;
}

// This may run for each request, so it builds no Json.
std::string Principal::Dump() const {
  std::string out = R"({"id":)";
  Json::AppendString(id, out);
  out += R"(,"name":)";
  Json::AppendString(name, out);
  out += R"(,"provider":)";
  Json::AppendString(provider, out);
  out += R"(,"roles":[)";
  AppendList(roles, out);
  out += R"(],"scopes":[)";
  AppendList(scopes, out);
  out += R"(],"attributes":{)";
  std::string_view separator;
  for (const auto& [key, value] : attributes) {
    out += std::exchange(separator, ",");
    Json::AppendString(key, out);
    out += ':';
    Json::AppendString(value, out);
  }
  out += "}}";
  return out;
}

}  // namespace cuttle::filters
