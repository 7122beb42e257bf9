#include "proxy/upstream/host_stats.h"

#include <algorithm>

#include "common/defaults.h"
#include "proxy/upstream/config.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

// The weight of one request in the share of errors. The average decays by request and not by time,
// so it behaves the same at any rate of traffic.
constexpr float kErrorWeight = 0.15F;
// Health falls from whole to least between these shares: one error, and about four in a row.
constexpr float kToleratedErrors = kErrorWeight;
constexpr float kWorstErrors = 0.45F;
constexpr float kLeastHealth = 1.0F / 64;
// Where one success puts an endpoint that was worse, so that it need not wait long for the next.
constexpr float kErrorsOnRecovery = 0.35F;
constexpr float kNegligibleErrors = 0.01F;

}  // namespace

bool HostStats::IsLastClient(const io::Address& client) const {
  return last_client_id_.load(kRelaxed) == ClientId(client);
}

float HostStats::HealthAfterErrors(const io::Address& client) const {
  const float errors = (IsLastClient(client) ? last_client_ : common_).errors.load(kRelaxed);
  return std::clamp((kWorstErrors - errors) / (kWorstErrors - kToleratedErrors), kLeastHealth,
                    1.0F);
}

void HostStats::NoteLatency(io::Duration sample) {
  sample = std::max(sample, kLeastLatency);
  const io::Duration average = latency();
  // A small change is not worth a write that other workers must fetch.
  if (std::chrono::abs(sample - average) < average / 4) return;
  const bool first = average == io::Duration::zero();
  latency_.store(first ? sample : average + ((sample - average) / 4), kRelaxed);
}

void HostStats::NoteConnected() {
  for (Tally* const tally : {&common_, &last_client_}) {
    if (tally->failures.load(kRelaxed) != 0) tally->failures.store(0, kRelaxed);
    if (tally->ejections.load(kRelaxed) != 0) tally->ejections.store(0, kRelaxed);
  }
}

void HostStats::NoteSuccess() {
  NoteConnected();
  for (Tally* const tally : {&common_, &last_client_}) {
    if (const float errors = tally->errors.load(kRelaxed); errors != 0) {
      const float fewer = std::min(errors * (1 - kErrorWeight), kErrorsOnRecovery);
      tally->errors.store(fewer < kNegligibleErrors ? 0 : fewer, kRelaxed);
    }
  }
}

bool HostStats::NoteError(const io::Address& client, const v1::Ejection* ejection, io::Time now) {
  // Requests that were in flight at an ejection say nothing new.
  const bool counts = ejection != nullptr && !ejection->disabled() && !ejected(now, client);
  const auto add_to = [counts](Tally& tally) {
    const float errors = tally.errors.load(kRelaxed);
    tally.errors.store(errors + ((1 - errors) * kErrorWeight), kRelaxed);
    if (counts) tally.failures.fetch_add(1, kRelaxed);
  };
  if (const uint64_t id = ClientId(client); last_client_id_.exchange(id, kRelaxed) != id) {
    last_client_.errors.store(common_.errors.load(kRelaxed), kRelaxed);
    last_client_.failures.store(common_.failures.load(kRelaxed), kRelaxed);
    last_client_.ejected_until.store(io::Time::min(), kRelaxed);
    add_to(common_);
  }
  add_to(last_client_);
  return counts && last_client_.HasEnoughFailures(*ejection);
}

void HostStats::Eject(const v1::Ejection& ejection, io::Time now) {
  if (common_.HasEnoughFailures(ejection)) common_.Eject(ejection, now);
  last_client_.Eject(ejection, now);
}

bool HostStats::NoteUnreachable(const v1::Ejection& ejection, io::Time now) {
  if (ejection.disabled() || ejected(now)) return false;
  common_.failures.fetch_add(1, kRelaxed);
  if (!common_.HasEnoughFailures(ejection)) return false;
  common_.Eject(ejection, now);
  return true;
}

bool HostStats::Tally::HasEnoughFailures(const v1::Ejection& ejection) const {
  return failures.load(kRelaxed) >=
         CountOr(ejection.consecutive_failures(), defaults::kEjectionFailures);
}

void HostStats::Tally::Eject(const v1::Ejection& ejection, io::Time now) {
  failures.store(0, kRelaxed);
  const uint32_t in_a_row = std::min<uint32_t>(ejections.fetch_add(1, kRelaxed) + 1, 10);
  const io::Duration base = io::DurationOr(ejection.duration(), defaults::kEjectionDuration);
  ejected_until.store(now + (std::min<io::Duration>(base, std::chrono::days(1)) * in_a_row),
                      kRelaxed);
}

}  // namespace cuttle::upstream
