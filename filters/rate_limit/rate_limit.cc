// Answers 429 past a rate, counted in this proxy or in a store that proxies share.

#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/ip.h"
#include "common/url.h"
#include "filters/auth/ip_set.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"
#include "filters/common/principal.h"
#include "filters/rate_limit/buckets.h"
#include "filters/rate_limit/key.h"
#include "filters/rate_limit/store.h"

namespace cuttle::filters::rate_limit {
namespace {

using namespace std::chrono_literals;

Micros Now() {
  return std::chrono::duration_cast<Micros>(std::chrono::system_clock::now().time_since_epoch());
}

Limit ReadLimit(const ConfigReader& in) {
  in.Require("requests");
  in.Require("window");
  Limit limit;
  limit.fixed_window = in.Enum<bool>("algorithm", {{"tokenBucket", false}, {"fixedWindow", true}});
  limit.requests = in.Int("requests", 0, 0, UINT32_MAX);
  limit.burst = in.Int("burst", limit.requests, 1, UINT32_MAX);
  limit.window = in.Duration("window", 1s, 1ms, 366 * 24h);
  if (limit.fixed_window && in.Has("burst")) in.Fail("burst", "is only for tokenBucket");
  return limit;
}

bool SplitAddress(StoreOptions& options) {
  const Url url = Url::Split(options.address);
  options.host = url.host;
  options.port = url.ValidPort().value_or(0);
  return url.authority == options.address && options.port != 0 && !absl::StrContains(url.host, '~');
}

StoreOptions ReadStore(sdk::Config config, const ConfigReader& in) {
  in.Require("address");
  in.Require("keyPrefix");
  StoreOptions options;
  options.address = in.String("address");
  if (!SplitAddress(options)) {
    in.Fail("address", "must be host:port or [IPv6]:port");
  } else if (Ip::Parse(options.host) && !config.MayConnect(options.host)) {
    in.Fail("address", "must not be loopback or link-local");
  }
  options.key_prefix = in.String("keyPrefix");
  if (options.key_prefix.empty() || options.key_prefix.size() > 512) {
    in.Fail("keyPrefix", "must have from 1 to 512 bytes");
  }
  options.username = in.String("username");
  if (in.Has("passwordCredential")) options.password = in.TextCredential("passwordCredential");
  if (!options.username.empty()) in.Require("passwordCredential");
  options.database = in.Int("database", 0, 0, INT32_MAX);
  options.timeout = in.Duration("timeout", 250ms, 1ms, 5s);
  return options;
}

class RateLimit {
 public:
  struct State {
    // Set while the request waits for the store.
    std::shared_ptr<const Store::Answer> answer;
  };

  static std::unique_ptr<RateLimit> Create(sdk::Config config, std::string_view json) {
    const ConfigReader in(config, json);
    auto filter = std::make_unique<RateLimit>(config, in);
    if (in.Enum<bool>("scope", {{"local", false}, {"global", true}})) {
      return filter->SetUpGlobal(config, in) ? std::move(filter) : nullptr;
    }
    return filter->SetUpLocal(config, in) ? std::move(filter) : nullptr;
  }

  RateLimit(sdk::Config config, const ConfigReader& in)
      : limit_(ReadLimit(in)),
        keys_(in),
        exempt_(in, "exemptAddresses"),
        status_(in.Int("status", 429, 400, 599)),
        format_(ReadErrorFormat(in)),
        refused_(config.Counter("refused_total", "Requests refused by a rate limit.")),
        overflows_(config.Counter("overflow_total", "Requests counted in an overflow bucket.")),
        store_failures_(config.Counter("store_failures_total",
                                       "Requests for which the store gave no answer.")) {
    for (std::string& id : in.Strings("principals")) principals_.insert(std::move(id));
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    if (!principals_.empty() &&
        !principals_.contains(x.Attribute(kPrincipalIdAttribute).value_or(""))) {
      return sdk::kContinue;
    }
    if (exempt_.ContainsClient(x)) return sdk::kContinue;
    if (limit_.requests == 0) return Judge(x, limit_.window);
    if (buckets_ != nullptr) {
      const Buckets::Outcome outcome = buckets_->Take(keys_.Hash(x), limit_, max_keys_);
      if (outcome.overflowed) overflows_.Add();
      return Judge(x, outcome.wait);
    }
    auto& state = x.state<State>();
    state.answer = store_->Take(keys_.Digest(x), x.ticket());
    if (state.answer == nullptr) return WithoutStore(x);
    x.SetTimer(timeout_);
    return sdk::kPause;
  }

  // Whichever of these two comes first decides.
  sdk::Verdict OnResume(sdk::Exchange x) const {
    const std::shared_ptr<const Store::Answer> answer = std::move(x.state<State>().answer);
    if (answer == nullptr) return sdk::kContinue;
    const Micros wait = answer->wait;
    return wait < 0s ? WithoutStore(x) : Judge(x, wait);
  }
  sdk::Verdict OnTimer(sdk::Exchange x, uint64_t /*tag*/) const { return OnResume(x); }

  // Only a store asks for the hooks that follow these two.
  void OnIoStart() const {
    if (store_ != nullptr) store_->Tick();
  }
  void OnWake() const {
    if (store_ != nullptr) store_->OnWake();
  }
  void OnIoTimer(uint64_t /*tag*/) const { store_->Tick(); }
  void OnResolved(uint64_t /*tag*/, const sdk::ResolveResult& result) const {
    store_->OnResolved(result);
  }
  void OnData(uint64_t /*tag*/, std::string_view data) const { store_->OnData(data); }
  void OnDisconnect(uint64_t /*tag*/, std::string_view reason) const {
    store_->OnBroken(absl::UnavailableError(reason));
  }

 private:
  bool SetUpLocal(sdk::Config config, const ConfigReader& in) {
    if (in.Has("store")) in.Fail("store", "has no effect unless scope is global");
    max_keys_ = in.Int("maxKeys", 100'000, Buckets::kShards, 1'000'000);
    const auto* const previous = config.previous<RateLimit>();
    if (previous != nullptr) buckets_ = previous->buckets_;
    if (buckets_ == nullptr) buckets_ = std::make_shared<Buckets>(Now);
    return in.Finish();
  }

  bool SetUpGlobal(sdk::Config config, const ConfigReader& in) {
    if (in.Has("maxKeys")) in.Fail("maxKeys", "has no effect unless scope is local");
    in.Require("store");
    const ConfigReader store = in.Object("store");
    StoreOptions options = ReadStore(config, store);
    timeout_ = options.timeout;
    fail_open_ = store.Bool("failOpen", false);
    if (!in.Finish()) return false;
    if (config.validating() || limit_.requests == 0) return true;
    store_ = std::make_unique<Store>(config, std::move(options), limit_);
    return true;
  }

  [[nodiscard]] sdk::Verdict Judge(sdk::Exchange x, Micros wait) const {
    if (wait == 0s) return sdk::kContinue;
    refused_.Add();
    // For a fixed window, clients of Octopus are used to being told all of it.
    const auto seconds =
        std::chrono::ceil<std::chrono::seconds>(limit_.fixed_window ? limit_.window : wait);
    if (status_ == 429) return ReplyRateLimited(x, format_, limit_.requests, seconds.count());
    const std::string retry_after = absl::StrCat(seconds.count());
    return ReplyError(x, format_,
                      {.status = status_,
                       .error = "rate_limit_exceeded",
                       .message = "Rate limit exceeded",
                       .headers = {{"retry-after", retry_after}}});
  }

  [[nodiscard]] sdk::Verdict WithoutStore(sdk::Exchange x) const {
    store_failures_.Add();
    if (fail_open_) return sdk::kContinue;
    return ReplyError(x, format_,
                      {.status = 503,
                       .error = "rate_limit_unavailable",
                       .message = "The rate limit could not be checked",
                       .headers = {{"retry-after", "1"}}});
  }

  Limit limit_;
  KeyMaker keys_;
  auth::IpSet exempt_;
  int status_;
  absl::flat_hash_set<std::string> principals_;
  ErrorFormat format_;
  sdk::Metric refused_;
  sdk::Metric overflows_;
  sdk::Metric store_failures_;

  // Local scope.
  std::shared_ptr<Buckets> buckets_;
  size_t max_keys_ = 0;

  // Global scope.
  std::unique_ptr<Store> store_;
  std::chrono::milliseconds timeout_ = {};
  bool fail_open_ = false;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<RateLimit>(host); }

}  // namespace cuttle::filters::rate_limit
