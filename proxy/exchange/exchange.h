#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "proxy/exchange/context.h"
#include "proxy/exchange/mirror.h"
#include "proxy/exchange/peer.h"
#include "proxy/http/stream.h"
#include "proxy/routing/table.h"
#include "proxy/upstream/call.h"

namespace cuttle::exchange {

// One request's life, whichever protocol is on either side:
//
//   Route    check the head; find the listener and the rule; pin the route
//   Prepare  choose a backend; run the rule's actions and the backend's, which may answer
//   Forward  start the call, then relay bodies both ways, each side pacing the other
//
// Only Route touches the table, and the request lives in its own arena. So the exchange may wait
// between any two steps, with the client's stream paused. It disposes of itself when it finishes.
class Exchange final : public io::Disposable, public io::Pooled, private http::Receiver {
 public:
  // `port` is null if the connection's socket is no longer in the table. `peer` must last for as
  // long as `client` does.
  static void Start(Context& context, Peer& peer, const routing::Port* port, http::Stream& client,
                    http::Responder& responder, std::unique_ptr<http::Request> request, bool end);

 private:
  // What comes from the backend.
  class Response final : public http::ResponseReceiver {
   public:
    explicit Response(Exchange& exchange) : exchange_(exchange) {}

    void OnHead(http::ResponseHead& head, bool end) override;
    void OnBody(std::string_view data, bool end) override;
    void OnTrailers(const http::Headers& trailers) override;
    void OnDrained() override;
    void OnReset(http::Cause cause) override { exchange_.Fail(cause); }

   private:
    Exchange& exchange_;
  };

  Exchange(Context& context, const Peer& peer, http::Stream& client, http::Responder& responder,
           std::unique_ptr<http::Request> request, bool end);

  // What comes from the client.
  void OnBody(std::string_view data, bool end) override;
  void OnTrailers(const http::Headers& trailers) override;
  void OnDrained() override;
  void OnReset(http::Cause cause) override;

  // These return false, or null, once the request has been answered.
  [[nodiscard]] bool Route(Peer& peer, const routing::Port* port);
  [[nodiscard]] upstream::Cluster* Prepare();
  [[nodiscard]] bool Apply(const routing::Actions* actions);
  const routing::Backend* ChooseBackend();
  void Forward(upstream::Cluster& cluster);
  void StartMirrors(const routing::Actions& actions);

  void Decorate(http::ResponseHead& head);
  void Reply(http::ResponseHead& head, std::string_view text = {});
  void Fail(http::Cause cause);
  void EndResponse();
  void Finish();

  void NoteActivity();
  void OnTimer();

  Context& context_;
  io::EventLoop& loop_;
  const Peer& peer_;
  // Null once the client has gone.
  http::Stream* client_;
  http::Responder& responder_;
  const std::unique_ptr<http::Request> request_;
  io::Address client_address_;

  Pin pin_;
  const routing::Match* match_ = nullptr;
  // The path that was matched, before any rewrite.
  std::string_view path_;
  // Those of the rule and the backend that have run, which the response goes through too.
  absl::InlinedVector<const routing::Actions*, 2> actions_;
  std::string_view origin_;
  uint64_t preferred_host_ = 0;

  Response response_{*this};
  std::optional<upstream::Call> call_;
  std::vector<Mirror::Handle> mirrors_;

  const io::Time started_;
  io::Time deadline_ = io::kNever;
  http::Cause deadline_cause_ = http::Cause::kRequestTimeout;
  io::Timer timer_;

  // Of the final head that the client was sent, or zero.
  int status_ = 0;
  // The response is a gRPC one, so trailers can say why it broke off.
  bool grpc_response_ = false;
  bool request_ended_;
  bool response_ended_ = false;
};

}  // namespace cuttle::exchange
