// Answers 413 to a long request body. It holds one only to learn its length for the backend.

#include <algorithm>
#include <cstdint>

#include "absl/strings/match.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"

namespace cuttle::filters::body_limit {
namespace {

constexpr int64_t kMaxBufferBytes = 64 << 20;

class BodyLimit : public Configured<BodyLimit> {
 public:
  struct State {
    int64_t bytes = 0;
  };

  BodyLimit(sdk::Config config, const ConfigReader& in) {
    if (!in.Has("bufferBytes")) in.Require("maxBytes");
    max_bytes_ = in.Int("maxBytes", INT64_MAX, 0, INT64_MAX);
    buffer_bytes_ = in.Int("bufferBytes", 0, 0, kMaxBufferBytes);
    format_ = ReadErrorFormat(in);
    refused_ = config.Counter("refused_total", "Request bodies past their limit.");
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool end) const {
    if (x.content_length() > max_bytes_) return Refuse(x);
    if (end || !ShouldBuffer(x)) return sdk::kContinue;
    return x.CollectBody(std::min(buffer_bytes_, max_bytes_));
  }

  sdk::Verdict OnResume(sdk::Exchange x) const {
    const sdk::Exchange::Body body = x.body();
    if (std::ssize(body.data) > max_bytes_) return Refuse(x);
    // Trailers can follow only a chunked body.
    if (body.whole && !x.has_trailers()) x.SetBody(body.data);
    return sdk::kContinue;
  }

  sdk::Verdict OnRequestBody(sdk::Exchange x, std::string_view data, bool /*end*/) const {
    // Only the backend's 101 makes a tunnel. Any client can ask for one.
    if (x.status() == 101) return sdk::kContinue;
    int64_t& bytes = x.state<State>().bytes;
    bytes += std::ssize(data);
    return bytes > max_bytes_ ? Refuse(x) : sdk::kContinue;
  }

 private:
  [[nodiscard]] bool ShouldBuffer(sdk::Exchange x) const {
    if (buffer_bytes_ == 0 || x.content_length() >= 0) return false;
    // The client of a stream or a tunnel may wait for an answer before it sends more.
    const std::string_view type = x.request().Get("content-type").value_or("");
    return !absl::StartsWithIgnoreCase(type, "application/grpc") && x.Get(CUTTLE_UPGRADE).empty() &&
           !x.MemoryIsShort();
  }

  [[nodiscard]] sdk::Verdict Refuse(sdk::Exchange x) const {
    refused_.Add();
    return ReplyError(x, format_,
                      {413, "payload_too_large", "Request body too large",
                       json::Map({{"max_bytes", json::Integer(max_bytes_)}})});
  }

  int64_t max_bytes_ = 0;
  int64_t buffer_bytes_ = 0;
  ErrorFormat format_ = {};
  sdk::Metric refused_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<BodyLimit>(host); }

}  // namespace cuttle::filters::body_limit
