#include "filters/common/principal.h"

namespace cuttle::filters {
namespace {

std::vector<std::string> Strings(const json::Node& list) {
  std::vector<std::string> strings;
  if (!list.is_list()) return strings;
  for (const json::Node& item : list.children) strings.emplace_back(item.string());
  return strings;
}

void AppendList(const std::vector<std::string>& items, std::string& out) {
  std::string_view separator;
  for (const std::string& item : items) {
    out += std::exchange(separator, ",");
    json::AppendString(item, out);
  }
}

}  // namespace

std::optional<Principal> Principal::Read(sdk::Exchange x) {
  const std::optional<std::string_view> text = x.Attribute(kPrincipalAttribute);
  if (!text.has_value()) return std::nullopt;
  const absl::StatusOr<json::Node> json = json::Parse(*text);
  if (!json.ok() || (*json)["id"].string().empty()) return std::nullopt;
  Principal principal{
      .id = std::string((*json)["id"].string()),
      .name = std::string((*json)["name"].string()),
      .provider = std::string((*json)["provider"].string()),
      .roles = Strings((*json)["roles"]),
      .scopes = Strings((*json)["scopes"]),
  };
  if (const json::Node& attributes = (*json)["attributes"]; attributes.is_map()) {
    for (const json::Node& member : attributes.children) {
      principal.attributes.emplace_back(member.key, member.string());
    }
  }
  return principal;
}

// This may run for each request, so it builds no tree.
std::string Principal::Dump() const {
  std::string out = R"({"id":)";
  json::AppendString(id, out);
  out += R"(,"name":)";
  json::AppendString(name, out);
  out += R"(,"provider":)";
  json::AppendString(provider, out);
  out += R"(,"roles":[)";
  AppendList(roles, out);
  out += R"(],"scopes":[)";
  AppendList(scopes, out);
  out += R"(],"attributes":{)";
  std::string_view separator;
  for (const auto& [key, value] : attributes) {
    out += std::exchange(separator, ",");
    json::AppendString(key, out);
    out += ':';
    json::AppendString(value, out);
  }
  out += "}}";
  return out;
}

}  // namespace cuttle::filters
