// Answers 413 to a long request body, without holding any of it.

#include <cstdint>

#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"

namespace cuttle::filters::body_limit {
namespace {

class BodyLimit : public Configured<BodyLimit> {
 public:
  struct State {
    int64_t bytes = 0;
  };

  BodyLimit(sdk::Config config, const ConfigReader& in) {
    in.Require("maxBytes");
    max_bytes_ = in.Int("maxBytes", 0, 0, INT64_MAX);
    format_ = ReadErrorFormat(in);
    refused_ = config.Counter("refused_total", "Request bodies past their limit.");
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    return x.content_length() > max_bytes_ ? Refuse(x) : sdk::kContinue;
  }

  sdk::Verdict OnRequestBody(sdk::Exchange x, std::string_view data, bool /*end*/) const {
    // Only the backend's 101 makes a tunnel. Any client can ask for one.
    if (x.status() == 101) return sdk::kContinue;
    int64_t& bytes = x.state<State>().bytes;
    bytes += std::ssize(data);
    return bytes > max_bytes_ ? Refuse(x) : sdk::kContinue;
  }

 private:
  [[nodiscard]] sdk::Verdict Refuse(sdk::Exchange x) const {
    refused_.Add();
    return ReplyError(x, format_,
                      {413, "payload_too_large", "Request body too large",
                       json::Map({{"max_bytes", json::Integer(max_bytes_)}})});
  }

  int64_t max_bytes_ = 0;
  ErrorFormat format_ = {};
  sdk::Metric refused_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<BodyLimit>(host); }

}  // namespace cuttle::filters::body_limit
