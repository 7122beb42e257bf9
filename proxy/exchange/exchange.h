#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "proxy/exchange/accounting.h"
#include "proxy/exchange/affinity.h"
#include "proxy/exchange/grpc_web.h"
#include "proxy/exchange/mirror.h"
#include "proxy/exchange/peer.h"
#include "proxy/exchange/route_decision.h"
#include "proxy/exchange/worker_context.h"
#include "proxy/filter/chain.h"
#include "proxy/http/stream.h"
#include "proxy/upstream/call.h"

namespace cuttle::exchange {

// Sequences one request, whichever protocol is on either side:
//
//   Route    take the steps of a RouteDecision up to the rule, and choose a backend. If the
//            listener has filters, the request passes those first
//   Filter   if the rule has filters: pass the request through them, and later the response
//   Forward  apply the actions, which may answer; start the call; relay bodies with backpressure
//
// It keeps no pointer into the table: Route, a filter's reroute and a filter's backend path each
// look up the current one. The request lives in its own arena, so the exchange may wait for a
// filter, with the client's stream paused. It disposes of itself when it finishes.
class Exchange final : public io::Disposable,
                       public io::Pooled,
                       private http::Receiver,
                       private filter::Chain::Owner,
                       private overload::Holder {
 public:
  // `peer` must last for as long as `client` does.
  static void Start(WorkerContext& worker, Peer& peer, http::Stream& client,
                    http::Responder& responder, std::unique_ptr<http::Request> request, bool end);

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
    bool TimeOutIfDue() override;

   private:
    void Release();

    Exchange& exchange_;
    bool tunnel_ = false;
  };

  Exchange(WorkerContext& worker, Peer& peer, http::Stream& client, http::Responder& responder,
           std::unique_ptr<http::Request> request, bool end);

  // What comes from the client.
  void OnBody(std::string_view data, bool end) override;
  size_t OnBulk(io::Connection& from, uint64_t most) override;
  void OnTrailers(const http::Headers& trailers) override;
  void OnDrained() override;
  void OnReset(http::Cause cause) override;

  // In exchange_overload.cc. Admit returns false if the request has been refused.
  [[nodiscard]] bool Admit();
  [[nodiscard]] overload::Holding holding() const override;
  void Shed() override;

  void Route();
  // Returns false if the request has been answered.
  [[nodiscard]] bool Enter(const Lookup& found);
  void StartMirrors(const routing::Actions& actions);

  // In exchange_backend.cc.
  const routing::Backend* ChooseBackend(const routing::Rule& rule);
  // Before the call starts: sets `preferred_host_`, and gives the call a key that a filter has
  // made.
  void SteerCall(upstream::Cluster& cluster);
  void RenewToken(const routing::Affinity& affinity, http::Headers& response);

  // What goes on, from the filters or with none.
  void ForwardRequestHead(bool end) override;
  void ForwardResponseHead(http::ResponseHead& head, bool end) override;
  void ForwardRequestBody(std::string_view data, bool end, const http::Headers* trailers) override;
  void ForwardResponseBody(std::string_view data, bool end, const http::Headers* trailers) override;
  void UpdateFlowControl() override;
  [[nodiscard]] http::Headers WithoutEditedFields(const http::Headers& trailers) const;

  // In exchange_filters.cc: starting the filters, and what else they ask for.
  filter::Chain& chain();
  void DeferLookUp(std::string_view tenant);
  [[nodiscard]] bool BeginFilters();
  [[nodiscard]] bool Apply(const filter::Chain::Choices& chosen);
  void AskForBody() override;
  void ResumeRouting() override;
  void Reroute(bool forwarded_headers_edited) override;
  void ReplyForFilter(http::ResponseHead& head, std::string_view body) override;
  std::optional<std::string_view> Describe(cuttle_property property) override;

  // In exchange_grpc_web.cc. The last two return false if the request has been refused.
  void TranslateIfGrpcWeb(const Lookup& found);
  [[nodiscard]] bool DecodeText(std::string_view text, bool end, std::string& out);
  [[nodiscard]] bool DecodeWaitingText();
  [[nodiscard]] bool has_text_body() const { return grpc_web_ && grpc_web_->request_is_text(); }

  void Reply(http::ResponseHead& head, std::string_view body = {});
  void Reply(const LocalReply& reply);
  void Fail(http::Cause cause) override { FailWith(cause, http::Describe(cause).text); }
  void FailWith(http::Cause cause, std::string_view grpc_message);
  // As Fail, and returns false.
  [[nodiscard]] bool Refuse(http::Cause cause);
  void EndResponse();
  void Finish();

  // In exchange_timers.cc.
  void NoteActivity();
  // Holds the client back until the backend takes more of the request.
  void AwaitBackend();
  void OnTimer();

  WorkerContext& worker_;
  Peer& peer_;
  // Null once the client has gone.
  http::Stream* client_;
  http::Responder* responder_;
  const std::unique_ptr<http::Request> request_;
  // If it is set, `client_` and `responder_` point to it.
  std::unique_ptr<GrpcWeb> grpc_web_;
  RouteDecision route_;
  Accounting accounting_;
  AffinityToken token_;
  // The endpoint that the token leads to, or zero.
  uint64_t preferred_host_ = 0;
  // For the response, if the listener offers HTTP/3.
  std::string_view alt_svc_;

  // Unset for a rule without filters, unless its lookup was deferred. The call may use a cluster
  // that it holds.
  std::optional<filter::Chain> chain_;
  Response response_{*this};
  std::optional<upstream::Call> call_;
  std::vector<Mirror::Handle> mirrors_;

  // When the backend had been given all of the request.
  io::Time sent_ = accounting_.started();
  io::Time last_active_ = sent_;
  // The rule's, or its timeout for sending while the backend takes nothing.
  io::Duration idle_timeout_ = io::kForever;
  io::Time deadline_ = io::kNever;
  http::Cause deadline_cause_ = http::Cause::kRequestTimeout;
  io::Timer timer_;

  // Of the final head that the client was sent, or zero.
  int status_ = 0;
  // The response is a gRPC one, so trailers can say why it broke off.
  bool grpc_response_ = false;
  bool client_ended_;
  // The same once it has passed the filters.
  bool request_ended_ = false;
  bool response_ended_ = false;
};

}  // namespace cuttle::exchange
