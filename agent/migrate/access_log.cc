#include "agent/migrate/access_log.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "agent/model/object.h"
#include "common/text.h"
#include "common/url.h"
#include "re2/re2.h"

namespace cuttle::migrate {
namespace {

constexpr std::string_view kDefaultFormat =
    R"($remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent )"
    R"("$http_referer" "$http_user_agent" $request_length $request_time [$proxy_upstream_name] )"
    R"([$proxy_alternative_upstream_name] $upstream_addr $upstream_response_length )"
    R"($upstream_response_time $upstream_status $req_id)";

// Where a value ends: at the first `after` that is neither escaped nor, for a list with an item for
// each attempt, part of its ", " or " : ".
size_t EndOfValue(std::string_view rest, std::string_view after, bool is_list) {
  for (size_t i = 0; i < rest.size(); ++i) {
    const std::string_view here = rest.substr(i);
    if (is_list && here.starts_with(" : ")) {
      i += 2;
    } else if (is_list && here.starts_with(", ") && !after.starts_with(',')) {
      ++i;
    } else if (here.starts_with(after)) {
      return i;
    } else if (rest[i] == '\\') {
      ++i;
    }
  }
  return std::string_view::npos;
}

// Undoes both of nginx's ways of escaping, the default and JSON's. Each escapes the backslash, so
// they cannot be confused.
std::string Unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const size_t digits = text.starts_with("\\x") ? 2 : text.starts_with("\\u00") ? 4 : 0;
    size_t length = 1;
    if (int byte = 0; digits > 0 && text.size() >= digits + 2 &&
                      absl::SimpleHexAtoi(text.substr(2, digits), &byte)) {
      plain.push_back(static_cast<char>(byte));
      length = digits + 2;
    } else if (text.starts_with("\\\"") || text.starts_with("\\\\")) {
      plain.push_back(text[1]);
      length = 2;
    } else {
      plain.push_back(text[0]);
    }
    text.remove_prefix(length);
  }
  return plain;
}

// The values of one line, by variable.
class Values {
 public:
  void Add(std::string_view variable, std::string_view value) {
    values_.emplace(variable, value == "-" ? "" : value);
  }

  [[nodiscard]] std::optional<LogEntry> ToEntry() const {
    LogEntry entry{.host = First({"host", "http_host", "best_http_host", "server_name"}),
                   .scheme = Scheme(),
                   .upstream = Upstream(),
                   .canary = First({"proxy_alternative_upstream_name"})};
    if (!ReadRequest(entry) || !absl::SimpleAtoi(First({"status"}), &entry.status)) {
      return std::nullopt;
    }
    // It is the first field of most formats, and so has the line's prefix.
    const std::string client = First({"remote_addr"});
    entry.client_address = model::CanonicalIp(client.substr(client.rfind(' ') + 1)).value_or("");
    if (Has("upstream_addr") || Has("upstream_status")) {
      entry.forwarded = !First({"upstream_addr", "upstream_status"}).empty();
    }
    for (auto [name, value] : values_) {
      std::string_view header = name;
      if (!absl::ConsumePrefix(&header, "http_") || header == "host" || value.empty()) continue;
      entry.headers.emplace_back(absl::StrReplaceAll(header, {{"_", "-"}}), Unescape(value));
    }
    return entry;
  }

 private:
  [[nodiscard]] bool Has(std::string_view variable) const { return values_.contains(variable); }

  // The first that is not empty.
  [[nodiscard]] std::string First(std::initializer_list<std::string_view> variables) const {
    for (const std::string_view variable : variables) {
      const auto found = values_.find(variable);
      if (found != values_.end() && !found->second.empty()) return Unescape(found->second);
    }
    return "";
  }

  [[nodiscard]] std::string Scheme() const {
    std::string scheme = First({"scheme", "pass_access_scheme"});
    const std::string port = First({"server_port"});
    if (!scheme.empty()) return scheme;
    if (port == "443" || !First({"https", "ssl_protocol"}).empty()) return "https";
    return port == "80" || Has("https") || Has("ssl_protocol") ? "http" : "";
  }

  [[nodiscard]] std::string Upstream() const {
    if (Has("proxy_upstream_name") || First({"service_name"}).empty() || !Has("service_port")) {
      return First({"proxy_upstream_name", "proxy_host"});
    }
    if (!Has("namespace")) return "";
    return absl::StrCat(First({"namespace"}), "-", First({"service_name"}), "-",
                        First({"service_port"}));
  }

  bool ReadRequest(LogEntry& entry) const {
    if (Has("request")) {
      const std::vector<std::string> words = absl::StrSplit(First({"request"}), ' ');
      if (words.size() != 3 || !words[2].starts_with("HTTP/")) return false;
      entry.method = words[0];
      entry.target = words[1];
    } else {
      entry.method = Has("request_method") ? First({"request_method"}) : "GET";
      entry.target = First({"request_uri", "uri"});
      entry.target_is_final = !Has("request_uri");
    }
    if (entry.target_is_final) {
      entry.target = absl::StrReplaceAll(PercentEncode(entry.target), {{"%2F", "/"}});
      const std::string query = First({"args", "query_string"});
      if (!query.empty()) absl::StrAppend(&entry.target, "?", query);
    }
    if (entry.target.starts_with("http://") || entry.target.starts_with("https://")) {
      const Url url = Url::Split(entry.target);
      entry.host = url.authority;
      entry.target = absl::StrCat(url.target.starts_with('/') ? "" : "/", url.target);
    }
    return entry.target.starts_with('/');
  }

  std::map<std::string_view, std::string_view> values_;
};

// Cuts blocks of text into lines.
class LineSplitter {
 public:
  using Visitor = absl::FunctionRef<void(std::string_view, uint64_t)>;

  explicit LineSplitter(Visitor visit) : visit_(visit) {}

  void Add(std::string_view text) {
    while (!text.empty()) {
      const size_t end = std::min(text.find_first_of("\r\n"), text.size());
      line_.append(text.substr(0, std::min(end, kMaxLogLine - line_.size())));
      if (end > 0) after_return_ = false;
      if (end == text.size()) return;
      if (text[end] != '\n' || !after_return_) EndLine();
      after_return_ = text[end] == '\r';
      text.remove_prefix(end + 1);
    }
  }

  void EndLine() {
    ++number_;
    const std::string_view line = absl::StripAsciiWhitespace(line_);
    if (!line.empty()) visit_(line, number_);
    line_.clear();
  }

 private:
  Visitor visit_;
  std::string line_;
  uint64_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace

absl::StatusOr<LogFormat> LogFormat::Parse(std::string_view text) {
  static const LazyRE2 kVariable = {R"((?s)(.*?)\$(?:\{(\w+)\}|(\w+)))"};
  text = absl::StripAsciiWhitespace(text);
  if (text.empty()) text = kDefaultFormat;
  LogFormat format;
  const auto last_text = [&]() -> std::string& {
    return format.fields_.empty() ? format.start_ : format.fields_.back().after;
  };
  for (std::string before, braced, bare;
       RE2::Consume(&text, *kVariable, &before, &braced, &bare);) {
    last_text() = before;
    format.fields_.push_back({absl::AsciiStrToLower(braced + bare)});
  }
  last_text() = text;
  const auto has = [&](std::string_view variable) {
    return std::ranges::count(format.fields_, variable, &Field::variable) > 0;
  };
  if (!has("status") || !(has("request") || has("request_uri") || has("uri"))) {
    return absl::InvalidArgumentError(
        "the log's format needs $status, and $request, $request_uri or $uri");
  }
  return format;
}

std::optional<LogEntry> LogFormat::Read(std::string_view line) const {
  // Those of `kubectl logs --prefix --timestamps`, and of a runtime's own files.
  static const LazyRE2 kPrefix = {
      R"((?:\[pod/[^\]]*\] )?(?:\d{4}-\d\d-\d\dT\S+ (?:std(?:out|err) [FP] )?)?)"};
  const auto read = [&](std::string_view rest) -> std::optional<LogEntry> {
    const size_t start = rest.find(start_);
    if (start == std::string_view::npos) return std::nullopt;
    rest.remove_prefix(start + start_.size());
    Values values;
    for (const auto& [variable, after] : fields_) {
      const bool takes_rest = after.empty() && &variable == &fields_.back().variable;
      const size_t end =
          takes_rest ? rest.size() : EndOfValue(rest, after, variable.starts_with("upstream_"));
      if (end == std::string_view::npos) return std::nullopt;
      values.Add(variable, rest.substr(0, end));
      rest.remove_prefix(end + after.size());
    }
    return values.ToEntry();
  };
  std::string_view bare = line;
  RE2::Consume(&bare, *kPrefix);
  std::optional<LogEntry> entry = read(bare);
  // The format itself may begin with a time.
  return entry || bare.size() == line.size() ? entry : read(line);
}

absl::Status ForEachLine(const std::string& path,
                         absl::FunctionRef<void(std::string_view line, uint64_t number)> visit) {
  std::FILE* const file = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return absl::ErrnoToStatus(errno, "cannot read " + path);
  const absl::Cleanup close = [file] { std::ignore = file == stdin || std::fclose(file) == 0; };
  LineSplitter lines(visit);
  std::string block(64 << 10, '\0');
  // PowerShell's > writes UTF-16. Each block is then decoded behind the file's mark.
  std::string mark;
  for (bool first = true; std::feof(file) == 0; first = false) {
    std::string_view bytes(block.data(), std::fread(block.data(), 1, block.size(), file));
    if (std::ferror(file) != 0) return absl::ErrnoToStatus(errno, "cannot read " + path);
    if (first && bytes.starts_with("\x1f\x8b")) {
      return absl::InvalidArgumentError(path + " is compressed. Pipe zcat into --replay -.");
    }
    if (first && (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))) {
      mark = bytes.substr(0, 2);
    }
    if (first) absl::ConsumePrefix(&bytes, mark.empty() ? std::string_view("\xef\xbb\xbf") : mark);
    mark.empty() ? lines.Add(bytes) : lines.Add(DecodeTextLossily(absl::StrCat(mark, bytes)));
  }
  lines.EndLine();
  return absl::OkStatus();
}

}  // namespace cuttle::migrate
