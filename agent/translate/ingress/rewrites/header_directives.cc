// The directives that become edits of headers.

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/translate/ingress/rewrites/block_reader.h"
#include "filters/common/http_text.h"
#include "re2/re2.h"

namespace cuttle::translate::ingress {
namespace {

constexpr std::string_view kPerHopCause = "Cuttle sets that header itself, for each connection";
constexpr std::string_view kDiagnosticCause = "Cuttle lacks a variable of that header";

absl::Status CheckHeaderName(std::string_view name) {
  return filters::IsHeaderName(name) ? absl::OkStatus()
                                     : absl::InvalidArgumentError("a header's name is not valid");
}

absl::Status CheckHeaderValue(std::string_view value, const KnownVariables& variables) {
  return filters::IsHeaderValue(value)
             ? variables.Check(value)
             : absl::InvalidArgumentError("a header's value has a control character");
}

// Whether a response header only tells how nginx served the request, which we cannot say.
bool IsDiagnostic(std::string_view value, const KnownVariables& variables) {
  static const LazyRE2 kVariable = {
      R"((?i)\$\{?(upstream_(cache_status|(connect|header|response)_time)|request_time|hostname)"
      R"(|nginx_version|ssl_(protocol|cipher)|opentelemetry_(trace|span)_id)\b)"};
  return RE2::PartialMatch(value, *kVariable) && !variables.Check(value).ok();
}

// For add_header and expires.
model::Node OnSuccess(model::Node edit) {
  Nodes statuses;
  for (const int status : {200, 201, 204, 206, 301, 302, 303, 304, 307, 308}) {
    statuses.push_back(model::Integer(status));
  }
  SetList(edit, "statuses", std::move(statuses));
  return edit;
}

// Such as "1h 30m" or "-1".
std::optional<int64_t> ParseSeconds(std::string_view text) {
  static const LazyRE2 kPart = {R"((\d{1,9})([yMwdhms]?) *)"};
  constexpr std::string_view kUnits = "smhdwMy";
  constexpr int64_t kSeconds[] = {1, 60, 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400};
  const bool past = absl::ConsumePrefix(&text, "-");
  if (!past) absl::ConsumePrefix(&text, "+");
  int64_t total = 0;
  do {
    int64_t count = 0;
    std::string unit;
    if (!RE2::Consume(&text, *kPart, &count, &unit)) return std::nullopt;
    total += count * kSeconds[kUnits.find(unit)];
    if (total > INT32_MAX) return std::nullopt;
  } while (!text.empty());
  return past ? -total : total;
}

// The arguments of more_set_headers and its like.
struct MoreArguments {
  static absl::StatusOr<MoreArguments> Of(std::span<const std::string> args, bool input);

  Nodes statuses;
  Nodes content_types;
  bool append = false;
  bool only_replace = false;
  std::vector<std::string_view> headers;
};

absl::StatusOr<MoreArguments> MoreArguments::Of(std::span<const std::string> args, bool input) {
  MoreArguments parsed;
  for (size_t i = 0; i < args.size(); ++i) {
    const std::string& arg = args[i];
    if (!arg.starts_with('-')) {
      if (!arg.empty()) parsed.headers.push_back(arg);
    } else if (arg == (input ? "-r" : "-a")) {
      (input ? parsed.only_replace : parsed.append) = true;
    } else if (input || (arg != "-s" && arg != "-t") || ++i == args.size()) {
      return absl::InvalidArgumentError("one of its options is not supported");
    } else {
      for (const std::string_view word : absl::StrSplit(args[i], ' ', absl::SkipEmpty())) {
        int status = 0;
        if (arg == "-t") {
          parsed.content_types.push_back(model::String(word));
        } else if (absl::SimpleAtoi(word, &status) && status >= 100 && status <= 599) {
          parsed.statuses.push_back(model::Integer(status));
        } else {
          return absl::InvalidArgumentError("a status is not from 100 to 599");
        }
      }
    }
  }
  return parsed;
}

}  // namespace

std::string OnOneLine(std::string_view value) {
  static const LazyRE2 kBreak = {R"([ \t]*[\r\n]\s*)", RE2::Latin1};
  std::string line(absl::StripAsciiWhitespace(value));
  RE2::GlobalReplace(&line, *kBreak, " ");
  return line;
}

absl::Status BlockReader::ProxySetHeader(const Directive& directive) {
  if (context_ != kPath) return Ignore(directive, "nginx sends it only from a path's own snippet");
  if (directive.name.starts_with("grpc") != grpc_) {
    return Ignore(directive, "it is for another backend-protocol");
  }
  const std::string& name = directive.args[0];
  if (absl::Status status = CheckHeaderName(name); !status.ok()) return status;
  if (!filters::IsEditableHeader(name) && !absl::EqualsIgnoreCase(name, "host")) {
    return Ignore(directive, kPerHopCause);
  }
  const std::string value = OnOneLine(directive.args[1]);
  absl::Status status = CheckHeaderValue(value, variables_);
  // If the fault is waived, a client must not be able to supply the header.
  block_.proxy_headers.push_back({name, status.ok() ? value : ""});
  return status;
}

absl::Status BlockReader::HideOrPassHeader(const Directive& directive) {
  const std::string& name = directive.args[0];
  if (absl::Status status = CheckHeaderName(name); !status.ok()) return status;
  if (!filters::IsEditableHeader(name)) return Ignore(directive, kPerHopCause);
  (directive.name.ends_with("hide_header") ? block_.hidden_headers : block_.passed_headers)
      .push_back(name);
  return absl::OkStatus();
}

absl::Status BlockReader::AddHeader(const Directive& directive) {
  const std::vector<std::string>& args = directive.args;
  if (args.size() > 2 && args[2] != "always") {
    return absl::InvalidArgumentError("its third argument is not always");
  }
  if (absl::Status status = CheckHeaderName(args[0]); !status.ok()) return status;
  if (!block_.headers.added) block_.headers.added.emplace();
  if (!filters::IsEditableHeader(args[0])) return Ignore(directive, kPerHopCause);
  const std::string value = OnOneLine(args[1]);
  if (IsDiagnostic(value, variables_)) return Ignore(directive, kDiagnosticCause);
  if (absl::Status status = CheckHeaderValue(value, variables_); !status.ok()) return status;
  // nginx replaces the last two. It repeats Content-Type, of which browsers take the later.
  const bool single = std::ranges::any_of(
      std::initializer_list<std::string_view>{"content-type", "etag", "last-modified"},
      [&](std::string_view name) { return absl::EqualsIgnoreCase(name, args[0]); });
  model::Node edit = HeaderEdit(single ? "set" : "add", args[0], value);
  block_.headers.added->push_back(args.size() > 2 ? std::move(edit) : OnSuccess(std::move(edit)));
  return absl::OkStatus();
}

absl::Status BlockReader::Expires(const Directive& directive) {
  const std::string& time = directive.args[0];
  const std::optional<int64_t> seconds = ParseSeconds(time);
  model::Node expires = HeaderEdit("set", "Expires");
  std::string control = "no-cache";
  if (time == "off") {
    block_.headers.expires.emplace();
    return absl::OkStatus();
  }
  if (time == "epoch") {
    model::Set(expires, "value", model::String("Thu, 01 Jan 1970 00:00:01 GMT"));
  } else if (time == "max") {
    model::Set(expires, "value", model::String("Thu, 31 Dec 2037 23:55:55 GMT"));
    control = "max-age=315360000";
  } else if (seconds) {
    model::Set(expires, "secondsFromNow", model::Integer(*seconds));
    if (*seconds >= 0) control = absl::StrCat("max-age=", *seconds);
  } else {
    return Ignore(directive, "only a duration, epoch, max and off are supported");
  }
  block_.headers.expires = {OnSuccess(std::move(expires)),
                            OnSuccess(HeaderEdit("set", "Cache-Control", control))};
  return absl::OkStatus();
}

absl::Status BlockReader::DefaultType(const Directive& directive) {
  if (!filters::IsHeaderValue(directive.args[0])) {
    return absl::InvalidArgumentError("it has a control character");
  }
  block_.default_type = directive.args[0];
  return absl::OkStatus();
}

absl::Status BlockReader::MoreHeaders(const Directive& directive) {
  const bool input = absl::StrContains(directive.name, "input");
  const bool clears = absl::StrContains(directive.name, "clear");
  const absl::StatusOr<MoreArguments> args = MoreArguments::Of(directive.args, input);
  if (!args.ok()) return args.status();
  absl::Status result;
  for (const std::string_view header : args->headers) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(header, absl::MaxSplits(':', 1));
    const std::string_view name = absl::StripAsciiWhitespace(parts.first);
    if (absl::Status status = CheckHeaderName(name); !status.ok()) return status;
    std::string value = clears ? "" : OnOneLine(parts.second);
    if (!filters::IsEditableHeader(name) &&
        !(input && !value.empty() && absl::EqualsIgnoreCase(name, "host"))) {
      result.Update(Ignore(directive, kPerHopCause));
      continue;
    }
    if (!input && IsDiagnostic(value, variables_)) {
      result.Update(Ignore(directive, kDiagnosticCause));
      continue;
    }
    if (const absl::Status status = CheckHeaderValue(value, variables_); !status.ok()) {
      result.Update(status);
      if (!input) continue;
      value.clear();
    }
    model::Node edit =
        HeaderEdit(value.empty() ? "remove" : (args->append ? "add" : "set"), name, value);
    SetList(edit, "statuses", args->statuses);
    SetList(edit, "contentTypes", args->content_types);
    if (args->only_replace && !value.empty()) {
      edit = When({NotEmpty(VariableOfHeader(name))}, std::move(edit));
    }
    (input ? block_.headers.input : block_.headers.set).push_back(std::move(edit));
  }
  return result;
}

}  // namespace cuttle::translate::ingress
