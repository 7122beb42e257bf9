#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "proxy/exchange/route_decision.h"
#include "proxy/exchange/worker_context.h"
#include "proxy/http/stream.h"
#include "proxy/upstream/call.h"

namespace cuttle::exchange {

// A copy of a request, whose answer is dropped. It never holds the real request back: one that
// falls behind is given up. It goes on by itself after the real request has finished.
class Mirror final : public io::Disposable,
                     public io::Pooled,
                     private http::ResponseReceiver,
                     private overload::Holder {
 public:
  struct Detach {
    void operator()(Mirror* mirror) const { mirror->OnDetached(); }
  };

  // What the real request feeds its body through.
  using Handle = std::unique_ptr<Mirror, Detach>;

  // Null if too many are in flight. `config` is one of the route's, whose pin the mirror shares.
  // `target` replaces the path and the query.
  static Handle Start(WorkerContext& worker, const RouteDecision& route,
                      const routing::Mirror& config, std::optional<std::string_view> target,
                      bool end);

  void SendBody(std::string_view data, bool end);
  void SendTrailers(const http::Headers& trailers);

 private:
  Mirror(WorkerContext& worker, upstream::Cluster& cluster, const http::RequestHead& head);

  // Returns whether the copy ends with its head.
  bool Adapt(const routing::Mirror& config, std::optional<std::string_view> target, bool end);

  void OnHead(http::ResponseHead& /*head*/, bool end) override { OnBody({}, end); }
  void OnBody(std::string_view data, bool end) override;
  void OnTrailers(const http::Headers& /*trailers*/) override { Stop(); }
  void OnDrained() override { backlog_ = 0; }
  void OnReset(http::Cause /*cause*/) override { Stop(); }

  [[nodiscard]] overload::Holding holding() const override;
  void Shed() override { GiveUp(); }

  void OnDetached();
  void GiveUp();
  void Stop();

  WorkerContext& worker_;
  Pin pin_;
  // Its names are the pinned route's.
  overload::User user_;
  const io::Time started_ = worker_.loop().now();
  http::Request request_;
  upstream::Call call_;
  io::Timer timer_;
  size_t backlog_ = 0;
  bool request_ended_ = false;
  bool detached_ = false;
  bool stopped_ = false;
};

}  // namespace cuttle::exchange
