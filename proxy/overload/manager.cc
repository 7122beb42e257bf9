#include "proxy/overload/manager.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proxy/io/memory.h"

namespace cuttle::overload {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""us;
using telemetry::OverloadAction;

// Shedding stops here, above kRefuseAt: it makes room for other users, and not for the same again.
constexpr double kShedDownTo = 0.85;

// Users whose shares are this close to the heaviest one's must give way too.
constexpr double kShareMargin = 1.0 / 16;

// Past this share of descriptors, a new address is no way around a heavy route's refusal. Otherwise
// one burst could take the rest before anything is shed, and every user would be refused.
constexpr double kNearlyOutAt = 0.95;

// Memory outlasts its holder for a moment: until the pass ends, or in another worker's pool. While
// holders have less than this share of it, the heaviest of them is only the one that is left.
constexpr double kLeastHeldShare = 1.0 / 64;
// A survey visits every holder, so it is repeated only after this much of a budget has been taken,
// or after a pause that grows with their number.
constexpr double kGrowthBetweenSurveys = 0.02;
constexpr io::Duration kLeastPause = 50ms;
constexpr io::Duration kPausePerHolder = 50us;

// A client that keeps its request waiting this long is shed as soon as new work is refused.
// Otherwise it would keep out for good those who share its address and its route.
constexpr io::Duration kLongestStall = 2s;

// At the connection limit, work that ends sooner than this only makes others wait their turn.
constexpr io::Duration kBriefWork = 1s;

std::string Describe(const User& user) {
  return absl::StrCat("client ", user.client.IpToString(), user.route.empty() ? "" : " on route ",
                      user.route);
}

}  // namespace

Manager::Manager(io::EventLoop& loop, Budget& budget, telemetry::Stats& stats, int worker,
                 CloseIdle close_idle)
    : loop_(loop),
      budget_(budget),
      stats_(stats),
      worker_(worker),
      close_idle_(std::move(close_idle)),
      timer_(loop, [this] { ReviewSoon(); }) {}

void Manager::Start() {
  io::UsageObserver::SetForThisThread(this);
  budget_.SetWaker(worker_, [this] { loop_.Post([this] { ReviewSoon(); }); });
}

void Manager::Stop() {
  io::UsageObserver::SetForThisThread(nullptr);
  budget_.SetWaker(worker_, nullptr);
}

// --- Noticing a shortage -----------------------------------------------------------------------

void Manager::OnMemoryTaken() {
  budget_.MeasureMemory(stats_);
  CheckGrowth(Resource::kMemory);
}

void Manager::OnSocketOpened() {
  CheckGrowth(Resource::kDescriptors);
  CheckGrowth(Resource::kPorts);
}

void Manager::OnConnectionLimit() {
  budget_.NoteClientsWaiting(loop_.now());
  budget_.SetPlaceWanted(true);
  if (!pressed_) ReviewSoon();
}

void Manager::CheckGrowth(Resource resource) {
  const double fullness = budget_.Fullness(resource);
  double& lowest = views_[resource].lowest_since;
  lowest = std::min(lowest, fullness);
  if (fullness >= kSurveyAt && fullness >= lowest + kGrowthBetweenSurveys) ReviewSoon();
}

void Manager::ReviewSoon() {
  pressed_ = stale_ = true;
  loop_.Defer(*this);
  // The rest of this pass could take what is left.
  loop_.EndBatch();
}

Manager::Levels Manager::LevelsOf(Resource resource) const {
  if (resource != Resource::kConnections) return {kRefuseAt, kShedAt, kShedDownTo};
  // Nothing breaks at this limit. It takes only a few free places to see who is waiting.
  const double free = std::max(1.0 / 64, 1 / static_cast<double>(budget_.limit(resource)));
  return {1 - (free * 1.5), 1 - (free / 2), 1 - (free / 2)};
}

bool Manager::AnythingIsShort() const {
  return std::ranges::any_of(kResources, [this](Resource resource) {
    return resource == Resource::kConnections ? budget_.ClientsAreWaiting(loop_.now())
                                              : budget_.Fullness(resource) >= kSurveyAt;
  });
}

void Manager::Run() {
  // First what costs nobody a request.
  io::ReleaseBlocks();
  budget_.ReleaseMemory();
  budget_.MeasureMemory(stats_);
  close_idle_([this] {
    return std::max(budget_.Fullness(Resource::kDescriptors), budget_.Fullness(Resource::kPorts)) >=
           kRefuseAt;
  });
  if (!AnythingIsShort()) {
    pressed_ = false;
    views_ = {};
    return budget_.Withdraw(worker_);
  }

  const std::vector<Entry> entries = Survey();
  // Shedding for one resource frees the others too, so they are measured again first.
  const bool shed =
      std::ranges::any_of(kResources, [&](Resource resource) { return Shed(resource, entries); });
  timer_.SetIn(shed ? io::Duration::zero()
                    : std::max(kLeastPause, kPausePerHolder * std::ssize(entries)));
}

// --- Finding the heaviest users ----------------------------------------------------------------

ByResource<double> Manager::AmountsOf(const Holding& holding) const {
  const bool at_busiest = holding.backend_socket && io::PortLease::BucketOf(holding.endpoint) ==
                                                        io::PortLease::FindBusiest().bucket;
  const bool keeps_connection = !holding.idle && (loop_.now() - holding.started >= kBriefWork ||
                                                  views_[Resource::kConnections].heaviest);
  ByResource<double> amounts;
  amounts[Resource::kMemory] = static_cast<double>(holding.bytes);
  amounts[Resource::kDescriptors] = holding.client_connections + (holding.backend_socket ? 1 : 0);
  amounts[Resource::kPorts] = at_busiest ? 1 : 0;
  amounts[Resource::kConnections] = keeps_connection ? holding.client_connections : 0;
  return amounts;
}

std::vector<Manager::Entry> Manager::Survey() {
  std::vector<Entry> entries;
  Budget::Tallies tallies;
  holders_.ForEach([&](Holder& holder) {
    const Holding holding = holder.holding();
    const Entry& entry =
        entries.emplace_back(&holder, holding, Tally::KeysOf(holding.user), AmountsOf(holding));
    for (const Resource resource : kResources) {
      if (entry.amounts[resource] > 0) tallies[resource].Add(entry.keys, entry.amounts[resource]);
    }
  });
  for (const Resource resource : kResources) views_[resource].own_total = tallies[resource].total();

  const bool complete = budget_.Exchange(worker_, tallies);
  for (const Resource resource : kResources) {
    View& view = views_[resource];
    view.tally = std::move(tallies[resource]);
    view.fullness = budget_.Fullness(resource);
    if (resource == Resource::kConnections) {
      // Idle ones are closed as soon as anyone waits, so they do not count.
      view.fullness = budget_.ClientsAreWaiting(loop_.now())
                          ? view.tally.total() / static_cast<double>(budget_.limit(resource))
                          : 0;
    }
    view.lowest_since = view.fullness;
    // Until the other workers have answered, the heaviest here may be light overall.
    const bool sees_most =
        complete || view.tally.total() * 2 > static_cast<double>(budget_.UsedByTraffic(resource));
    const double negligible =
        resource == Resource::kMemory ? static_cast<double>(io::HeldBytes()) * kLeastHeldShare : 0;
    const bool refuses = view.fullness >= LevelsOf(resource).refuse &&
                         view.tally.total() > std::max(negligible, 0.0) && sees_most;
    view.heaviest = refuses ? std::optional(view.tally.TopShares()) : std::nullopt;
  }
  stale_ = false;
  return entries;
}

// --- Acting ------------------------------------------------------------------------------------

bool Manager::View::IsHeavy(std::span<const double> shares) const {
  return heaviest && std::equal(shares.begin(), shares.end(), heaviest->begin(),
                                [](double own, double most) { return own >= most - kShareMargin; });
}

bool Manager::AdmitUnderPressure(const User& user) {
  // One pass of the loop can bring thousands of requests, so this cannot wait for the review.
  if (stale_) Survey();
  const Tally::Keys keys = Tally::KeysOf(user);
  const auto* const lacking = std::ranges::find_if(kResources, [&](Resource resource) {
    const View& view = views_[resource];
    const Tally::Shares shares = view.tally.SharesOf(keys);
    if (view.IsHeavy(shares)) return true;
    if (resource != Resource::kDescriptors) return false;
    const double fullness = budget_.Fullness(resource);
    // The reserve is for nobody's traffic.
    return fullness >= 1 || (fullness >= kNearlyOutAt && view.IsHeavy(std::span(shares).first(2)));
  });
  if (lacking == kResources.end()) return true;
  if (*lacking == Resource::kConnections) budget_.NoteClientsWaiting(loop_.now());
  NoteOverload(stats_, *lacking, OverloadAction::kRefuse,
               [&] { return absl::StrCat("refusing new work of ", Describe(user)); });
  return false;
}

bool Manager::Shed(Resource resource, const std::vector<Entry>& entries) {
  const View& view = views_[resource];
  if (!view.heaviest) return false;
  const Levels levels = LevelsOf(resource);
  // The client that was let in fills the limit again, which harms nobody unless another waits.
  const bool for_place = resource == Resource::kConnections;
  const bool stalled_only = view.fullness < levels.shed || (for_place && !budget_.place_wanted());

  struct Victim {
    const Entry* entry;
    // The greatest goes first.
    std::tuple<bool, Tally::Shares, double, io::Duration> order;
  };
  std::vector<Victim> victims;
  for (const Entry& entry : entries) {
    const io::Duration quiet = loop_.now() - entry.holding.last_active;
    const bool stalled = entry.holding.awaits_client && quiet >= kLongestStall;
    if (entry.amounts[resource] == 0 || (stalled_only && !stalled)) continue;
    if (const Tally::Shares shares = view.tally.SharesOf(entry.keys); view.IsHeavy(shares)) {
      victims.push_back(
          {&entry, {entry.holding.awaits_client, shares, entry.amounts[resource], quiet}});
    }
  }
  std::ranges::sort(victims, std::greater(), &Victim::order);

  double excess =
      view.own_total * (1 - ((stalled_only ? kSurveyAt : levels.shed_down_to) / view.fullness));
  for (const auto& [entry, order] : victims) {
    if (excess <= 0) break;
    excess -= entry->amounts[resource];
    if (!entry->holder->linked()) continue;
    NoteOverload(stats_, resource, OverloadAction::kShed,
                 [&] { return absl::StrCat("shedding ", Describe(entry->holding.user)); });
    entry->holder->Unlink();
    entry->holder->Shed();
  }
  if (for_place && !victims.empty()) budget_.SetPlaceWanted(false);
  return !victims.empty();
}

}  // namespace cuttle::overload
