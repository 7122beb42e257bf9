#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "proxy/exchange/context.h"
#include "proxy/exchange/mirror.h"
#include "proxy/exchange/peer.h"
#include "proxy/filter/chain.h"
#include "proxy/http/stream.h"
#include "proxy/http/target.h"
#include "proxy/routing/table.h"
#include "proxy/upstream/call.h"

namespace cuttle::exchange {

// One request's life, whichever protocol is on either side:
//
//   Route    check the head; find the listener and the rule; pin the route
//   Filter   if the rule has filters: pass the request through them, and later the response
//   Prepare  run the rule's actions and the backend's, which may answer
//   Forward  start the call, then relay bodies both ways, each side pacing the other
//
// Only Route touches the table, and the request lives in its own arena. So the exchange may wait
// for a filter, with the client's stream paused. It disposes of itself when it finishes.
class Exchange final : public io::Disposable,
                       public io::Pooled,
                       private http::Receiver,
                       private filter::Chain::Owner {
 public:
  // `peer` must last for as long as `client` does.
  static void Start(Context& context, Peer& peer, http::Stream& client, http::Responder& responder,
                    std::unique_ptr<http::Request> request, bool end);

 private:
  // What comes from the backend.
  class Response final : public http::ResponseReceiver {
   public:
    explicit Response(Exchange& exchange) : exchange_(exchange) {}

    void OnHead(http::ResponseHead& head, bool end) override;
    void OnBody(std::string_view data, bool end) override;
    size_t OnBulk(io::Connection& from, uint64_t most) override;
    void OnTrailers(const http::Headers& trailers) override;
    void OnDrained() override;
    void OnReset(http::Cause cause) override { exchange_.Fail(cause); }

   private:
    void Release();

    Exchange& exchange_;
    bool tunnel_ = false;
  };

  Exchange(Context& context, Peer& peer, http::Stream& client, http::Responder& responder,
           std::unique_ptr<http::Request> request, bool end);

  // What comes from the client.
  void OnBody(std::string_view data, bool end) override;
  size_t OnBulk(io::Connection& from, uint64_t most) override;
  void OnTrailers(const http::Headers& trailers) override;
  void OnDrained() override;
  void OnReset(http::Cause cause) override;

  // In exchange_route.cc. These return false, or null, once the request has been answered.
  [[nodiscard]] bool Route();
  [[nodiscard]] const routing::Listener* FindListener();
  [[nodiscard]] bool Enter(const routing::Listener& listener, const routing::Match& match);
  [[nodiscard]] upstream::Cluster* Prepare();
  [[nodiscard]] bool Apply(const routing::Actions& actions);
  [[nodiscard]] bool Apply(const filter::Chain::Choices& chosen);
  [[nodiscard]] bool CountHop();
  void Begin(bool end);
  const routing::Backend* ChooseBackend();
  void StartMirrors(const routing::Actions& actions);

  // What goes on, from the filters or with none.
  void ForwardRequestHead(bool end) override;
  void ForwardResponseHead(http::ResponseHead& head, bool end) override;
  void ForwardRequestBody(std::string_view data, bool end, const http::Headers* trailers) override;
  void ForwardResponseBody(std::string_view data, bool end, const http::Headers* trailers) override;
  void UpdateFlowControl() override;
  [[nodiscard]] http::Headers WithoutEditedFields(const http::Headers& trailers) const;

  // In exchange_filters.cc: starting the filters, and what else they ask for.
  [[nodiscard]] bool BeginFilters();
  void AskForBody() override;
  void Reroute(bool forwarded_headers_edited) override;
  void ReplyForFilter(http::ResponseHead& head, std::string_view body) override;
  std::optional<std::string_view> Describe(cuttle_property property) override;

  // In exchange_telemetry.cc.
  void PrefetchSeries(const routing::Listener& listener);
  void FindSeries();
  void JoinTrace();
  void Account();

  std::string_view ClientIp();
  void Reply(http::ResponseHead& head, std::string_view body = {});
  void Fail(http::Cause cause) override;
  // The same, and returns false.
  [[nodiscard]] bool Refuse(http::Cause cause);
  void EndResponse();
  void Finish();

  void NoteActivity();
  void OnTimer();

  Context& context_;
  io::EventLoop& loop_;
  Peer& peer_;
  // Null once the client has gone.
  http::Stream* client_;
  http::Responder& responder_;
  const std::unique_ptr<http::Request> request_;
  io::Address client_address_;
  // The same as text, once it is needed and if it is not the peer's.
  std::string_view client_ip_;

  Pin pin_;
  const routing::Match* match_ = nullptr;
  const routing::Backend* backend_ = nullptr;
  // What was matched, before any rewrite.
  std::string_view host_;
  http::SpeltPath path_;
  // Those of the rule and the backend, which every response goes through.
  absl::InlinedVector<const routing::Actions*, 2> actions_;
  std::string_view origin_;
  // Set if the request is a preflight for us to answer.
  const routing::Cors* preflight_ = nullptr;
  uint64_t preferred_host_ = 0;

  // Unset for a rule without filters. The call may use a cluster that it holds.
  std::optional<filter::Chain> chain_;
  Response response_{*this};
  std::optional<upstream::Call> call_;
  std::vector<Mirror::Handle> mirrors_;

  const io::Time started_;
  // When the backend had been given all of the request.
  io::Time sent_ = started_;
  io::Time deadline_ = io::kNever;
  http::Cause deadline_cause_ = http::Cause::kRequestTimeout;
  io::Timer timer_;

  // Set from PrefetchSeries to FindSeries.
  const telemetry::Label* gateway_ = nullptr;
  telemetry::Series* series_ = nullptr;
  std::optional<telemetry::TraceContext> trace_;
  std::optional<io::Duration> backend_wait_;
  int64_t request_bytes_ = 0;
  int64_t response_bytes_ = 0;

  // Of the final head that the client was sent, or zero.
  int status_ = 0;
  // The response is a gRPC one, so trailers can say why it broke off.
  bool grpc_response_ = false;
  // The first reason why the response is not the backend's, or not all of it.
  std::string_view cause_;
  bool client_ended_;
  // The same once it has passed the filters.
  bool request_ended_ = false;
  bool response_ended_ = false;
};

}  // namespace cuttle::exchange
