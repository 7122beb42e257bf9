// A chain's gRPC streams, and the bodies that its filters take to pass them through those.

#include <utility>

#include "proxy/filter/chain.h"
#include "proxy/filter/chain_extras.h"
#include "proxy/filter/text.h"
#include "proxy/http/cdn_loop.h"

namespace cuttle::filter {
namespace {

// How much of a body may wait for its receiver before the stream that it comes from is held back.
constexpr size_t kMaxGiven = size_t{256} << 10;
// One stream carries both messages, so holding it back for one would stall the other, and a backend
// that echoes would wait for itself. While both move, their sources are held back in its place.
// This is room for what is then still on its way, which is at most gRPC's largest window.
constexpr size_t kMaxGivenInDuplex = size_t{16} << 20;

}  // namespace

bool Chain::OpenStream(Stage& stage, const cuttle_call& call, uint64_t tag) {
  if (ending_ || extras().callouts.calls() == Callouts::kMaxCalls ||
      FindStream(stage, tag) != nullptr) {
    return false;
  }
  std::optional<CalloutRequest> callout =
      CalloutRequest::ForStream(call, stage.config().callout_policy());
  if (!callout) return false;
  http::CopyPasses(request_.head.headers, callout->request->head.headers, callout->request->arena);

  const auto run = [this, &stage, tag](auto hook, auto... arguments) {
    PumpLater();
    if (hook == nullptr) return;
    Focus(request_lane_);
    Interrupts(stage, hook(stage.self, &stage, tag, arguments...));
  };
  const cuttle_filter* const hooks = stage.hooks;
  extras_->callouts.Open(
      {&stage, tag}, *std::move(callout),
      {.on_message = [=](std::string_view message) { run(hooks->on_grpc_message, ToC(message)); },
       .on_end = [=](int status,
                     std::string_view why) { run(hooks->on_grpc_end, status, ToC(why)); },
       .on_drained = [this] { PumpLater(); }});
  return true;
}

GrpcStream* Chain::FindStream(const Stage& stage, uint64_t tag) {
  return extras_ && !ending_ ? extras_->callouts.FindStream({&stage, tag}) : nullptr;
}

bool Chain::TakeBody(const Stage& stage) {
  // A request that is about to be routed again must still have its body then.
  if (ending_ || (retargeted_ && !awaits_route_) || !focus_->Take(stage)) return false;
  PumpLater();
  return true;
}

bool Chain::GiveBody(const Stage& stage, Lane::Side side, std::string_view data, bool end,
                     std::span<const cuttle_header> trailers) {
  if (ending_ || (!end && !trailers.empty()) || trailers.size() > http::kMaxHeaderCount) {
    return false;
  }
  http::Headers fields;
  for (const auto& [name, value] : trailers) {
    if (!IsWritable(View(name), View(value))) return false;
    fields.Add(View(name), http::Trim(View(value)));
  }
  Lane& lane = side == Lane::Side::kRequest ? request_lane_ : response_lane_;
  if (!lane.Give(stage, data, end, fields)) return false;
  PumpLater();
  return true;
}

void Chain::PumpLater() { runtime_.upstream().loop().Defer(extras()); }

bool Chain::StreamsAreCongested(uint32_t index) const {
  bool congested = false;
  extras_->callouts.ForEachStreamOf(stages_[index],
                                    [&](GrpcStream& stream) { congested |= stream.congested(); });
  return congested;
}

void Chain::HoldBackStreams(bool backend_congested, bool client_congested) {
  const size_t limit =
      request_lane_.active() && response_lane_.active() ? kMaxGivenInDuplex : kMaxGiven;
  for (const Stage* stage : stages_) {
    const bool request = request_lane_.Overflows(*stage, backend_congested, limit);
    const bool response = response_lane_.Overflows(*stage, client_congested, limit);
    extras_->callouts.ForEachStreamOf(
        stage, [&](GrpcStream& stream) { stream.HoldBack(request || response); });
  }
}

}  // namespace cuttle::filter
