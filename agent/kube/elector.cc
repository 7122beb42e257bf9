#include "agent/kube/elector.h"

#include <unistd.h>

#include <array>
#include <random>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "agent/model/compose.h"
#include "common/backoff.h"
#include "common/url.h"

namespace cuttle::kube {
namespace {

using namespace std::chrono_literals;
using model::Node;

constexpr char kLeaseVersion[] = "coordination.k8s.io/v1";
constexpr char kAddressAnnotation[] = "cuttle.dev/leader-address";

// Others wait this long after the last renewal that they saw.
constexpr auto kLeaseDuration = 15s;
// We stop writing well before that, which leaves time for writes that are under way.
constexpr auto kTerm = 10s;
constexpr auto kInterval = 3s;
constexpr auto kLeaseTimeout = 4s;
constexpr auto kResignTimeout = 2s;

// Two processes on one machine must differ too.
std::string NewIdentity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return absl::StrFormat("%s_%08x", host.data(), std::random_device()());
}

Node MicroTime() {
  return model::String(absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", absl::Now(), absl::UTCTimeZone()));
}

}  // namespace

Elector::Elector(Cluster& cluster, std::string ns, std::string name, std::string address)
    : cluster_(cluster),
      ns_(std::move(ns)),
      name_(std::move(name)),
      identity_(NewIdentity()),
      address_(std::move(address)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Elector::~Elector() {
  thread_.request_stop();
  thread_.join();
  if (leading()) Resign();
}

bool Elector::leading() const { return Clock::now() < leading_until_.load(); }

std::string Elector::leader_address() const {
  const std::lock_guard lock(mutex_);
  return leader_address_;
}

void Elector::Run(const std::stop_token& stop) {
  const std::string lease = absl::StrCat("Lease ", ns_, "/", name_);
  Connection connection(cluster_, stop);
  absl::Status last;
  bool led = false;
  do {
    const absl::Status status = Stand(connection);
    if (stop.stop_requested()) return;
    // Losing a race is how an election goes.
    LOG_IF(WARNING, !status.ok() && !absl::IsAborted(status) && status != last)
        << "cannot take or renew " << lease
        << ", without which nothing is written: " << status.message();
    last = status;

    const bool leads = leading();
    LOG_IF(INFO, leads && !led) << "became the leader: " << identity_ << " holds " << lease;
    LOG_IF(WARNING, led && !leads) << "no longer the leader; standing again";
    led = leads;
  } while (SleepFor(Jitter(kInterval), stop));
}

absl::Status Elector::Stand(Connection& connection) {
  const Clock::time_point began = Clock::now();
  absl::StatusOr<Node> lease = connection.Call({.path = Path(), .timeout = kLeaseTimeout});
  const bool exists = lease.ok();
  if (absl::IsNotFound(lease.status())) {
    lease = model::Map({{"apiVersion", model::String(kLeaseVersion)},
                        {"kind", model::String("Lease")},
                        {"metadata", model::Map({{"name", model::String(name_)}})}});
  }
  if (!lease.ok()) return lease.status();

  Node spec = (*lease)["spec"];
  Node metadata = (*lease)["metadata"];
  Node annotations = metadata["annotations"];
  const bool ours = spec["holderIdentity"].text == identity_;
  const bool available = ours || IsVacant(*lease);
  {
    const std::lock_guard lock(mutex_);
    leader_address_ = available ? "" : annotations[kAddressAnnotation].text;
  }
  if (!ours) {
    leading_until_ = Clock::time_point();
    if (!available) return absl::OkStatus();
    model::Set(spec, "holderIdentity", model::String(identity_));
    model::Set(spec, "acquireTime", MicroTime());
    model::Set(spec, "leaseTransitions",
               model::Integer(exists ? spec["leaseTransitions"].integer() + 1 : 0));
  }
  model::Set(spec, "leaseDurationSeconds", model::Integer(kLeaseDuration.count()));
  model::Set(spec, "renewTime", MicroTime());
  if (annotations[kAddressAnnotation].text != address_) {
    model::Set(annotations, kAddressAnnotation, model::String(address_));
    model::Set(metadata, "annotations", std::move(annotations));
    model::Set(*lease, "metadata", std::move(metadata));
  }
  model::Set(*lease, "spec", std::move(spec));

  // The resource version in the document makes this fail if another wrote first.
  const absl::StatusOr<Node> written = connection.Call({.method = exists ? "PUT" : "POST",
                                                        .path = exists ? Path() : Collection(),
                                                        .body = model::ToJson(*lease),
                                                        .timeout = kLeaseTimeout});
  if (written.ok()) leading_until_ = began + kTerm;
  return written.status();
}

bool Elector::IsVacant(const Node& lease) {
  const Node& spec = lease["spec"];
  if (spec["holderIdentity"].text.empty()) return true;
  if (std::string term = model::ToJson(spec); term != observed_) {
    observed_ = std::move(term);
    observed_at_ = Clock::now();
  }
  return Clock::now() - observed_at_ > std::chrono::seconds(spec["leaseDurationSeconds"].integer());
}

void Elector::Resign() {
  Connection connection(cluster_, {});
  absl::StatusOr<Node> lease = connection.Call({.path = Path(), .timeout = kResignTimeout});
  if (lease.ok() && (*lease)["spec"]["holderIdentity"].text == identity_) {
    Node spec = (*lease)["spec"];
    model::Set(spec, "holderIdentity", model::String(""));
    model::Set(*lease, "spec", std::move(spec));
    lease = connection.Call({.method = "PUT",
                             .path = Path(),
                             .body = model::ToJson(*lease),
                             .timeout = kResignTimeout});
  }
  LOG_IF(WARNING, !lease.ok()) << "cannot give up the Lease, so the next leader must wait for it: "
                               << lease.status().message();
}

std::string Elector::Collection() const { return CollectionPath(kLeaseVersion, ns_, "leases"); }

std::string Elector::Path() const { return absl::StrCat(Collection(), "/", PercentEncode(name_)); }

}  // namespace cuttle::kube
