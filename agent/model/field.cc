#include "agent/model/field.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "agent/model/suggest.h"
#include "common/text.h"
#include "re2/re2.h"

namespace cuttle::model {
namespace {

struct FormatRule {
  FormatRule(std::string_view pattern, size_t max_length, std::string_view expected)
      : pattern(pattern), max_length(max_length), expected(expected) {}

  RE2 pattern;
  size_t max_length;
  std::string_view expected;
};

const FormatRule& RuleOf(Format format) {
  // In the order of Format.
  using Rules = std::array<FormatRule, static_cast<size_t>(Format::kGrpcMethod) + 1>;
  static const Rules* const kRules = [] {
    const std::string label = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
    const std::string domain = absl::StrCat(label, "(\\.", label, ")*");
    const std::string qualified = absl::StrCat(domain, R"(/[-\w/.~%!$&'()*+,;=:]+)");
    const std::string word = R"(([[:alnum:]][-\w.]{0,61})?[[:alnum:]])";
    return new Rules{{
        {"(?s).*", Field::kNoLimit, "text"},
        {"(?s).+", 253, "a name"},
        {label, 63, "a name of lower-case letters, digits and '-'"},
        {domain, 253, "a name of lower-case letters, digits, '-' and '.'"},
        {absl::StrCat("(\\*\\.)?", domain), 253,
         "a host name in lower case, such as example.com or *.example.com, with no scheme or port"},
        {absl::StrCat("|", domain), 253, "an API group, such as example.com, or \"\""},
        {"[[:alpha:]]([-[:alnum:]]*[[:alnum:]])?", 63, "a kind, such as Service"},
        {qualified, 253, "a domain and a path, such as example.com/controller"},
        {absl::StrCat("[[:alnum:]]([-[:alnum:]]*[[:alnum:]])?|", domain, "/[[:alnum:]]+"), 255,
         "a protocol, such as HTTP"},
        {absl::StrCat("Hostname|IPAddress|NamedAddress|", qualified), 253,
         "IPAddress, Hostname, or a domain and a path"},
        {absl::StrCat("(", domain, "/)?", word), 317, "a key such as app or example.com/app"},
        {absl::StrCat("|", word), 63, "a label value of letters, digits, '-', '_' and '.'"},
        {R"([-\w.]+)", 253, "a key of letters, digits, '-', '_' and '.'"},
        {R"([-\w!#$%&'*+.^`|~]+)", 256, "a name of letters, digits and !#$%&'*+-.^_`|~"},
        {"(?s).+", 4096, "a header value, which cannot be empty"},
        {R"(/([-\w/.~!$&'()*+,;=:@]|%[[:xdigit:]]{2})*)", 1024,
         "a path that begins with '/' and has its special characters percent-encoded"},
        {R"(\*|https?://((\*\.)?([-[:alnum:]]+\.)*[-[:alnum:]]+|\*)(:\d{1,5})?)", 253,
         "an origin, such as https://example.com or https://*.example.com:8443, or *"},
        {"[^:/?#]+://.*", 253, "a URI, such as spiffe://example.com/web"},
        {R"((\d{1,5}(h|m|s|ms)){1,4})", 28, "a duration, such as 500ms, 10s or 1h30m"},
        {R"(\.?[[:alpha:]_]\w*(\.[[:alpha:]_]\w*)*)", 1024, "a service, such as shop.v1.Cart"},
        {R"([[:alpha:]_]\w*)", 1024, "a method, such as GetCart"},
    }};
  }();
  return (*kRules)[static_cast<size_t>(format)];
}

std::string_view Describe(Node::Type type) {
  constexpr std::string_view kNames[] = {"nothing", "true or false", "a whole number", "a fraction",
                                         "text",    "a list",        "a map"};
  return kNames[static_cast<size_t>(type)];
}

bool Spells(std::string_view text, Node::Type type) {
  if (type == Node::Type::kBool) return text == "true" || text == "false";
  int64_t number = 0;
  return type == Node::Type::kInteger && absl::SimpleAtoi(text, &number);
}

size_t Length(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

// How many lists and maps lie one inside the other.
size_t Nesting(const Node& node) {
  if (node.type != Node::Type::kList && node.type != Node::Type::kMap) return 0;
  size_t deepest = 0;
  for (const Node& child : node.children) deepest = std::max(deepest, Nesting(child));
  return deepest + 1;
}

}  // namespace

std::string Quote(std::string_view text) {
  const std::string_view shown = Truncate(text, 80);
  return absl::StrCat("\"", shown, shown == text ? "" : "...", "\"");
}

Field::Field(const Node& document, Findings& findings)
    : Field(document, "", document.line, findings) {}

Field::Field(const Node& node, std::string path, int line, Findings& findings)
    : node_(&node), path_(std::move(path)), line_(line), findings_(&findings) {}

Field Field::operator[](std::string_view name) const {
  const Node& member = (*node_)[name];
  return {member, absl::StrCat(path_, path_.empty() ? "" : ".", name),
          member.line != 0 ? member.line : line_, *findings_};
}

Field Field::Child(const Node& member) const {
  return {member, absl::StrCat(path_, path_.empty() ? "" : ".", member.key), member.line,
          *findings_};
}

Field Field::Required(std::string_view name) const {
  Field member = (*this)[name];
  if (!member.present() && node_->type == Node::Type::kMap) member.Invalid("is required.");
  return member;
}

bool Field::Is(Node::Type type) const {
  if (!present()) return false;
  if (node_->type == type) return true;
  const bool scalar = node_->type != Node::Type::kList && node_->type != Node::Type::kMap;
  std::string_view advice;
  if (type == Node::Type::kString && scalar) advice = " Put it in quotes.";
  if (node_->type == Node::Type::kString && Spells(node_->text, type))
    advice = " Remove the quotes.";
  Unknown(
      absl::StrCat("must be ", Describe(type), ", and is ", Describe(node_->type), ".", advice));
  return false;
}

bool Field::Members(std::span<const std::string_view> known) const {
  if (!Is(Node::Type::kMap)) return false;
  for (const Node& member : node_->children) {
    if (std::ranges::find(known, member.key) != known.end()) continue;
    const std::string suggestion = Suggest(member.key, known);
    Child(member).Unknown(absl::StrCat(
        "is not a known field.",
        suggestion.empty() ? absl::StrCat(" Known here: ", absl::StrJoin(known, ", "), ".")
                           : suggestion));
  }
  return true;
}

std::vector<Field> Field::Items(size_t max) const {
  std::vector<Field> items;
  if (!Is(Node::Type::kList)) return items;
  if (node_->children.size() > max) {
    Invalid(absl::StrCat("has ", node_->children.size(), " items, and the limit is ", max, "."));
  }
  items.reserve(std::min(node_->children.size(), max));
  for (const Node& item : node_->children) {
    // The object is refused by now, and callers may compare each item with every other.
    if (items.size() == max && findings_->origin == Origin::kFile) break;
    items.push_back({item, absl::StrCat(path_, "[", items.size(), "]"), item.line, *findings_});
    if (item.is_null()) items.back().Invalid("is empty.");
  }
  return items;
}

std::vector<Field> Field::NonEmptyItems(size_t max) const {
  if (node_->type == Node::Type::kList && node_->children.empty()) {
    Invalid("needs at least one item.");
  }
  return Items(max);
}

std::vector<Field> Field::Entries(Format keys, size_t max) const {
  std::vector<Field> entries;
  if (!Is(Node::Type::kMap)) return entries;
  if (node_->children.size() > max) {
    Invalid(absl::StrCat("has ", node_->children.size(), " entries, and the limit is ", max, "."));
  }
  for (const Node& member : node_->children) {
    entries.push_back(Child(member));
    entries.back().Check(member.key, keys);
  }
  return entries;
}

void Field::Check(std::string_view text, Format format) const {
  if (findings_->origin != Origin::kFile || format == Format::kAny) return;
  const FormatRule& rule = RuleOf(format);
  if (Length(text) > rule.max_length) {
    Invalid(absl::StrCat("is longer than ", rule.max_length, " characters."));
  } else if (!RE2::FullMatch(text, rule.pattern)) {
    Invalid(absl::StrCat(Quote(text), " is not ", rule.expected, "."));
  }
}

std::string Field::String(Format format, std::string_view fallback) const {
  if (!Is(Node::Type::kString)) return std::string(fallback);
  Check(node_->text, format);
  return node_->text;
}

std::string Field::Text(size_t min_length, size_t max_length, std::string_view fallback) const {
  if (!Is(Node::Type::kString)) return std::string(fallback);
  if (const size_t length = Length(node_->text); length < min_length || length > max_length) {
    Invalid(absl::StrCat("must have from ", min_length, " to ", max_length, " characters."));
  }
  return node_->text;
}

std::string Field::Enum(std::span<const std::string_view> values, std::string_view fallback) const {
  if (!Is(Node::Type::kString)) return std::string(fallback);
  if (std::ranges::find(values, node_->text) == values.end()) {
    Unknown(absl::StrCat(Quote(node_->text), " is not one of ", absl::StrJoin(values, ", "), ".",
                         Suggest(node_->text, values)));
  }
  return node_->text;
}

int Field::Int(int min, int max, int fallback) const {
  if (!Is(Node::Type::kInteger)) return fallback;
  const int64_t value = node_->integer();
  if (value >= min && value <= max) return static_cast<int>(value);
  Unknown(absl::StrCat(value, " is not between ", min, " and ", max, "."));
  return fallback;
}

bool Field::Bool(bool fallback) const {
  return Is(Node::Type::kBool) ? node_->is_true() : fallback;
}

std::optional<Duration> Field::Time() const {
  if (!present()) return std::nullopt;
  const FormatRule& rule = RuleOf(Format::kDuration);
  absl::Duration duration;
  if (!RE2::FullMatch(node_->text, rule.pattern) || !absl::ParseDuration(node_->text, &duration)) {
    Unknown(absl::StrCat(Quote(node_->text), " is not ", rule.expected, "."));
    return std::nullopt;
  }
  return absl::ToChronoMilliseconds(duration);
}

StringMap Field::Strings(Format keys, Format values, size_t max) const {
  StringMap strings;
  for (const Field& entry : Entries(keys, max)) strings[entry.node().key] = entry.String(values);
  return strings;
}

void Field::Distinct(std::string_view key) const {
  if (node_->type != Node::Type::kList || node_->children.size() < 2) return;
  absl::flat_hash_set<std::string_view> seen;
  for (size_t i = 0; i < node_->children.size(); ++i) {
    const Node& item = node_->children[i];
    const Field whole(item, absl::StrCat(path_, "[", i, "]"), item.line, *findings_);
    const Field value = key.empty() ? whole : whole[key];
    if (value.present() && !seen.insert(value.node_->text).second) {
      value.Invalid(absl::StrCat(Quote(value.node_->text), " is in this list twice."));
    }
  }
}

void Field::CheckNesting() const {
  if (Nesting(*node_) < kMaxNesting) return;
  Unknown(absl::StrCat("nesting is over the limit of ", kMaxNesting, " levels."));
}

void Field::Invalid(std::string_view message) const {
  if (findings_->origin != Origin::kFile) return;
  findings_->faults.push_back({.line = line_, .field = path_, .message = std::string(message)});
}

void Field::Unknown(std::string_view message) const {
  if (findings_->origin == Origin::kFile) {
    Invalid(message);
  } else {
    NotSupported(message);
  }
}

void Field::NotSupported(std::string_view message) const {
  findings_->unsupported.push_back({path_, std::string(message)});
}

}  // namespace cuttle::model
