#include "proxy/telemetry/access_log.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "absl/time/time.h"

namespace cuttle::telemetry {
namespace {

constexpr size_t kBatchSize = size_t{128} << 10;
constexpr io::Duration kLongestDelay = std::chrono::milliseconds(100);

// A longer value is cut.
constexpr size_t kMaxValue = 1024;
// For every value at its longest, with each byte escaped.
constexpr size_t kMaxLine = 17 * ((6 * kMaxValue) + 64);

// Nothing that a client sends can end a string or a line, or be other than ASCII.
constexpr auto kPlain = [] {
  std::array<bool, 256> plain = {};
  for (int c = ' '; c < 0x7f; ++c) plain[c] = c != '"' && c != '\\';
  return plain;
}();

// Writes {"key":"value",...} or key="value" ... and leaves out what is empty.
class Line {
 public:
  Line(char* start, bool json) : start_(start), at_(start), json_(json) {}

  void Text(std::string_view key, std::string_view value) {
    if (value.empty()) return;
    Key(key);
    *at_++ = '"';
    char* out = at_;
    for (const uint8_t c : value.substr(0, kMaxValue)) {
      if (kPlain[c]) {
        *out++ = static_cast<char>(c);
      } else if (c == '"' || c == '\\') {
        *out++ = '\\';
        *out++ = static_cast<char>(c);
      } else {
        out = std::ranges::copy(std::string_view("\\u00"), out).out;
        *out++ = "0123456789abcdef"[c >> 4];
        *out++ = "0123456789abcdef"[c & 15];
      }
    }
    *out++ = '"';
    at_ = out;
  }

  void Number(std::string_view key, int64_t value) {
    Key(key);
    at_ = std::to_chars(at_, at_ + 20, value).ptr;
  }

  void Milliseconds(std::string_view key, std::chrono::nanoseconds duration) {
    const int64_t microseconds = duration.count() / 1000;
    Number(key, microseconds / 1000);
    std::to_chars(at_, at_ + 4, 1000 + (microseconds % 1000));
    *at_ = '.';
    at_ += 4;
  }

  std::string_view End() {
    if (json_) *at_++ = '}';
    *at_++ = '\n';
    return {start_, at_};
  }

 private:
  void Key(std::string_view key) {
    if (json_) {
      *at_ = at_ == start_ ? '{' : ',';
      *++at_ = '"';
      ++at_;
    } else if (at_ != start_) {
      *at_++ = ' ';
    }
    std::memcpy(at_, key.data(), key.size());
    at_ += key.size();
    if (json_) *at_++ = '"';
    *at_++ = json_ ? ':' : '=';
  }

  char* const start_;
  char* at_;
  const bool json_;
};

}  // namespace

void AccessLog::Add(const Record& record) {
  std::array<char, kMaxLine> text;
  Line line(text.data(), format_ == Format::kJson);
  line.Text("time", Now());
  line.Text("client", record.client);
  line.Text("method", record.method);
  line.Text("host", record.host);
  line.Text("path", record.path);
  line.Text("raw_path", record.raw_path);
  line.Text("protocol", record.protocol);
  line.Number("status", record.status);
  line.Text("cause", record.cause);
  line.Text("filter", record.filter);
  line.Text("gateway", record.gateway);
  line.Text("route", record.route);
  line.Text("rule", record.rule);
  line.Text("backend", record.backend);
  if (record.attempts > 0) {
    if (std::exchange(endpoint_, record.endpoint) != record.endpoint)
      endpoint_text_ = endpoint_.ToString();
    line.Text("endpoint", endpoint_text_);
    line.Number("attempts", record.attempts);
  }
  line.Milliseconds("duration_ms", record.duration);
  if (record.backend_wait) line.Milliseconds("backend_ms", *record.backend_wait);
  line.Number("request_bytes", record.request_bytes);
  line.Number("response_bytes", record.response_bytes);
  line.Text("user_agent", record.user_agent);
  line.Text("request_id", record.request_id);
  if (record.trace != nullptr) line.Text("trace_id", record.trace->trace_id_text);

  const std::string_view whole = line.End();
  if (batch_.size() + whole.size() > kBatchSize) Flush();
  if (batch_.empty()) timer_.SetIn(kLongestDelay);
  batch_ += whole;
}

void AccessLog::Flush() {
  timer_.Cancel();
  if (!batch_.empty()) writer_.Write(batch_);
}

std::string_view AccessLog::Now() {
  const int64_t milliseconds =
      std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now())
          .time_since_epoch()
          .count();
  if (std::exchange(second_, milliseconds / 1000) != milliseconds / 1000) {
    time_ = absl::FormatTime("%Y-%m-%dT%H:%M:%S.000Z", absl::FromUnixSeconds(second_),
                             absl::UTCTimeZone());
  }
  char* const fraction = &time_[time_.size() - 5];
  std::to_chars(fraction, fraction + 4, 1000 + (milliseconds % 1000));
  *fraction = '.';
  return time_;
}

}  // namespace cuttle::telemetry
