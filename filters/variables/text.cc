#include "filters/variables/text.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace cuttle::filters::variables {
namespace {

using Kind = Text::Part::Kind;

struct Row {
  std::string_view name;
  BuiltIn built_in;
  std::string_view key = {};
};

constexpr Row kNames[] = {
    {"args", BuiltIn::kArgs},
    {"best_host", BuiltIn::kForwardedHost},
    {"best_http_host", BuiltIn::kForwardedAuthority},
    {"binary_remote_addr", BuiltIn::kBinaryClientAddress},
    {"connection_upgrade", BuiltIn::kConnectionUpgrade},
    {"content_length", BuiltIn::kContentLength},
    {"content_type", BuiltIn::kRequestHeader, "content-type"},
    {"document_uri", BuiltIn::kUri},
    {"escaped_request_uri", BuiltIn::kEscapedRequestUri},
    {"full_x_forwarded_for", BuiltIn::kRequestHeader, "x-forwarded-for"},
    {"host", BuiltIn::kHost},
    {"http_content_length", BuiltIn::kContentLength},
    {"http_host", BuiltIn::kAuthority},
    {"http_upgrade", BuiltIn::kUpgrade},
    {"https", BuiltIn::kHttps},
    {"is_args", BuiltIn::kIsArgs},
    {"literal_dollar", BuiltIn::kDollar},
    {"msec", BuiltIn::kUnixTime},
    {"pass_access_scheme", BuiltIn::kForwardedScheme},
    {"pass_port", BuiltIn::kRequestHeader, "x-forwarded-port"},
    {"pass_server_port", BuiltIn::kRequestHeader, "x-forwarded-port"},
    {"proxy_add_x_forwarded_for", BuiltIn::kRequestHeader, "x-forwarded-for"},
    {"proxy_protocol_addr", BuiltIn::kClientAddress},
    {"query_string", BuiltIn::kArgs},
    {"remote_addr", BuiltIn::kClientAddress},
    {"req_id", BuiltIn::kClientOrNewId},
    {"request", BuiltIn::kRequestLine},
    {"request_id", BuiltIn::kNewId},
    {"request_method", BuiltIn::kMethod},
    {"request_uri", BuiltIn::kRequestUri},
    {"scheme", BuiltIn::kScheme},
    {"server_addr", BuiltIn::kServerAddress},
    {"server_name", BuiltIn::kHost},
    {"server_port", BuiltIn::kServerPort},
    {"server_protocol", BuiltIn::kProtocol},
    {"ssl_server_name", BuiltIn::kServerName},
    {"status", BuiltIn::kStatus},
    {"the_real_ip", BuiltIn::kClientAddress},
    {"time_iso8601", BuiltIn::kIsoTime},
    {"time_local", BuiltIn::kLogTime},
    {"upstream_addr", BuiltIn::kBackendAddress},
    {"upstream_status", BuiltIn::kBackendStatus},
    {"uri", BuiltIn::kUri},
};

constexpr Row kPrefixes[] = {
    {"arg_", BuiltIn::kParameter},
    {"cookie_", BuiltIn::kCookie},
    {"http_", BuiltIn::kRequestHeader},
    {"sent_http_", BuiltIn::kResponseHeader},
    {"upstream_http_", BuiltIn::kBackendHeader},
};

bool IsNameByte(char c) { return absl::ascii_isalnum(c) || c == '_'; }
bool IsGroup(std::string_view name) { return name.size() == 1 && name >= "1" && name <= "9"; }

bool IsName(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, IsNameByte);
}

Text::Part VariableNamed(std::string_view written) {
  const std::string name = absl::AsciiStrToLower(written);
  if (const Row* row = std::ranges::find(kNames, name, &Row::name); row != std::end(kNames)) {
    return {Kind::kBuiltIn, name, row->built_in, std::string(row->key)};
  }
  for (const Row& row : kPrefixes) {
    if (!name.starts_with(row.name) || name == row.name) continue;
    std::string key = name.substr(row.name.size());
    if (row.name.ends_with("http_")) std::ranges::replace(key, '_', '-');
    return {Kind::kBuiltIn, name, row.built_in, std::move(key)};
  }
  return {.kind = Kind::kAttribute, .name = name, .key = absl::StrCat(kAttributePrefix, name)};
}

// Takes what follows a '$'. Empty if a brace is not closed.
std::string_view TakeName(std::string_view& rest) {
  const bool braced = absl::ConsumePrefix(&rest, "{");
  // "$12" is the first group and a "2".
  const size_t size = !braced && IsGroup(rest.substr(0, 1))
                          ? 1
                          : std::ranges::find_if_not(rest, IsNameByte) - rest.begin();
  const std::string_view name = rest.substr(0, size);
  rest.remove_prefix(size);
  return !braced || absl::ConsumePrefix(&rest, "}") ? name : "";
}

}  // namespace

absl::StatusOr<Text> Text::Parse(std::string_view source) {
  Text text;
  std::string_view rest = source;
  for (size_t dollar = 0; (dollar = rest.find('$')) != std::string_view::npos;) {
    text.AddLiteral(rest.substr(0, dollar));
    rest.remove_prefix(dollar + 1);
    const size_t position = source.size() - rest.size();
    if (absl::ConsumePrefix(&rest, "$")) {
      text.AddLiteral("$");
    } else if (const std::string_view name = TakeName(rest); IsGroup(name)) {
      text.parts_.push_back({Kind::kGroup, std::string(name)});
    } else if (IsName(name)) {
      text.parts_.push_back(VariableNamed(name));
    } else {
      return absl::InvalidArgumentError(
          absl::StrCat("the '$' at byte ", position,
                       " starts no variable such as $host, ${host} or $1 (write a dollar sign as "
                       "${literal_dollar})"));
    }
  }
  text.AddLiteral(rest);
  return text;
}

void Text::AddLiteral(std::string_view literal) {
  if (literal.empty()) return;
  if (parts_.empty() || parts_.back().kind != Kind::kLiteral) parts_.emplace_back();
  parts_.back().name += literal;
}

std::vector<std::string_view> Text::Names() const {
  std::vector<std::string_view> names;
  for (const Part& part : parts_) {
    if (part.kind == Kind::kBuiltIn || part.kind == Kind::kAttribute) names.push_back(part.name);
  }
  return names;
}

bool IsBuiltIn(std::string_view name) {
  const Text::Part part = VariableNamed(name);
  // Guards set these attributes, and others rely on them.
  return part.kind == Kind::kBuiltIn || part.name == "remote_user" ||
         part.name.starts_with("ssl_client_");
}

bool IsSettable(std::string_view name) {
  return IsName(name) && (absl::AsciiStrToLower(name) == "args" || !IsBuiltIn(name));
}

std::string Quote(std::string_view literal) { return absl::StrReplaceAll(literal, {{"$", "$$"}}); }

}  // namespace cuttle::filters::variables
