#include "proxy/http/h1/parser.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace cuttle::h1 {
namespace {

using http::Cause;
using http::Field;

// The scanner has made sure that every CR is followed by LF, and that the text ends with one.
std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\r'));
  text.remove_prefix(line.size() + 2);
  return line;
}

// The fields that may appear only once, and those that decide the framing.
struct Summary {
  int hosts = 0;
  int lengths = 0;
  int codings = 0;
  std::string_view host;
  std::string_view length;
  std::string_view last_coding;
};

std::optional<Cause> ParseFields(std::string_view text, http::Headers& headers, Summary& summary) {
  for (std::string_view line = TakeLine(text); !line.empty(); line = TakeLine(text)) {
    // The line's CR stops this.
    const char* colon = line.data();
    while (http::kTokenChars.Has(*colon)) ++colon;
    if (*colon != ':' || colon == line.data()) return Cause::kMalformedRequest;
    if (headers.size() == http::kMaxHeaderCount) return Cause::kHeadTooLarge;

    const std::string_view name(line.data(), colon);
    const std::string_view value = http::Trim({colon + 1, line.end()});
    const Field field = http::Classify(name);
    headers.Add(name, value, field);
    if (field == Field::kHost) {
      ++summary.hosts;
      summary.host = value;
    } else if (field == Field::kContentLength) {
      ++summary.lengths;
      summary.length = value;
    } else if (field == Field::kTransferEncoding) {
      summary.codings += 1 + static_cast<int>(std::ranges::count(value, ','));
      summary.last_coding = http::Trim(value.substr(value.rfind(',') + 1));
    }
  }
  return std::nullopt;
}

// Leaves the framing at kNone if the head names none.
std::optional<Cause> ReadFraming(const Summary& summary, int64_t& length, Envelope& envelope) {
  if (summary.codings > 0) {
    if (summary.lengths > 0 || envelope.http10 ||
        !http::EqualsIgnoringCase(summary.last_coding, "chunked")) {
      return Cause::kMalformedRequest;
    }
    if (summary.codings > 1) return Cause::kUnknownCoding;
    envelope.framing = Framing::kChunked;
  } else if (summary.lengths > 0) {
    const std::optional<int64_t> parsed = http::ParseDecimal(summary.length);
    if (summary.lengths > 1 || !parsed) return Cause::kMalformedRequest;
    length = *parsed;
    if (length > 0) envelope.framing = Framing::kLength;
  }
  return std::nullopt;
}

// Acts on the Connection header. Returns the Upgrade header if it is in force.
std::optional<std::string_view> ReadConnection(http::Headers& headers, Envelope& envelope) {
  envelope.keep_alive = !envelope.http10;
  if (!headers.Has(Field::kConnection)) return std::string_view();

  const std::optional<ConnectionOptions> options = ParseConnection(headers);
  if (!options) return std::nullopt;
  envelope.keep_alive = !options->close && (options->keep_alive || !envelope.http10);
  for (const std::string_view name : options->fields) headers.Remove(name);
  return options->upgrade && !envelope.http10 ? headers.Get(Field::kUpgrade).value_or("") : "";
}

std::optional<Cause> ReadVersion(std::string_view version, Envelope& envelope) {
  if (version.size() != 8 || !version.starts_with("HTTP/") || !absl::ascii_isdigit(version[5]) ||
      version[6] != '.' || !absl::ascii_isdigit(version[7])) {
    return Cause::kMalformedRequest;
  }
  if (version[5] != '1') return Cause::kUnknownVersion;
  envelope.http10 = version[7] == '0';
  return std::nullopt;
}

// The absolute form's authority takes the place of Host, which must be well-formed all the same.
bool ReadTarget(std::string_view target, http::RequestHead& head) {
  if (target.starts_with('/') || (target == "*" && head.method == "OPTIONS")) {
    head.SetTarget(target);
    return true;
  }
  head.https_target = absl::StartsWithIgnoreCase(target, "https://");
  if (!head.https_target && !absl::StartsWithIgnoreCase(target, "http://")) return false;
  if (!http::HostOf(head.authority)) return false;
  target.remove_prefix(target.find(':') + 3);
  head.authority = target.substr(0, target.find_first_of("/?"));
  head.SetTarget(target.substr(head.authority.size()));
  if (head.path.empty()) head.path = head.method == "OPTIONS" && head.query.empty() ? "*" : "/";
  return !head.authority.empty();
}

// After these the tunnel would carry more HTTP requests, which no route or policy would see.
bool UpgradesToHttp(std::string_view protocols) {
  while (!protocols.empty()) {
    const std::string_view protocol = http::NextItem(protocols);
    for (const std::string_view prefix : {"h2", "http", "tls"}) {
      if (absl::StartsWithIgnoreCase(protocol, prefix)) return true;
    }
  }
  return false;
}

}  // namespace

HeadScanner::Result HeadScanner::Scan(std::string_view input) {
  const char* const begin = input.data();
  const char* const end = begin + std::min(input.size(), http::kMaxHeadBytes);
  const char* at = http::FindControl(begin + scanned_, end);
  for (; at != end; at = http::FindControl(at + 2, end)) {
    if (at[0] != '\r') return Result::kMalformed;
    if (at + 1 == end) break;
    if (at[1] != '\n') return Result::kMalformed;
    if (at == begin || at[-1] == '\n') {
      scanned_ = at + 2 - begin;
      return Result::kComplete;
    }
  }
  scanned_ = at - begin;
  return input.size() >= http::kMaxHeadBytes ? Result::kTooLarge : Result::kIncomplete;
}

std::optional<ConnectionOptions> ParseConnection(const http::Headers& headers) {
  ConnectionOptions options;
  for (const http::Header& header : headers) {
    if (header.field != Field::kConnection) continue;
    for (std::string_view rest = header.value; !rest.empty();) {
      const std::string_view option = http::NextItem(rest);
      if (http::EqualsIgnoringCase(option, "keep-alive")) {
        options.keep_alive = true;
      } else if (http::EqualsIgnoringCase(option, "close")) {
        options.close = true;
      } else if (http::EqualsIgnoringCase(option, "upgrade")) {
        options.upgrade = true;
      } else if (!option.empty()) {
        // Each one costs a pass over the headers.
        if (!http::IsToken(option) || options.fields.size() == 32) return std::nullopt;
        if (!http::IsPerHop(http::Classify(option))) options.fields.push_back(option);
      }
    }
  }
  return options;
}

std::optional<Cause> ParseRequest(std::string_view text, http::RequestHead& head,
                                  Envelope& envelope) {
  const std::string_view line = TakeLine(text);
  const size_t first_space = line.find(' ');
  const size_t last_space = line.rfind(' ');
  if (first_space == last_space) return Cause::kMalformedRequest;
  head.method = line.substr(0, first_space);
  if (!http::IsToken(head.method)) return Cause::kMalformedRequest;
  if (auto refusal = ReadVersion(line.substr(last_space + 1), envelope)) return refusal;

  Summary summary;
  if (auto refusal = ParseFields(text, head.headers, summary)) return refusal;
  if (auto refusal = ReadFraming(summary, head.content_length, envelope)) return refusal;
  if (summary.hosts > 1 || (summary.hosts == 0 && !envelope.http10))
    return Cause::kMalformedRequest;
  if (head.method == "CONNECT") return Cause::kConnectMethod;

  head.authority = summary.host;
  const std::optional<std::string_view> upgrade = ReadConnection(head.headers, envelope);
  if (!upgrade || !ReadTarget(line.substr(first_space + 1, last_space - first_space - 1), head)) {
    return Cause::kMalformedRequest;
  }
  if (envelope.framing == Framing::kNone && !UpgradesToHttp(*upgrade)) head.upgrade = *upgrade;
  // An HTTP/1.0 client could not read the interim answer.
  if (envelope.http10) head.headers.Remove(Field::kExpect);
  return std::nullopt;
}

bool ParseResponse(std::string_view text, bool after_head_method, http::ResponseHead& head,
                   Envelope& envelope) {
  // "HTTP/1.1 200 OK". Many servers leave out the second space along with the phrase.
  const std::string_view line = TakeLine(text);
  if (line.size() < 12 || ReadVersion(line.substr(0, 8), envelope) || line[8] != ' ') return false;
  head.status = static_cast<int>(http::ParseDecimal(line.substr(9, 3)).value_or(0));
  if (head.status < 100 || (line.size() > 12 && line[12] != ' ')) return false;
  if (line.size() > 12) head.reason = line.substr(13);

  Summary summary;
  if (ParseFields(text, head.headers, summary) ||
      ReadFraming(summary, head.content_length, envelope)) {
    return false;
  }
  const std::optional<std::string_view> upgrade = ReadConnection(head.headers, envelope);
  if (!upgrade) return false;
  head.upgrade = *upgrade;

  if (head.status < 200 || head.status == 204) {
    head.content_length = http::kUnknownLength;
    envelope.framing = Framing::kNone;
  } else if (after_head_method || head.status == 304) {
    envelope.framing = Framing::kNone;
  } else if (summary.codings == 0 && summary.lengths == 0) {
    envelope.framing = Framing::kUntilClose;
    envelope.keep_alive = false;
  }
  return true;
}

bool ParseTrailers(std::string_view text, http::Headers& trailers) {
  Summary ignored;
  return !ParseFields(text, trailers, ignored);
}

}  // namespace cuttle::h1
