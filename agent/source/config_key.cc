#include "agent/source/config_key.h"

#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "agent/model/suggest.h"
#include "common/text.h"
#include "re2/re2.h"

namespace cuttle::source {
namespace {

using model::Node;

struct FormRule {
  FormRule(std::string_view pattern, std::string_view expected)
      : pattern(pattern, RE2::Latin1), expected(expected) {}

  RE2 pattern;
  std::string_view expected;
};

const FormRule& RuleOf(Form form) {
  // In the order of Form.
  using Rules = std::array<FormRule, static_cast<size_t>(Form::kOrigin) + 1>;
  static const Rules* const kRules = [] {
    const std::string label = "[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?";
    const std::string name = R"(\w[-\w]*(\.\w[-\w]*)*\.?)";
    const std::string v6 = "[[:xdigit:]]*:[[:xdigit:].]*:[[:xdigit:]:.]*";
    const std::string port =
        R"(([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]))";
    const std::string token = R"([-\w!#$%&'*+.^`|~]+)";
    return new Rules{{
        {"(?s).*", "text"},
        {"(?s).+", "text that is not empty"},
        {label, "a namespace: lower-case letters, digits and '-'"},
        {absl::StrCat(label, "(\\.", label, ")*"),
         "an object's name: lower-case letters, digits, '-' and '.'"},
        {absl::StrCat(name, "|", v6), "an IP address or a host name, with no scheme or port"},
        {R"(/[^\x00-\x20\x7f?#]*)", "a path that begins with '/', with no spaces or query"},
        {R"(/[!"$-~]*)",
         "a path that begins with '/', with its special characters percent-encoded"},
        {"[A-Z][-A-Z_]*", "a method in capitals, such as GET"},
        {token, "a header name"},
        {R"([^\x00-\x08\x0a-\x1f\x7f]*)", "a header value, on one line"},
        {R"((?i)https?://[^\x00-\x20\x7f/][^\x00-\x20\x7f]*)", "an http or https URL"},
        {absl::StrCat("https?://(", name, "|\\[", v6, "\\])(:", port, ")?/?"),
         "http://HOST[:PORT] or https://HOST[:PORT], with no path"},
    }};
  }();
  return (*kRules)[static_cast<size_t>(form)];
}

std::string Join(std::string_view path, std::string_view name) {
  return absl::StrCat(path, path.empty() ? "" : ".", name);
}

// Zero for a word that is no unit.
double MillisecondsIn(std::string_view unit) {
  static const auto* const kUnits = new std::vector<std::pair<std::vector<std::string>, double>>{
      {{"ns", "nsec"}, 1e-6},
      {{"us", "usec"}, 1e-3},
      {{"ms", "msec", "millis"}, 1},
      {{"s", "sec", "secs", "second", "seconds"}, 1e3},
      {{"m", "min", "mins", "minute", "minutes"}, 60e3},
      {{"h", "hr", "hrs", "hour", "hours"}, 3600e3},
      {{"d", "day", "days"}, 24 * 3600e3},
      {{"w", "week", "weeks"}, 7 * 24 * 3600e3},
  };
  for (const auto& [words, milliseconds] : *kUnits) {
    if (std::ranges::find(words, unit) != words.end()) return milliseconds;
  }
  return 0;
}

std::string Spell(model::Duration duration) {
  return absl::FormatDuration(absl::FromChrono(duration));
}

}  // namespace

std::optional<model::Duration> ParseDuration(std::string_view text) {
  static constexpr LazyRE2 kTerm = {R"(\s*(\d{1,12}(?:\.\d+)?)\s*([a-z]+)\s*)"};
  if (text == "0") return model::Duration(0);
  double total = 0;
  do {
    double count = 0;
    std::string_view unit;
    if (!RE2::Consume(&text, *kTerm, &count, &unit) || MillisecondsIn(unit) == 0) {
      return std::nullopt;
    }
    total += count * MillisecondsIn(unit);
  } while (!text.empty());
  if (total > 1e15) return std::nullopt;
  // Without the margin, the error in a product such as 1.1 * 1000 would be rounded up too.
  return model::Duration(static_cast<int64_t>(std::ceil(total - 1e-7)));
}

void ConfigReading::RefuseUnknownKeys() {
  std::vector<model::Fault> unknown;
  for (const auto& [map, visit] : visits) {
    for (const Node& member : map->children) {
      if (std::ranges::find(visit.asked, member.key) != visit.asked.end()) continue;
      const model::Place place = layers.Locate(member.line);
      const std::string hint = model::Suggest(member.key, visit.asked);
      unknown.push_back(
          {.file = place.file,
           .line = place.line,
           .field = Join(visit.path, member.key),
           .message = absl::StrCat("there is no such key.", hint.empty() ? " Remove it." : hint)});
    }
  }
  // The visits are in the order of their addresses, and several maps may share a line.
  std::ranges::sort(unknown, {}, &model::Fault::field);
  std::ranges::move(unknown, std::back_inserter(faults));
}

Key::Key(const Node& node, std::string path, int line, ConfigReading& reading)
    : node_(&node), path_(std::move(path)), line_(line), reading_(&reading) {}

Key Key::operator[](std::string_view name) const {
  if (node_->type == Node::Type::kMap) {
    ConfigReading::Visit& visit = reading_->visits[node_];
    visit.path = path_;
    visit.asked.push_back(name);
  } else if (present()) {
    Fail("must be a map of keys to values.");
  }
  const Node& member = (*node_)[name];
  return {member, Join(path_, name), member.line != 0 ? member.line : line_, *reading_};
}

Key Key::Required(std::string_view name) const {
  Key member = (*this)[name];
  if (!member.present() && node_->type == Node::Type::kMap) member.Fail("is required.");
  return member;
}

Key Key::Optional(std::string_view name) const {
  static const Node kAbsent;
  Key member = (*this)[name];
  const Node& value = *member.node_;
  if (value.type == Node::Type::kString && value.text.empty()) member.node_ = &kAbsent;
  return member;
}

model::Place Key::place() const {
  model::Place place = reading_->layers.Locate(line_);
  place.field = path_;
  return place;
}

std::vector<Key> Key::Items() const {
  std::vector<Key> items;
  if (node_->type != Node::Type::kList) {
    if (present()) Fail("must be a list, such as [a, b].");
    return items;
  }
  int index = 0;
  for (const Node& child : node_->children) {
    Key item(child, absl::StrCat(path_, "[", index++, "]"), child.line, *reading_);
    if (item.present()) {
      items.push_back(std::move(item));
    } else {
      item.Fail("is empty.");
    }
  }
  return items;
}

std::vector<Key> Key::Entries() const {
  std::vector<Key> entries;
  if (node_->type != Node::Type::kMap) {
    if (present()) Fail("must be a map of keys to values.");
    return entries;
  }
  entries.reserve(node_->children.size());
  for (const Node& member : node_->children) {
    entries.push_back({member, Join(path_, member.key), member.line, *reading_});
  }
  return entries;
}

// Numbers and booleans may stand in quotes, as they must where JSON or TOML has a variable.
bool Key::Read(bool& out) const {
  if (!present()) return false;
  if (node_->text != "true" && node_->text != "false") return Fail("must be true or false.");
  out = node_->text == "true";
  return true;
}

bool Key::Read(double& out) const {
  if (!present()) return false;
  double value = 0;
  if (!absl::SimpleAtod(node_->text, &value) || !std::isfinite(value)) {
    return Fail("must be a number.");
  }
  out = value;
  return true;
}

std::optional<int64_t> Key::Integer(int64_t min, int64_t max) const {
  if (!present()) return std::nullopt;
  int64_t value = 0;
  if (absl::SimpleAtoi(node_->text, &value) && value >= min && value <= max) return value;
  Fail(absl::StrCat("must be a whole number from ", min, " to ", max, "."));
  return std::nullopt;
}

bool Key::Read(std::string& out, Form form) const {
  if (!present()) return false;
  const FormRule& rule = RuleOf(form);
  // YAML has by now turned "no" into false and 010 into 8, so the spelling is lost.
  const bool retyped = node_->type != Node::Type::kString && !node_->text.empty();
  if (node_->type != Node::Type::kString || !RE2::FullMatch(node_->text, rule.pattern)) {
    return Fail(absl::StrCat("must be ", rule.expected, retyped ? ". Put it in quotes." : "."));
  }
  out = node_->text;
  return true;
}

bool Key::Read(std::vector<std::string>& out, Form form) const {
  std::vector<std::string> values;
  for (const Key& item : Items()) {
    if (std::string value; item.Read(value, form)) values.push_back(std::move(value));
  }
  if (node_->type != Node::Type::kList) return false;
  out = std::move(values);
  return true;
}

bool Key::ReadSet(std::vector<std::string>& out, Form form) const {
  if (!Read(out, form)) return false;
  std::ranges::sort(out);
  out.erase(std::ranges::unique(out).begin(), out.end());
  return true;
}

bool Key::Read(model::Duration& out, model::Duration min, model::Duration max) const {
  if (!present()) return false;
  const std::optional<model::Duration> duration = ParseDuration(node_->text);
  if (!duration) return Fail("must be a duration with its unit, such as 250ms or 1m 30s.");
  if (*duration < min || *duration > max) {
    return Fail(absl::StrCat("must be a duration from ", Spell(min), " to ", Spell(max), "."));
  }
  out = *duration;
  return true;
}

bool Key::ReadFile(std::string& out, bool follow) const {
  std::string path;
  if (!Read(path, Form::kNonEmpty)) return false;
  if (absl::StrContains(path, "-----BEGIN") || absl::StrContains(path, '\n')) {
    return Fail("must be the path of a file, and not its content.");
  }
  const absl::StatusOr<std::string> content = reading_->read_file(path, follow);
  if (!content.ok()) return Fail(absl::StrCat(content.status().message(), "."));
  absl::StatusOr<std::string> text = DecodeText(*content);
  if (!text.ok()) return Fail(absl::StrCat(path, ":", text.status().message(), "."));
  out = *std::move(text);
  return true;
}

std::optional<size_t> Key::IndexIn(const std::vector<std::string_view>& words) const {
  if (!present()) return std::nullopt;
  for (size_t i = 0; i < words.size(); ++i) {
    if (absl::EqualsIgnoreCase(words[i], node_->text)) return i;
  }
  Fail(absl::StrCat("must be one of ", absl::StrJoin(words, ", "), ".",
                    model::Suggest(node_->text, words)));
  return std::nullopt;
}

bool Key::ChooseWord(std::string& out, const std::vector<std::string_view>& words) const {
  const std::optional<size_t> index = IndexIn(words);
  if (index) out = words[*index];
  return index.has_value();
}

model::Fault Key::FaultOf(std::string_view message) const {
  const model::Place at = place();
  return {.file = at.file, .line = at.line, .field = path_, .message = std::string(message)};
}

bool Key::Fail(std::string_view message) const {
  // A value that is no map is asked for one member after another.
  std::vector<model::Fault>& faults = reading_->faults;
  const auto same = [&](const model::Fault& f) { return f.field == path_ && f.message == message; };
  if (faults.empty() || !same(faults.back())) faults.push_back(FaultOf(message));
  return false;
}

void Key::Warn(std::string_view message) const { reading_->warnings.push_back(FaultOf(message)); }

void Key::Ignore(std::string_view reason) const {
  if (present()) Warn(absl::StrCat("has no effect: ", reason));
}

}  // namespace cuttle::source
