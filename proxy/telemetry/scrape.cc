#include "proxy/telemetry/scrape.h"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/log/check.h"
#include "prometheus/text_serializer.h"

namespace cuttle::telemetry {
namespace {

// Their histograms are some 100 KiB of text.
constexpr size_t kMetersAPiece = 32;

void FreeDeflater(z_stream* deflater) {
  deflateEnd(deflater);
  delete deflater;
}

}  // namespace

Scrape::Scrape(std::vector<const prometheus::Collectable*> others, const Metrics* proxy, bool gzip)
    : others_(std::move(others)),
      proxy_(proxy),
      deflater_(gzip ? new z_stream{} : nullptr, FreeDeflater) {
  constexpr int kGzipWindowBits = 16 + MAX_WBITS;
  CHECK(!gzip || deflateInit2(deflater_.get(), Z_BEST_SPEED, Z_DEFLATED, kGzipWindowBits,
                              /*memLevel=*/8, Z_DEFAULT_STRATEGY) == Z_OK);
}

std::string Scrape::Next() {
  std::string piece;
  while (piece.empty() && !done_) {
    piece = std::exchange(begun_, true) ? RouteText() : FirstText();
    done_ = meters_.empty() || family_ == Metrics::kRouteFamilies;
    if (deflater_) piece = Compress(std::move(piece));
  }
  return piece;
}

std::string Scrape::FirstText() {
  std::string text;
  for (const prometheus::Collectable* metrics : others_) {
    text += prometheus::TextSerializer().Serialize(metrics->Collect());
  }
  if (proxy_ == nullptr) return text;
  text += prometheus::TextSerializer().Serialize(proxy_->Collect());
  meters_ = proxy_->UsedMeters();
  std::ranges::sort(meters_, {}, &RouteMeter::route);
  return text;
}

std::string Scrape::RouteText() {
  const size_t first = next_meter_;
  size_t end = std::min(first + kMetersAPiece, meters_.size());
  // The meters of one route may add up to one series.
  while (end < meters_.size() && meters_[end]->route() == meters_[end - 1]->route()) ++end;
  std::vector<prometheus::MetricFamily> family;
  family.push_back(proxy_->CollectRoutes(family_, std::span(meters_).subspan(first, end - first)));
  next_meter_ = end % meters_.size();
  if (next_meter_ == 0) ++family_;

  std::string text = prometheus::TextSerializer().Serialize(family);
  // The lines of HELP and TYPE come once.
  if (first > 0) text.erase(0, text.find('\n', text.find("# TYPE")) + 1);
  return text;
}

std::string Scrape::Compress(std::string text) {
  deflater_->next_in = reinterpret_cast<Bytef*>(text.data());
  deflater_->avail_in = text.size();
  std::string compressed;
  std::array<char, 16384> room;
  do {
    deflater_->next_out = reinterpret_cast<Bytef*>(room.data());
    deflater_->avail_out = room.size();
    deflate(deflater_.get(), done_ ? Z_FINISH : Z_NO_FLUSH);
    compressed.append(room.data(), room.size() - deflater_->avail_out);
  } while (deflater_->avail_out == 0);
  return compressed;
}

}  // namespace cuttle::telemetry
