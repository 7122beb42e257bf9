#include "proxy/server/scrape_response.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace cuttle::proxy {
namespace {

constexpr io::Duration kLongestStall = std::chrono::seconds(30);

}  // namespace

ScrapeResponse::ScrapeResponse(io::Connection& connection, http::Stream& stream,
                               io::EventLoop& collector, std::shared_ptr<telemetry::Scrape> scrape)
    : loop_(connection.loop()),
      stream_(&stream),
      collector_(collector),
      scrape_(std::move(scrape)),
      stall_timer_(loop_, [&connection] { connection.Abort(); }) {}

void ScrapeResponse::Continue() {
  if (collecting_) return;
  if (stream_->congested()) {
    stalled_since_ = loop_.now();
    return stall_timer_.SetIn(kLongestStall);
  }
  stalled_since_ = io::kNever;
  stall_timer_.Cancel();
  collecting_ = true;
  collector_.Post([scrape = scrape_, &loop = loop_, weak = weak_from_this()] {
    // Once its client has gone, a scrape costs no more work.
    if (weak.expired()) return;
    loop.Post([weak, piece = scrape->Next()] {
      if (const auto self = weak.lock(); self && self->active()) self->OnPiece(piece);
    });
  });
}

void ScrapeResponse::OnPiece(const std::string& piece) {
  collecting_ = false;
  stream_->SendBody(piece, /*end=*/piece.empty());
  piece.empty() ? End().Close() : Continue();
}

http::Stream& ScrapeResponse::End() {
  scrape_.reset();
  stall_timer_.Cancel();
  return *std::exchange(stream_, nullptr);
}

bool AcceptsGzip(const http::RequestHead& request) {
  std::string list = absl::AsciiStrToLower(request.headers.Get("accept-encoding").value_or(""));
  std::erase_if(list, absl::ascii_isspace);
  for (const std::string_view item : absl::StrSplit(list, ',')) {
    const std::pair<std::string_view, std::string_view> coding = absl::StrSplit(item, ";q=");
    double weight = 0;
    if (coding.first == "gzip")
      return coding.second.empty() || (absl::SimpleAtod(coding.second, &weight) && weight > 0);
  }
  return false;
}

}  // namespace cuttle::proxy
