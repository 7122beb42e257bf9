#include "agent/modules/checker.h"

#include <algorithm>
#include <array>

#include "common/backoff.h"
#include "common/digest.h"
#include "proxy/filter/validate.h"

namespace cuttle::modules {
namespace {

using std::chrono::milliseconds;

constexpr std::chrono::seconds kForegroundLimit{1};
// A namespace may have any number of configs that take this long on average.
constexpr milliseconds kQuick{20};
constexpr std::chrono::minutes kDelayWindow{1};
constexpr std::array<milliseconds, 3> kBackgroundLimits = {milliseconds(100), kForegroundLimit,
                                                           kTrialLimit};
constexpr std::chrono::minutes kQuarantine{10};
constexpr std::chrono::seconds kRetryInterval{1};
constexpr size_t kMaxAccepted = 100'000;

std::shared_ptr<const Verdict> Known(absl::Status status) {
  return std::make_shared<const Verdict>(true, std::move(status));
}

}  // namespace

Checker::Checker(const std::vector<std::string>& filter_dirs, std::function<void()> on_verdict)
    : on_verdict_(std::move(on_verdict)), foreground_(filter_dirs), background_(filter_dirs) {}

std::shared_ptr<const Verdict> Checker::Check(const v1::Filter& filter) {
  if (!on_verdict_ || filter::IsBuiltIn(filter.id())) return Known(foreground_.Try(filter));

  const Suspect suspect(filter.source().namespace_(), filter.id());
  std::string digest = HexDigest(filter.SerializeAsString());
  std::unique_lock lock(mutex_);
  const bool quarantined = IsQuarantined(suspect);
  if (quarantined && accepted_.contains(digest)) return Known(absl::OkStatus());
  if (!quarantined) {
    lock.unlock();
    absl::Status status = foreground_.Try(filter, kForegroundLimit);
    lock.lock();
    Note(suspect, digest, status);
    Charge(suspect, foreground_.took());
    if (!absl::IsDeadlineExceeded(status) && !absl::IsUnavailable(status)) {
      return Known(std::move(status));
    }
  }
  auto verdict = std::make_shared<Verdict>();
  Defer({0, suspect}, {filter, std::move(digest), verdict, /*on_appeal=*/!quarantined});
  return verdict;
}

void Checker::Note(const Suspect& suspect, const std::string& digest, const absl::Status& status) {
  if (status.ok()) {
    if (accepted_.size() == kMaxAccepted) accepted_.clear();
    accepted_.insert(digest);
  } else if (absl::IsAborted(status) || absl::IsDeadlineExceeded(status)) {
    Quarantine(suspect);
  }
}

void Checker::Charge(const Suspect& suspect, milliseconds took) {
  if (const Clock::time_point now = Clock::now(); now >= delays_expire_) {
    delays_.clear();
    delays_expire_ = now + kDelayWindow;
  }
  // Quick configs make up for those that a busy machine held up, but earn no credit.
  milliseconds& delay = delays_[suspect.first];
  delay = std::max(delay + took - kQuick, milliseconds::zero());
  if (delay < kForegroundLimit) return;
  delay = {};
  Quarantine(suspect);
}

void Checker::Quarantine(const Suspect& suspect) {
  const Clock::time_point now = Clock::now();
  std::erase_if(quarantined_until_, [now](const auto& entry) { return entry.second <= now; });
  quarantined_until_[suspect] = now + kQuarantine;
}

bool Checker::IsQuarantined(const Suspect& suspect) const {
  const auto found = quarantined_until_.find(suspect);
  return found != quarantined_until_.end() && found->second > Clock::now();
}

void Checker::Defer(const QueueKey& key, Job job) {
  std::deque<Job>& queue = queues_[key];
  std::erase_if(queue, [](const Job& waiting) { return waiting.verdict.expired(); });
  queue.push_back(std::move(job));
  if (!thread_.joinable()) thread_ = std::jthread(std::bind_front(&Checker::RunDeferred, this));
  queued_.notify_one();
}

void Checker::RunDeferred(const std::stop_token& stop) {
  Suspect suspect;
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !queues_.empty(); })) {
    const size_t tries = queues_.begin()->first.first;
    auto next = queues_.upper_bound({tries, suspect});
    if (next == queues_.end() || next->first.first != tries) next = queues_.begin();
    suspect = next->first.second;
    Job job = std::move(next->second.front());
    next->second.pop_front();
    if (next->second.empty()) queues_.erase(next);
    const std::shared_ptr<Verdict> verdict = job.verdict.lock();
    if (verdict == nullptr) continue;
    const bool last = queues_.empty();

    lock.unlock();
    // A lack of processes or descriptors says nothing of the config.
    do {
      verdict->status = background_.Try(job.filter, kBackgroundLimits[tries], stop);
    } while (absl::IsUnavailable(verdict->status) && SleepFor(kRetryInterval, stop));
    if (stop.stop_requested()) return;
    if (last) background_.Stop();

    lock.lock();
    if (absl::IsDeadlineExceeded(verdict->status) && tries + 1 < kBackgroundLimits.size()) {
      Defer({tries + 1, suspect}, std::move(job));
    } else {
      if (job.on_appeal && tries == 0) quarantined_until_.erase(suspect);
      Note(suspect, job.digest, verdict->status);
      verdict->known = true;
    }
    // Even without a verdict, so that a caller that waits for one can give up.
    on_verdict_();
  }
}

}  // namespace cuttle::modules
