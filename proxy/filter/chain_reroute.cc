// What a chain does when one of its filters has changed the method, the path or the query.

#include <algorithm>
#include <cstring>

#include "absl/algorithm/container.h"
#include "proxy/filter/chain.h"
#include "proxy/filter/chain_extras.h"
#include "proxy/http/path_readings.h"
#include "proxy/http/target.h"

namespace cuttle::filter {
namespace {

constexpr size_t kMaxReroutes = 8;
// As in nginx.
constexpr uint32_t kMaxRestarts = 10;

}  // namespace

bool Chain::Rewrite(const Stage& stage, std::string_view path,
                    std::optional<std::string_view> query, uint32_t flags) {
  if ((flags & ~CUTTLE_REWRITE_ROUTE_AGAIN) != 0 || !request_lane_.HeadIsAt(stage) || ending_ ||
      request_lane_.taken() || !http::NormalizePath(path, request_.arena) ||
      http::AscentOf(path) != http::Ascent::kNone ||
      (query && (query->size() > http::kMaxHeadBytes || !http::IsValidQuery(*query)))) {
    return false;
  }
  const bool again = flags != 0;
  const std::string_view old_query = request_.head.query;
  if (!Set(stage, again ? CUTTLE_PATH : CUTTLE_BACKEND_PATH, path)) return false;
  if (query) Set(stage, again ? CUTTLE_QUERY : CUTTLE_BACKEND_QUERY, *query);
  extras().choices.normal_path = true;
  if (!again || awaits_route_) return true;
  retargeted_ = restarts_ = true;
  if (extras_->original_path.empty()) {
    extras_->original_path = owner_.Describe(CUTTLE_RAW_PATH).value_or("/");
    extras_->original_query = old_query;
  }
  return true;
}

std::string_view Chain::OriginalTarget() {
  std::string_view path = owner_.Describe(CUTTLE_RAW_PATH).value_or("/");
  std::string_view query = path_.empty() ? request_.head.query : query_;
  if (extras_ && !extras_->original_path.empty()) {
    path = extras_->original_path;
    query = extras_->withheld.WithoutParameters(extras_->original_query, scratch());
  }
  return query.empty() ? path : request_.arena.Join({path, query});
}

void Chain::SkipRerouters() {
  for (Stage* stage : stages_) {
    stage->skips_request_head |= absl::c_linear_search(extras_->rerouters, stage->config().name());
  }
}

bool Chain::ResetForReroute(bool same_tenant) {
  const bool restarts = std::exchange(restarts_, false);
  if (restarts) {
    if (++extras().restarts > kMaxRestarts) return false;
  } else {
    if (extras().rerouters.size() >= kMaxReroutes) return false;
    extras_->rerouters.push_back(request_.arena.Copy(rerouter_->config().name()));
  }
  extras_->withheld.Restore(request_);
  EndStages();
  request_lane_.Rewind();
  extras_->withholdings.clear();
  // Another namespace's filters must not take what these have set for their own.
  const bool continues = restarts && same_tenant;
  auto& attributes = extras_->attributes;
  const auto dropped = std::ranges::remove_if(attributes, [&](const Extras::Attribute& attribute) {
    return !continues || !attribute.name.starts_with("var.");
  });
  attributes.erase(dropped.begin(), dropped.end());
  for (Extras::Attribute& attribute : attributes) attribute.stage = Extras::kEarlierRule;
  if (!continues) extras_->original_path = {};
  extras_->target.reset();
  extras_->choices = {.normal_path = restarts};
  extras_->journal.reset();
  return true;
}

// Each filter changes the target at most once, since it is passed over from then on. So this ends.
void Chain::Recheck() {
  if (extras_) extras_->withheld.Restore(request_);
  const uint32_t last = rerouter_->index;
  if (last <= first_rechecked_) return WithholdAgain(0, last + 1);
  Extras& state = extras();
  for (Stage* stage : stages_.first(last + 1)) {
    stage->skips_request_head |= stage->index == last || stage->config().runs_once();
    if (!stage->skips_request_head) Restart(*stage);
  }

  const auto runs_again = [this](uint32_t index) {
    return index != Extras::kEarlierRule && !stages_[index]->skips_request_head;
  };
  if (state.journal) state.journal->Rewind(request_.head.headers, runs_again);
  std::erase_if(state.withholdings, [&](const auto& entry) { return runs_again(entry.stage); });
  WithholdAgain(0, first_rechecked_);
  const auto stale =
      std::ranges::remove_if(state.attributes, runs_again, &Extras::Attribute::stage);
  state.attributes.erase(stale.begin(), stale.end());
  if (!state.choices.path.empty() && runs_again(state.path_stage)) state.choices.path = {};
  if (state.choices.query && runs_again(state.query_stage)) state.choices.query.reset();
  request_lane_.Repeat(first_rechecked_);
}

void Chain::Restart(Stage& stage) {
  ending_ = true;
  if (stage.hooks->on_end != nullptr) stage.hooks->on_end(stage.self, &stage);
  ending_ = false;
  HoldMemory(stage, 0);
  extras_->callouts.CancelAllOf(&stage);
  if (stage.state != nullptr) std::memset(stage.state, 0, stage.hooks->state_size);
  stage.restarted = true;
}

HeaderJournal* Chain::JournalFor(const Stage& stage) {
  if (!may_recheck_ || stage.index < first_rechecked_) return nullptr;
  if (!extras().journal) extras_->journal.emplace(request_.head.headers);
  return &*extras_->journal;
}

void Chain::ReplayEdits(const Stage& stage) {
  if (extras_ && extras_->journal) extras_->journal->Replay(stage.index, request_.head.headers);
  WithholdAgain(stage.index, stage.index + 1);
}

void Chain::WithholdAgain(uint32_t from, uint32_t to) {
  if (!extras_) return;
  for (const auto& [stage, kind, name] : extras_->withholdings) {
    if (stage >= from && stage < to) extras_->withheld.Take(kind, name, request_);
  }
}

}  // namespace cuttle::filter
