#include "filters/common/config_reader.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "common/text.h"
#include "filters/common/http_text.h"

namespace cuttle::filters {

namespace {

// Both are searched from the start for each item, on a thread that all tenants' changes wait for.
constexpr size_t kMaxKeys = 4096;
constexpr size_t kMaxHeaderNames = 256;

}  // namespace

struct ConfigReader::Document {
  sdk::Config config;
  json::Node root = {};
  std::string fault = {};
  int64_t tally = 0;
  // The objects that have had a reader, with their paths, and the values that were asked for.
  std::vector<std::pair<const json::Node*, std::string>> objects = {};
  std::set<const json::Node*> asked = {};
};

ConfigReader::ConfigReader(sdk::Config config, std::string_view json)
    : document_(std::make_shared<Document>(config)) {
  absl::StatusOr<json::Node> parsed = json::Parse(json.empty() ? "{}" : json);
  if (parsed.ok()) {
    document_->root = *std::move(parsed);
  } else {
    Fail("", parsed.status().message());
  }
  Enter(document_->root);
}

ConfigReader::ConfigReader(std::shared_ptr<Document> document, const json::Node& json,
                           std::string path)
    : document_(std::move(document)), path_(std::move(path)) {
  Enter(json);
}

void ConfigReader::Enter(const json::Node& json) {
  json_ = &json;
  if (json.is_map()) {
    document_->objects.emplace_back(&json, path_);
  } else if (!json.is_null()) {
    Fail("", "must be an object");
  }
}

bool ConfigReader::Finish() const {
  for (const auto& [object, path] : document_->objects) {
    for (const json::Node& value : object->children) {
      if (!ok() || value.is_null() || document_->asked.contains(&value)) continue;
      document_->fault = absl::StrCat(path, path.empty() ? "" : ".", value.key, ": unknown key");
    }
  }
  if (!ok()) document_->config.Report(document_->fault);
  return ok();
}

bool ConfigReader::ok() const { return document_->fault.empty(); }

int64_t ConfigReader::Tally(int64_t amount) const { return document_->tally += amount; }

std::string ConfigReader::PathOf(std::string_view key) const {
  return absl::StrCat(path_, path_.empty() || key.empty() ? "" : ".", key);
}

void ConfigReader::Fail(std::string_view key, std::string_view why) const {
  if (!ok()) return;
  const std::string path = PathOf(key);
  document_->fault = absl::StrCat(path.empty() ? "config" : path, ": ", why);
}

void ConfigReader::TellDefault(std::string_view key, std::string_view value) const {
  if (on_default != nullptr) on_default(PathOf(key), value);
}

void ConfigReader::Require(std::string_view key) const {
  if (!Has(key)) Fail(key, "is required");
}

const json::Node& ConfigReader::Raw(std::string_view key) const {
  const json::Node& value = (*json_)[key];
  document_->asked.insert(&value);
  return value;
}

bool ConfigReader::Bool(std::string_view key, bool fallback) const {
  TellDefault(key, fallback ? "true" : "false");
  if (const json::Node& value = Raw(key); value.type == json::Node::Type::kBool)
    return value.is_true();
  if (Has(key)) Fail(key, "must be true or false");
  return fallback;
}

int64_t ConfigReader::Int(std::string_view key, int64_t fallback, int64_t min, int64_t max) const {
  TellDefault(key, absl::StrCat(fallback));
  const int64_t value = Raw(key).integer();
  if (Raw(key).type == json::Node::Type::kInteger && value >= min && value <= max) return value;
  if (Has(key)) Fail(key, absl::StrCat("must be a whole number from ", min, " to ", max));
  return fallback;
}

ConfigReader::Milliseconds ConfigReader::Duration(std::string_view key, Milliseconds fallback,
                                                  Milliseconds min, Milliseconds max) const {
  TellDefault(key, absl::StrCat(fallback.count(), "ms"));
  absl::Duration value;
  if (absl::ParseDuration(Raw(key).string(), &value) && value >= absl::FromChrono(min) &&
      value <= absl::FromChrono(max)) {
    return absl::ToChronoMilliseconds(absl::Ceil(value, absl::Milliseconds(1)));
  }
  if (Has(key)) {
    Fail(key, absl::StrCat("must be a duration such as \"30s\", from ",
                           absl::FormatDuration(absl::FromChrono(min)), " to ",
                           absl::FormatDuration(absl::FromChrono(max))));
  }
  return fallback;
}

std::string ConfigReader::String(std::string_view key, std::string_view fallback) const {
  TellDefault(key, fallback);
  if (const json::Node& value = Raw(key); value.is_string()) return value.text;
  if (Has(key)) Fail(key, "must be a string");
  return std::string(fallback);
}

std::vector<std::string> ConfigReader::Strings(std::string_view key,
                                               std::vector<std::string> fallback) const {
  TellDefault(key, absl::StrJoin(fallback, ","));
  const json::Node& items = Raw(key);
  if (!items.is_list() || !std::ranges::all_of(items.children, &json::Node::is_string)) {
    if (Has(key)) Fail(key, "must be a list of strings");
    return fallback;
  }
  std::vector<std::string> strings;
  strings.reserve(items.children.size());
  for (const json::Node& item : items.children) strings.push_back(item.text);
  return strings;
}

std::string ConfigReader::HeaderName(std::string_view key, std::string_view fallback) const {
  const std::string name = String(key, fallback);
  if (!name.empty() && !IsHeaderName(name)) Fail(key, "is not a header name");
  return absl::AsciiStrToLower(name);
}

std::vector<std::string> ConfigReader::HeaderNames(std::string_view key,
                                                   std::vector<std::string> fallback) const {
  std::vector<std::string> names = Strings(key, std::move(fallback));
  if (names.size() > kMaxHeaderNames) {
    Fail(key, absl::StrCat("may have at most ", kMaxHeaderNames, " names"));
    return {};
  }
  for (size_t i = 0; i < names.size(); ++i) {
    if (!IsHeaderName(names[i])) Fail(absl::StrCat(key, "[", i, "]"), "is not a header name");
    absl::AsciiStrToLower(&names[i]);
  }
  return names;
}

std::string ConfigReader::HeaderValue(std::string_view key, std::string_view fallback) const {
  std::string value = String(key, fallback);
  if (!IsHeaderValue(value)) Fail(key, "must not hold a control character");
  return value;
}

std::string ConfigReader::Url(std::string_view key) const {
  std::string url = String(key);
  if (HasPlaceholder(url)) {
    Fail(key, kNoPlaceholders);
  } else if (Has(key) && !IsUrl(url)) {
    Fail(key, "must be a URL such as https://host/path, with no user name and no fragment");
  }
  return url;
}

std::string_view ConfigReader::Credential(std::string_view key) const {
  const std::string name = String(key);
  if (!Has(key)) return "";
  const std::optional<std::string_view> value = document_->config.Credential(name);
  // The name is not quoted, as someone may have put the secret itself there.
  if (!value.has_value()) {
    Fail(key, "must be the name of one of the filter's credentials");
  } else if (value->empty()) {
    Fail(key, "names a credential that is empty");
  }
  return value.value_or("");
}

std::string ConfigReader::TextCredential(std::string_view key) const {
  const std::string_view saved = Credential(key);
  absl::StatusOr<std::string> text = DecodeText(saved);
  if (!text.ok()) {
    Fail(key, absl::StrCat("line ", text.status().message()));
    return "";
  }
  absl::StripAsciiWhitespace(&*text);
  if (text->empty() && !saved.empty()) Fail(key, "names a credential that is blank");
  return *std::move(text);
}

size_t ConfigReader::Choose(std::string_view key,
                            const std::vector<std::string_view>& words) const {
  TellDefault(key, words.front());
  const auto found = std::ranges::find(words, Raw(key).string());
  if (found != words.end()) return found - words.begin();
  if (Has(key)) Fail(key, absl::StrCat("must be one of ", absl::StrJoin(words, ", ")));
  return 0;
}

ConfigReader ConfigReader::Object(std::string_view key) const {
  return {document_, Raw(key), PathOf(key)};
}

std::vector<ConfigReader> ConfigReader::Objects(std::string_view key) const {
  std::vector<ConfigReader> readers;
  if (const json::Node& items = Raw(key); items.is_list()) {
    for (const json::Node& item : items.children) {
      readers.push_back({document_, item, absl::StrCat(PathOf(key), "[", readers.size(), "]")});
      if (item.is_null()) readers.back().Fail("", "must be an object");
    }
  } else if (Has(key)) {
    Fail(key, "must be a list of objects");
  }
  return readers;
}

std::vector<std::string> ConfigReader::Keys() const {
  std::vector<std::string> keys;
  if (!json_->is_map()) return keys;
  if (json_->children.size() > kMaxKeys) {
    Fail("", absl::StrCat("may have at most ", kMaxKeys, " keys"));
    return keys;
  }
  for (const json::Node& member : json_->children) keys.push_back(member.key);
  return keys;
}

}  // namespace cuttle::filters
