#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "cuttle_filter.h"
#include "proxy/cpu/budget.h"
#include "proxy/cpu/stopwatch.h"
#include "proxy/filter/header_journal.h"
#include "proxy/filter/lane.h"
#include "proxy/filter/runtime.h"
#include "proxy/http/cause.h"

// To a filter, a Stage.
struct cuttle_exchange {};

namespace cuttle::filter {

// One filter's part in one request.
struct Stage : cuttle_exchange {
  [[nodiscard]] const Config& config() const { return *ref->config; }

  Chain* chain;
  ConfigRef* ref;
  const cuttle_filter* hooks;
  void* self;
  void* state;
  uint32_t index;
  // The request is a preflight, which is answered short of this filter.
  bool skips_request;
  // The same, or this filter has seen the head already and is not to see it again.
  bool skips_request_head;
  // It is running for a second time, on a target that a later filter has changed.
  bool restarted = false;
  // The memory that its filter has declared.
  size_t held = 0;
};

// The filters of one request. It stands between the two ends of an exchange, which puts each
// message into a Lane and gets it back through Owner. A request with no filters has none.
//
// No hook runs inside another, and the owner is never called inside one: what a filter asks for is
// noted, and carried out when its hook has returned.
class Chain {
 public:
  using Slots = std::span<const std::shared_ptr<Slot>>;

  // The status of a reply that stands for ending the request with none.
  static constexpr int kDropped = -1;

  class Owner {
   public:
    virtual void ForwardRequestHead(bool end) = 0;
    virtual void ForwardResponseHead(http::ResponseHead& head, bool end) = 0;
    // `trailers` come only with the end, and may be null.
    virtual void ForwardRequestBody(std::string_view data, bool end,
                                    const http::Headers* trailers) = 0;
    virtual void ForwardResponseBody(std::string_view data, bool end,
                                     const http::Headers* trailers) = 0;

    // A lane may have paused, or gone on.
    virtual void UpdateFlowControl() = 0;
    // A filter is waiting for the request's body.
    virtual void AskForBody() = 0;
    // The head has passed the listener's filters. Begin follows, at once or after a hold.
    virtual void ResumeRouting() = 0;
    // A filter has changed the method, the path or the query.
    virtual void Reroute(bool forwarded_headers_edited) = 0;
    virtual void ReplyForFilter(http::ResponseHead& head, std::string_view body) = 0;
    virtual void Fail(http::Cause cause) = 0;

    // A property that the request alone does not give.
    virtual std::optional<std::string_view> Describe(cuttle_property property) = 0;

   protected:
    ~Owner() = default;
  };

  // What filters have chosen in place of the rule. Each is empty if none has.
  struct Choices {
    std::string_view path;
    std::string_view authority;
    // With its '?', or empty for none.
    std::optional<std::string_view> query;
    std::shared_ptr<upstream::Cluster> cluster;
    std::optional<upstream::Shortlist> endpoints;
    // The path goes in its normal form, and not as the client spelt it.
    bool normal_path = false;
  };

  Chain(Runtime& runtime, Owner& owner, http::Request& request, cpu::Budget& budget)
      : runtime_(runtime), owner_(owner), request_(request), budget_(budget) {}
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;

  // --- For the exchange. ---

  // Whose share of the worker the filters' costly steps use. It must last as long as they do.
  void set_tenant(std::string_view tenant) { tenant_ = tenant; }
  // Takes a listener's filters, which come first. Unless Begin follows at once, the owner is asked
  // for a route when the head has passed them. False if one is absent, and then none is taken.
  [[nodiscard]] bool BeginWithListener(Slots filters);
  // Takes these filters, likewise. The request passes only the first `request_count` of them.
  [[nodiscard]] bool Begin(Slots rule, Slots backend, size_t request_count);
  // For a request that a filter has sent to another rule: ends the filters, and forgets what they
  // have set. Begin follows. False if that has happened too often.
  [[nodiscard]] bool ResetForReroute(bool same_tenant);
  // Whether that is needed even if the rule stays the same: CUTTLE_REWRITE_ROUTE_AGAIN.
  [[nodiscard]] bool restarts() const { return restarts_; }
  // For a request whose new target stays in its rule: the filters that judged the old one start
  // again, as if the client had sent the new. The others keep their state and their edits.
  void Recheck();
  // Gives the request back what its rule's filters have withheld. What its listener's have stays
  // hidden, as the route may be another namespace's.
  void RestoreRulesWithheld();
  // Holds back the gRPC streams of filters that give more of a body than can go on.
  void UpdateStreams(bool backend_congested, bool client_congested) {
    if (request_lane_.taken() || response_lane_.taken()) {
      HoldBackStreams(backend_congested, client_congested);
    }
  }
  void Close() {
    request_lane_.Close();
    response_lane_.Close();
    EndStages();
  }

  Lane& request_lane() { return request_lane_; }
  [[nodiscard]] const Lane& request_lane() const { return request_lane_; }
  Lane& response_lane() { return response_lane_; }
  // Null if there are none.
  [[nodiscard]] const Choices* choices() const;

  // The first filter that has answered, failed or timed out. Empty if none has.
  [[nodiscard]] std::string_view culprit() const { return culprit_; }
  // The memory that it holds for the request. Asked only under overload.
  [[nodiscard]] size_t held() const;

  // --- For the lanes. ---

  [[nodiscard]] Runtime& runtime() const { return runtime_; }
  [[nodiscard]] Owner& owner() const { return owner_; }
  [[nodiscard]] http::Request& request() const { return request_; }
  [[nodiscard]] uint32_t size() const { return stages_.size(); }
  [[nodiscard]] Stage& stage(uint32_t index) const { return *stages_[index]; }

  // Says which message the next hook is about.
  void Focus(Lane& lane) {
    focus_ = &lane;
    scratch_.reset();
  }
  [[nodiscard]] bool sees_body(Lane::Side side) const {
    return side == Lane::Side::kRequest ? sees_request_body_ : sees_response_body_;
  }
  // Whether the hook that has just returned gave a reply or a new target, or did costly work.
  [[nodiscard]] bool has_pending_action() const { return replying_ || retargeted_ || step_; }
  // Charges for the hook that has just returned, and carries out its reply or its failure.
  bool Interrupts(const Stage& stage, cuttle_verdict verdict) {
    if ((step_ || budgeted_) && OverrunsBudget(stage)) return true;
    if (!replying_ && (verdict == CUTTLE_CONTINUE || verdict == CUTTLE_PAUSE)) return false;
    Blame(stage);
    Interrupt();
    return true;
  }
  void Blame(const Stage& stage);
  void OnPassed(const Stage& stage) {
    if (!std::exchange(retargeted_, false)) return;
    rerouter_ = &stage;
    owner_.Reroute(forwarded_edited_);
  }
  [[nodiscard]] bool awaits_route() const { return awaits_route_; }
  void Route() { owner_.ResumeRouting(); }
  [[nodiscard]] bool StreamsAreCongested(uint32_t index) const;
  // For a stage that is passed over in a recheck.
  void ReplayEdits(const Stage& stage);
  // False if a backend that a filter named is being looked up. Lane::Proceed follows.
  [[nodiscard]] bool FindBackend() { return extras_ == nullptr || LookUpBackend(); }
  void SendRequestHead(bool end) {
    path_ = request_.head.path;
    authority_ = request_.head.authority;
    query_ = request_.head.query;
    owner_.ForwardRequestHead(end);
  }
  void SendResponseHead(http::ResponseHead& head, bool end) {
    sent_status_ = head.status;
    owner_.ForwardResponseHead(head, end);
  }

  // --- For a filter: see cuttle_filter.h. ---

  // Memory that lasts until the hook returns. A stream may call hooks without end.
  http::Arena& scratch();
  [[nodiscard]] Lane& focus() const { return *focus_; }
  std::optional<std::string_view> Get(cuttle_property property);
  bool Set(const Stage& stage, cuttle_property property, std::string_view value);
  [[nodiscard]] int status() const;
  // Null if they cannot be read.
  const http::Headers* Fields(const Stage& stage, cuttle_fields fields);
  // It copies the text of `edit`.
  bool Edit(const Stage& stage, cuttle_fields fields, HeaderEdit edit);
  bool Withhold(const Stage& stage, int32_t kind, std::string_view name);
  bool RestoreWithheld(const Stage& stage);
  void Reply(int status, std::span<const cuttle_header> headers, std::string_view body);
  void Drop();
  bool Rewrite(const Stage& stage, std::string_view path, std::optional<std::string_view> query,
               uint32_t flags);
  bool SetBackend(const Stage& stage, std::string_view host, uint16_t port, uint32_t flags);
  bool Call(Stage& stage, const cuttle_call& call, uint64_t tag);
  void SetTimer(Stage& stage, io::Duration delay, uint64_t tag);
  void Cancel(const Stage& stage, uint64_t tag);
  [[nodiscard]] std::optional<std::string_view> Attribute(std::string_view name) const;
  void SetAttribute(const Stage& stage, std::string_view name, std::string_view value);
  bool ShouldYield(const Stage& stage);
  io::Duration CpuBudget(io::Duration extra);
  static void HoldMemory(Stage& stage, size_t bytes);
  [[nodiscard]] bool MemoryIsShort(const Stage& stage) const;
  bool SetEndpoints(const Stage& stage, std::string_view list, uint32_t flags);
  // In chain_streams.cc.
  bool OpenStream(Stage& stage, const cuttle_call& call, uint64_t tag);
  // Null if there is none.
  GrpcStream* FindStream(const Stage& stage, uint64_t tag);
  bool TakeBody(const Stage& stage);
  bool GiveBody(const Stage& stage, Lane::Side side, std::string_view data, bool end,
                std::span<const cuttle_header> trailers);

 private:
  // What few requests need.
  struct Extras;
  struct Free {
    void operator()(Extras* extras) const;
  };

  Extras& extras();
  [[nodiscard]] bool Append(Slots first, Slots second, size_t request_count);
  void HoldBackStreams(bool backend_congested, bool client_congested);
  // Moves what hooks have taken and given, at the end of this pass of the loop.
  void PumpLater();
  std::string_view OriginalTarget();
  void SkipRerouters();
  void Restart(Stage& stage);
  // Repeats what the modules of these stages have withheld.
  void WithholdAgain(uint32_t from, uint32_t to);
  // Starts the journal, if a recheck could have to undo what `stage` does to the request's headers.
  HeaderJournal* JournalFor(const Stage& stage);
  void EndStages();
  void Interrupt();
  bool LookUpBackend();
  void EndStep();
  // Fails the request if so.
  bool OverrunsBudget(const Stage& stage);

  Runtime& runtime_;
  Owner& owner_;
  http::Request& request_;
  cpu::Budget& budget_;
  std::string_view tenant_;
  // Set while a hook does costly work.
  std::optional<cpu::Stopwatch> step_;
  io::Duration worked_ = {};
  // In the request's arena. A stage never moves, since its address is a filter's handle.
  std::span<Stage*> stages_;
  // How many of them are the listener's.
  uint32_t listener_stages_ = 0;
  bool awaits_route_ = false;
  Lane request_lane_{*this, Lane::Side::kRequest};
  Lane response_lane_{*this, Lane::Side::kResponse};
  Lane* focus_ = &request_lane_;
  // As they were before the route's rewrite. Empty until the request's head has gone on.
  std::string_view path_;
  std::string_view authority_;
  std::string_view query_;
  std::string_view culprit_;
  const Stage* rerouter_ = nullptr;
  // The first stage that a recheck runs again, and whether a module follows it. No built-in filter
  // changes what a guard has judged, so only then are the headers' edits journaled.
  uint32_t first_rechecked_ = UINT32_MAX;
  bool may_recheck_ = false;
  int sent_status_ = 0;
  bool sees_request_body_ = false;
  bool sees_response_body_ = false;
  bool replying_ = false;
  bool retargeted_ = false;
  bool restarts_ = false;
  // The running hook has asked for the budget, so its work is taken from that.
  bool budgeted_ = false;
  bool forwarded_edited_ = false;
  // Filters are ending, and can only read.
  bool ending_ = false;
  std::unique_ptr<http::Arena> scratch_;
  std::unique_ptr<Extras, Free> extras_;
};

}  // namespace cuttle::filter
