#include "filters/jwt/remote_keys.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/ip.h"
#include "common/url.h"
#include "filters/auth/digest.h"
#include "filters/auth/service.h"
#include "filters/common/http_text.h"
#include "filters/jwt/issuer.h"

namespace cuttle::filters::jwt {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr uint64_t kDiscoveryCall = 0;
constexpr uint64_t kKeysCall = 1;
constexpr size_t kMaxWaiters = 16'384;

std::string CanonicalHost(std::string_view url) {
  return absl::AsciiStrToLower(absl::StripSuffix(Url::Split(url).host, "."));
}

bool IsInCluster(std::string_view host) {
  return host.ends_with(".svc") || absl::StrContains(host, ".svc.") ||
         host.ends_with(".cluster.local") || Ip::Parse(host).has_value();
}

}  // namespace

struct RemoteKeys::Shared {
  std::atomic<Clock::time_point> fetched_at;
  // Rises when the keys change. Zero until there are some.
  std::atomic<uint64_t> version = 0;

  std::mutex mutex;
  std::shared_ptr<const std::vector<Key>> keys;
  std::string issuer;
  auth::Digest digest = {};
  // The newest config, whose timers still run.
  const RemoteKeys* fetcher = nullptr;
  // Whether a fetch is under way or has been asked for.
  bool fetching = false;
  bool failing = false;
  // Before this, no request can cause a fetch.
  Clock::time_point next_demand;
  std::vector<cuttle_ticket> waiters;
};

RemoteKeys::RemoteKeys(sdk::Config config, const ConfigReader& in, Source source,
                       std::string_view token)
    : config_(config),
      source_(std::move(source)),
      authorization_(token.empty() ? "" : absl::StrCat("Bearer ", token)),
      interval_(in.Duration("interval", 1h, 1s, 720h)),
      min_interval_(in.Duration("minInterval", 10s, 1s, 24h)),
      max_stale_(in.Duration("maxStale", 24h, 1s, 720h)),
      timeout_(auth::ReadTimeout(in)),
      errors_(auth::ErrorCounter(config)),
      shared_(std::make_shared<Shared>()) {}

RemoteKeys::~RemoteKeys() {
  const std::scoped_lock lock(shared_->mutex);
  if (shared_->fetcher == this) shared_->fetcher = nullptr;
}

void RemoteKeys::Start(const RemoteKeys* previous) {
  if (previous != nullptr && previous->source_ == source_) shared_ = previous->shared_;
  const std::scoped_lock lock(shared_->mutex);
  shared_->fetcher = this;
  shared_->fetching = true;
  config_.SetTimer(0ms);
}

void RemoteKeys::OnTimer() {
  if (std::exchange(in_flight_, true)) return;
  {
    const std::scoped_lock lock(shared_->mutex);
    if (shared_->fetcher == nullptr) shared_->fetcher = this;
    shared_->fetching = true;
  }
  if (source_.issuer.empty()) {
    Get(source_.jwks_url, kKeysCall);
  } else {
    Get(absl::StrCat(absl::StripSuffix(source_.issuer, "/"), "/.well-known/openid-configuration"),
        kDiscoveryCall);
  }
}

void RemoteKeys::Get(std::string_view url, uint64_t tag) {
  // kube-apiserver answers 406 unless a key set's own media type is listed.
  const std::string_view accept =
      tag == kKeysCall ? "application/json, application/jwk-set+json" : "application/json";
  sdk::Call call{.url = url, .headers = {{"accept", accept}}, .timeout = timeout_};
  if (!authorization_.empty()) call.headers.push_back({"authorization", authorization_});
  if (!config_.Start(call, tag)) Finish(absl::InvalidArgumentError("the URL is malformed"));
}

void RemoteKeys::OnCallDone(uint64_t tag, const sdk::CallResult& result) {
  const absl::StatusOr<json::Node> answer = auth::JsonAnswer(result);
  if (tag == kKeysCall) {
    Finish(answer.ok() ? Adopt(*answer) : answer.status());
  } else if (const absl::Status status = answer.ok() ? Follow(*answer) : answer.status();
             !status.ok()) {
    Finish(absl::UnavailableError(absl::StrCat("discovery: ", status.message())));
  }
}

absl::Status RemoteKeys::Follow(const json::Node& discovery) {
  announced_issuer_ = discovery["issuer"].string();
  if (!MayAnnounce(source_.issuer, announced_issuer_)) {
    return absl::UnavailableError("the provider names another issuer");
  }
  const std::string_view url = discovery["jwks_uri"].string();
  if (!IsUrl(url)) return absl::UnavailableError("the provider gives no jwks_uri");
  if (source_.issuer.starts_with("https:") && !url.starts_with("https:")) {
    return absl::UnavailableError("the provider's jwks_uri is not https");
  }
  // A tenant may call its own Services, and must not reach others through one of them.
  const std::string issuer_host = CanonicalHost(source_.issuer);
  const std::string keys_host = CanonicalHost(url);
  if (source_.from_tenant && keys_host != issuer_host &&
      (IsInCluster(issuer_host) || IsInCluster(keys_host))) {
    return absl::UnavailableError(
        "the provider's jwks_uri is on another host. Set jwksUrl in place of discovery");
  }
  Get(url, kKeysCall);
  return absl::OkStatus();
}

absl::Status RemoteKeys::Adopt(const json::Node& set) {
  ABSL_ASSIGN_OR_RETURN(std::vector<Key> keys, Key::FromSet(set));
  const auth::Digest digest = auth::DigestOf({json::Dump(set["keys"]), announced_issuer_});

  const std::scoped_lock lock(shared_->mutex);
  shared_->fetched_at = Clock::now();
  // A new version voids every cached token, so the same keys keep the old one.
  if (std::exchange(shared_->digest, digest) != digest) {
    shared_->keys = std::make_shared<const std::vector<Key>>(std::move(keys));
    shared_->issuer = announced_issuer_;
    ++shared_->version;
  }
  return absl::OkStatus();
}

void RemoteKeys::Finish(const absl::Status& outcome) {
  in_flight_ = false;
  std::chrono::milliseconds delay = interval_;
  std::string trouble;
  if (outcome.ok()) {
    failures_ = 0;
  } else {
    errors_.Add();
    delay = std::min<std::chrono::milliseconds>({250ms * (1 << failures_), 10s, interval_});
    failures_ = std::min(failures_ + 1, 8);
    trouble = absl::StrCat(Fresh() ? "the last good keys stay in use" : "every token is refused",
                           ", as the signing keys cannot be fetched: ", outcome.message());
  }
  if (trouble != reported_) {
    if (!trouble.empty()) sdk::Log(CUTTLE_LOG_WARNING, absl::StrCat("jwt: ", trouble));
    config_.Report(reported_ = trouble);
  }

  std::vector<cuttle_ticket> waiters;
  {
    // Under the lock, or this might replace the timer with which a worker asks for a fetch.
    const std::scoped_lock lock(shared_->mutex);
    config_.SetTimer(delay);
    shared_->fetching = false;
    shared_->failing = !outcome.ok();
    waiters.swap(shared_->waiters);
  }
  for (const cuttle_ticket ticket : waiters) sdk::Resume(ticket);
}

bool RemoteKeys::Fresh() const {
  return shared_->version != 0 &&
         Clock::now() < shared_->fetched_at.load() + interval_ + max_stale_;
}

RemoteKeys::Keys RemoteKeys::Current() const {
  const std::scoped_lock lock(shared_->mutex);
  return Fresh() ? Keys{shared_->keys, shared_->version, shared_->issuer} : Keys{};
}

bool RemoteKeys::IsCurrent(uint64_t version) const {
  return version == shared_->version && Fresh();
}

bool RemoteKeys::Await(sdk::Exchange x, uint64_t version) const {
  const std::scoped_lock lock(shared_->mutex);
  if (Fresh() && version != shared_->version) {
    sdk::Resume(x.ticket());
    return true;
  }
  // In an outage the retries go at their own pace, and requests do not pile up behind them.
  if (shared_->failing || shared_->fetcher == nullptr) return false;
  if (shared_->waiters.size() >= kMaxWaiters) return false;
  if (!shared_->fetching) {
    const Clock::time_point now = Clock::now();
    if (now < shared_->next_demand) return false;
    shared_->next_demand = now + min_interval_;
    shared_->fetching = true;
    shared_->fetcher->config_.SetTimer(0ms);
  }
  shared_->waiters.push_back(x.ticket());
  return true;
}

std::chrono::milliseconds RemoteKeys::patience() const { return timeout_ + 1s; }

}  // namespace cuttle::filters::jwt
