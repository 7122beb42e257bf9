#include "proxy/filter/chain.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proxy/filter/chain_extras.h"
#include "proxy/filter/text.h"
#include "proxy/http/cdn_loop.h"
#include "proxy/http/method_readings.h"
#include "proxy/http/target.h"
#include "proxy/upstream/hash.h"

namespace cuttle::filter {
namespace {

constexpr size_t kAlignment = 16;
constexpr size_t kMaxEndpoints = 64;
constexpr size_t kMaxFields = 2 * http::kMaxHeaderCount;

constexpr size_t Aligned(size_t size) { return (size + kAlignment - 1) & ~(kAlignment - 1); }

void* AllocateAligned(http::Arena& arena, size_t size) {
  char* const start = arena.Allocate(size + kAlignment - 1);
  const auto address = reinterpret_cast<uintptr_t>(start);
  return start + (Aligned(address) - address);
}

}  // namespace

void Chain::Free::operator()(Extras* extras) const { delete extras; }

Chain::Extras& Chain::extras() {
  if (!extras_) extras_.reset(new Extras(*this));
  return *extras_;
}

http::Arena& Chain::scratch() {
  if (!scratch_) scratch_ = std::make_unique<http::Arena>();
  return *scratch_;
}

// --- For the exchange --------------------------------------------------------------------------

bool Chain::BeginWithListener(Slots filters) {
  if (!Append(filters, {}, SIZE_MAX)) return false;
  listener_stages_ = size();
  // The rule, which is not known yet, may have a module.
  may_recheck_ = awaits_route_ = true;
  return true;
}

bool Chain::Begin(Slots rule, Slots backend, size_t request_count) {
  awaits_route_ = false;
  return Append(rule, backend, request_count);
}

bool Chain::Append(Slots first, Slots second, size_t request_count) {
  const size_t count = first.size() + second.size();
  const size_t total = size() + count;
  auto* const added = static_cast<Stage*>(
      AllocateAligned(request_.arena, (count * sizeof(Stage)) + (total * sizeof(Stage*))));
  const std::span<Stage*> stages(reinterpret_cast<Stage**>(added + count), total);
  std::ranges::copy(stages_, stages.begin());
  for (uint32_t i = 0; i < count; ++i) {
    ConfigRef* const ref =
        runtime_.Acquire(i < first.size() ? *first[i] : *second[i - first.size()]);
    if (ref == nullptr) {
      for (const Stage& stage : std::span(added, i)) runtime_.Release(stage.ref);
      return false;
    }
    const Config& config = *ref->config;
    const cuttle_filter& hooks = config.hooks();
    const size_t bytes = hooks.state_size;
    void* const state =
        bytes == 0 ? nullptr : std::memset(AllocateAligned(request_.arena, bytes), 0, bytes);
    const bool skips = i >= request_count;
    const uint32_t index = size() + i;
    added[i] = {{}, this, ref, &hooks, config.self(), state, index, skips, skips};
    stages[index] = &added[i];
    may_recheck_ |= config.is_module() && first_rechecked_ < index;
    if (!config.runs_once()) first_rechecked_ = std::min(first_rechecked_, index);
    sees_request_body_ |= hooks.on_request_body != nullptr || hooks.on_request_trailers != nullptr;
    sees_response_body_ |=
        hooks.on_response_body != nullptr || hooks.on_response_trailers != nullptr;
  }
  stages_ = stages;
  if (extras_) SkipRerouters();
  return true;
}

void Chain::RestoreRulesWithheld() {
  if (extras_) extras_->withheld.Restore(request_);
  WithholdAgain(0, listener_stages_);
}

void Chain::EndStages() {
  ending_ = true;
  for (Stage* stage : stages_) {
    if (stage->hooks->on_end != nullptr) stage->hooks->on_end(stage->self, stage);
    HoldMemory(*stage, 0);
    runtime_.Release(stage->ref);
  }
  ending_ = may_recheck_ = false;
  stages_ = {};
  listener_stages_ = 0;
  first_rechecked_ = UINT32_MAX;
  if (!extras_) return;
  extras_->callouts.Cancel();
  extras_->Waiter::Unlink();
  extras_->Task::Unlink();
}

const Chain::Choices* Chain::choices() const { return extras_ ? &extras_->choices : nullptr; }

// --- For the lanes -----------------------------------------------------------------------------

void Chain::Blame(const Stage& stage) {
  if (culprit_.empty()) culprit_ = request_.arena.Copy(stage.config().label());
}

void Chain::Interrupt() {
  if (!std::exchange(replying_, false) || extras_->reply->status == 0) {
    return owner_.Fail(http::Cause::kFilterFailed);
  }
  // A later filter may reply to this reply.
  http::ResponseHead head = *std::move(extras_->reply);
  const std::string body = std::move(extras_->reply_body);
  owner_.ReplyForFilter(head, body);
}

bool Chain::LookUpBackend() {
  if (!extras_->target) return true;
  const upstream::Directory::Target target = *std::exchange(extras_->target, std::nullopt);
  extras_->choices.cluster = runtime_.directory().Find(target, *extras_);
  return extras_->choices.cluster != nullptr;
}

// --- For a filter ------------------------------------------------------------------------------

std::optional<std::string_view> Chain::Get(cuttle_property property) {
  const http::RequestHead& head = request_.head;
  const bool sent = !path_.empty();
  const auto unless_empty = [](std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  const auto without_mark = [](std::string_view query) {
    return query.empty() ? std::nullopt : std::optional(query.substr(1));
  };
  const auto chosen = [&](std::string_view Choices::* choice) {
    return unless_empty(extras_ ? extras_->choices.*choice : "");
  };
  switch (property) {
    case CUTTLE_METHOD:
      return head.method;
    case CUTTLE_METHOD_READINGS:
      return unless_empty(
          request_.arena.Copy(absl::StrJoin(http::MethodReadingsOf(head).others, " ")));
    case CUTTLE_PATH:
      return sent ? path_ : head.path;
    case CUTTLE_QUERY:
      return without_mark(sent ? query_ : head.query);
    case CUTTLE_BACKEND_QUERY:
      if (sent) return without_mark(head.query);
      return without_mark(extras_ ? extras_->choices.query.value_or("") : "");
    case CUTTLE_CURRENT_QUERY:
      return without_mark(extras_ ? extras_->choices.query.value_or(head.query) : head.query);
    case CUTTLE_ORIGINAL_TARGET:
      return OriginalTarget();
    case CUTTLE_AUTHORITY:
      return sent ? authority_ : head.authority;
    case CUTTLE_BEFORE_ROUTING:
      return unless_empty(awaits_route_ ? "true" : "");
    case CUTTLE_PROTOCOL:
      return http::NameOf(head.version);
    case CUTTLE_UPGRADE:
      return unless_empty(head.upgrade);
    case CUTTLE_BACKEND_PATH:
      // A rewrite stands even if the rule answers by itself, and so sends nothing.
      if (extras_ && extras_->choices.normal_path && chosen(&Choices::path)) {
        return extras_->choices.path;
      }
      return sent ? head.path : chosen(&Choices::path);
    case CUTTLE_BACKEND_AUTHORITY:
      return sent ? head.authority : chosen(&Choices::authority);
    default:
      return owner_.Describe(property);
  }
}

bool Chain::Set(const Stage& stage, cuttle_property property, std::string_view value) {
  if (!request_lane_.HeadIsAt(stage) || ending_ || value.size() > http::kMaxHeadBytes) return false;
  http::RequestHead& head = request_.head;
  http::Arena& arena = request_.arena;
  const auto retarget = [this](std::string_view& part, std::string_view next) {
    // The guards that would have to run again could not see the body any more.
    if (request_lane_.taken() && !awaits_route_) return part == next;
    retargeted_ |= std::exchange(part, next) != next;
    return true;
  };
  switch (property) {
    case CUTTLE_METHOD:
      // The client's codec has already decided, by its method, whether the answer has a body.
      if (!http::IsToken(value) || value == "CONNECT" ||
          (value == "HEAD" && head.method != value)) {
        return false;
      }
      return retarget(head.method, arena.Copy(value));
    case CUTTLE_QUERY:
    case CUTTLE_BACKEND_QUERY: {
      if (!http::IsValidQuery(value)) return false;
      const std::string_view query = value.empty() ? "" : arena.Join({"?", value});
      if (property == CUTTLE_QUERY) return retarget(head.query, query);
      extras().choices.query = query;
      extras_->query_stage = stage.index;
      return true;
    }
    case CUTTLE_PATH:
    case CUTTLE_BACKEND_PATH: {
      const std::optional<std::string_view> path = http::NormalizePath(arena.Copy(value), arena);
      if (!path) return false;
      if (property == CUTTLE_PATH) return retarget(head.path, *path);
      extras().choices.path = *path;
      extras_->path_stage = stage.index;
      return true;
    }
    case CUTTLE_BACKEND_AUTHORITY:
      if (http::HostOf(value).value_or("").empty()) return false;
      // Gateway API has a listener's filter go on, with the Host as it was.
      if (stage.index >= listener_stages_) extras().choices.authority = arena.Copy(value);
      return true;
    default:
      return false;
  }
}

int Chain::status() const {
  const http::ResponseHead* const head = response_lane_.response();
  return head != nullptr ? head->status : sent_status_;
}

const http::Headers* Chain::Fields(const Stage& stage, cuttle_fields fields) {
  switch (fields) {
    case CUTTLE_REQUEST_HEADERS:
      return &request_.head.headers;
    case CUTTLE_REQUEST_TRAILERS:
      return request_lane_.trailers(stage);
    case CUTTLE_RESPONSE_HEADERS:
      return response_lane_.response() ? &response_lane_.response()->headers : nullptr;
    case CUTTLE_RESPONSE_TRAILERS:
      return response_lane_.trailers(stage);
    default:
      return nullptr;
  }
}

bool Chain::Edit(const Stage& stage, cuttle_fields fields, HeaderEdit edit) {
  const bool request = fields == CUTTLE_REQUEST_HEADERS;
  if (ending_ || (request && !request_lane_.at_head())) return false;
  auto* const headers = const_cast<http::Headers*>(Fields(stage, fields));
  if (headers == nullptr || (edit.value && headers->size() >= kMaxFields)) return false;

  HeaderJournal* const journal = request ? JournalFor(stage) : nullptr;
  if (edit.value || journal != nullptr) edit.name = request_.arena.Copy(edit.name);
  if (edit.value) edit.value = request_.arena.Copy(http::Trim(*edit.value));
  if (journal != nullptr) journal->Record(stage.index, edit);
  if (request) forwarded_edited_ |= http::IsForwarded(http::Classify(edit.name));
  edit.ApplyTo(*headers);
  return true;
}

bool Chain::Withhold(const Stage& stage, int32_t kind, std::string_view name) {
  const bool at_request = request_lane_.HeadIsAt(stage);
  if ((!at_request && !response_lane_.HeadIsAt(stage)) || ending_) return false;
  if (at_request) {
    JournalFor(stage);
  } else if (kind == CUTTLE_WITHHOLD_QUERY_PARAMETER) {
    RemoveParameter(name, query_, request_.arena);
  }
  Extras& state = extras();
  if (!state.withheld.Take(kind, name, request_)) return false;
  if (kind == CUTTLE_WITHHOLD_QUERY_PARAMETER && state.choices.query) {
    RemoveParameter(name, *state.choices.query, request_.arena);
  }
  if (stage.config().is_module() || stage.index < listener_stages_) {
    state.withholdings.push_back({stage.index, kind, request_.arena.Copy(name)});
  }
  return true;
}

bool Chain::RestoreWithheld(const Stage& stage) {
  if (!request_lane_.HeadIsAt(stage) || ending_) return false;
  if (stage.index < listener_stages_) {
    std::erase_if(extras().withholdings,
                  [&](const auto& entry) { return entry.stage <= stage.index; });
  }
  RestoreRulesWithheld();
  return true;
}

void Chain::Reply(int status, std::span<const cuttle_header> headers, std::string_view body) {
  if (ending_) return;
  replying_ = true;
  http::ResponseHead& head = extras().reply.emplace();
  head.content_length = std::ssize(body);
  for (const cuttle_header& header : headers) {
    const std::string_view name = View(header.name);
    if (!http::IsToken(name) || !http::IsFieldValue(View(header.value))) return;
    head.headers.Add(request_.arena.Copy(name),
                     request_.arena.Copy(http::Trim(View(header.value))));
  }
  if (status >= 200 && status <= 599) head.status = status;
  extras_->reply_body = body;
}

void Chain::Drop() {
  if (ending_) return;
  replying_ = true;
  extras().reply = {.status = kDropped};
}

bool Chain::SetBackend(const Stage& stage, std::string_view host, uint16_t port, uint32_t flags) {
  const bool v6 = host.find(':') != std::string_view::npos;
  const std::string authority = absl::StrCat(v6 ? "[" : "", host, v6 ? "]:" : ":", port);
  if (port == 0 || (flags & ~CUTTLE_BACKEND_KNOWN) != 0 || stage.index < listener_stages_ ||
      !Set(stage, CUTTLE_BACKEND_AUTHORITY, authority)) {
    return false;
  }
  if ((flags & CUTTLE_BACKEND_KNOWN) != 0) {
    extras_->target.reset();
    extras_->choices.cluster = runtime_.directory().FindAlias(authority);
  } else {
    extras_->target = {.host = std::string(host),
                       .port = port,
                       .refuse_local = stage.config().callout_policy().refuse_local};
  }
  return true;
}

bool Chain::SetEndpoints(const Stage& stage, std::string_view list, uint32_t flags) {
  if (!request_lane_.HeadIsAt(stage) || ending_ || (flags & ~CUTTLE_ENDPOINTS_FALL_BACK) != 0) {
    return false;
  }
  upstream::Shortlist shortlist{.exclusive = (flags & CUTTLE_ENDPOINTS_FALL_BACK) == 0};
  do {
    const std::optional<io::Address> address = io::Address::Parse(http::NextItem(list));
    if (!address || shortlist.hosts.size() == kMaxEndpoints) return false;
    shortlist.hosts.push_back(upstream::StableHash(*address));
  } while (!list.empty());
  extras().choices.endpoints = std::move(shortlist);
  return true;
}

bool Chain::Call(Stage& stage, const cuttle_call& call, uint64_t tag) {
  if (ending_ || extras().callouts.calls() == Callouts::kMaxCalls) return false;
  std::optional<CalloutRequest> callout =
      CalloutRequest::From(call, stage.config().callout_policy());
  if (!callout) return false;
  http::CopyPasses(request_.head.headers, callout->request->head.headers, callout->request->arena);
  extras_->callouts.Call(
      {&stage, tag}, *std::move(callout),
      [this, &stage, &lane = *focus_, turn = focus_->TurnOf(stage),
       tag](const cuttle_call_result& result) {
        if (stage.hooks->on_call_done == nullptr) return;
        Focus(lane);
        lane.OnVerdict(stage, turn, stage.hooks->on_call_done(stage.self, &stage, tag, &result));
      });
  return true;
}

void Chain::SetTimer(Stage& stage, io::Duration delay, uint64_t tag) {
  if (ending_ || stage.hooks->on_timer == nullptr) return;
  extras().callouts.SetTimer(
      {&stage, tag}, delay, [this, &stage, &lane = *focus_, turn = focus_->TurnOf(stage), tag] {
        Focus(lane);
        lane.OnVerdict(stage, turn, stage.hooks->on_timer(stage.self, &stage, tag));
      });
}

void Chain::Cancel(const Stage& stage, uint64_t tag) {
  if (!extras_) return;
  extras_->callouts.Cancel({&stage, tag});
  // A congested stream may have been holding a source back.
  if (!ending_ && (request_lane_.taken() || response_lane_.taken())) PumpLater();
}

std::optional<std::string_view> Chain::Attribute(std::string_view name) const {
  if (!extras_) return std::nullopt;
  const auto found = std::ranges::find(extras_->attributes, name, &Extras::Attribute::name);
  if (found == extras_->attributes.end()) return std::nullopt;
  return std::string_view(found->room.data(), found->size);
}

void Chain::SetAttribute(const Stage& stage, std::string_view name, std::string_view value) {
  auto& attributes = extras().attributes;
  auto* attribute = std::ranges::find(attributes, name, &Extras::Attribute::name);
  if (attribute == attributes.end())
    attribute = &attributes.emplace_back(request_.arena.Copy(name));
  if (value.size() > attribute->room.size()) {
    const size_t size = std::max(value.size(), 2 * attribute->room.size());
    attribute->room = {request_.arena.Allocate(size), size};
  }
  attribute->size = value.size();
  attribute->stage = stage.index;
  if (!value.empty()) std::memmove(attribute->room.data(), value.data(), value.size());
}

}  // namespace cuttle::filter
