// Authenticates by a key that the config lists, or that a service knows.

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "filters/auth/cache.h"
#include "filters/auth/claims.h"
#include "filters/auth/gate.h"
#include "filters/auth/service.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::api_key {
namespace {

constexpr std::string_view kDefaultRole = "api_consumer";
constexpr std::string_view kInvalid = "Invalid API key";

// Counts one key's requests in the present minute of the clock. Any thread may use it.
class MinuteCount {
 public:
  bool TryAdd(uint64_t limit) {
    using std::chrono::system_clock;
    const uint64_t minute = system_clock::now().time_since_epoch() / std::chrono::minutes(1);
    uint64_t seen = state_.load(std::memory_order_relaxed);
    uint64_t present = 0;
    do {
      // Another thread may be a minute ahead of this one. Further ahead, the clock was set back.
      const uint64_t counted = seen >> 32;
      present = counted == minute || counted == minute + 1 ? seen : minute << 32;
      if ((present & UINT32_MAX) >= limit) return false;
    } while (!state_.compare_exchange_weak(seen, present + 1, std::memory_order_relaxed));
    return true;
  }

 private:
  std::atomic<uint64_t> state_ = 0;  // The minute in the high half, and its count in the low.
};

class ApiKey : public Configured<ApiKey> {
 public:
  ApiKey(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "api_key", "ApiKey"),
        header_(in.HeaderName("header", "x-api-key")),
        query_parameter_(in.String("queryParameter")),
        cache_(in),
        health_(config, "the API key validator") {
    for (const ConfigReader& key : in.Objects("keys")) ReadKey(key, config.previous<ApiKey>());
    const ConfigReader validator = in.Object("validator");
    if (in.Has("validator")) validator.Require("url");
    validator_url_ = validator.Url("url");
    validator_timeout_ = auth::ReadTimeout(validator);
  }

  struct State {
    auth::Digest digest;
  };

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool) const {
    if (gate_.Exempts(x)) return sdk::kContinue;
    std::string storage;
    std::string_view key = header_.empty() ? "" : x.request().Get(header_).value_or("");
    if (key.empty() && !query_parameter_.empty()) {
      key = storage = QueryParameter(x.Get(CUTTLE_QUERY), query_parameter_).value_or("");
    }
    if (key.empty()) return gate_.Absent(x);

    const auth::Digest digest = auth::DigestOf({key});
    if (const auto found = holders_.find(digest); found != holders_.end()) {
      const Holder& holder = found->second;
      if (holder.count != nullptr && !holder.count->TryAdd(holder.limit)) {
        return ReplyRateLimited(x, gate_.error_format(), holder.limit, 60);
      }
      return gate_.Admit(x, *holder.identity);
    }
    if (validator_url_.empty()) return gate_.Refuse(x, kInvalid);
    if (const auto known = cache_.Find(digest)) return gate_.Admit(x, **known);

    x.state<State>().digest = digest;
    const std::string body = json::Dump(json::Map({{"key", json::String(key)}}));
    const sdk::Call call{.method = "POST",
                         .url = validator_url_,
                         .headers = {{"content-type", "application/json"}},
                         .body = body,
                         .timeout = validator_timeout_};
    return x.Start(call) ? sdk::kPause : sdk::kFail;
  }

  sdk::Verdict OnCallDone(sdk::Exchange x, uint64_t, const sdk::CallResult& result) const {
    const absl::StatusOr<auth::IdentityPtr> identity = Validated(result);
    if (!identity.ok()) {
      health_.Failed(identity.status().message());
      return gate_.ServiceFailed(x);
    }
    health_.Worked();
    if (*identity == nullptr) return gate_.Refuse(x, kInvalid);
    cache_.Insert(x.state<State>().digest, *identity, (*identity)->bytes());
    return gate_.Admit(x, **identity);
  }

  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const { return gate_.CleanTrailers(x); }

 private:
  struct Holder {
    auth::IdentityPtr identity;
    int64_t limit = 0;
    // Null without a limit. The next version of the config shares it.
    std::shared_ptr<MinuteCount> count = nullptr;
  };

  void ReadKey(const ConfigReader& in, const ApiKey* previous) {
    in.Require("keyCredential");
    const std::string name = in.String("name");
    if (name.empty()) in.Fail("name", "is required");
    const auth::Digest digest = auth::DigestOf({in.TextCredential("keyCredential")});
    const absl::StatusOr<auth::IdentityPtr> identity =
        gate_.Identify({.id = absl::StrCat("apikey:", name),
                        .name = name,
                        .roles = in.Strings("roles", {std::string(kDefaultRole)}),
                        .scopes = in.Strings("scopes")},
                       {});
    if (!identity.ok()) return in.Fail("name", "cannot stand in a header");

    Holder holder{*identity, in.Int("requestsPerMinute", 0, 0, UINT32_MAX)};
    if (in.Has("requestsPerMinute")) {
      if (previous != nullptr && previous->holders_.contains(digest)) {
        holder.count = previous->holders_.at(digest).count;
      }
      if (holder.count == nullptr) holder.count = std::make_shared<MinuteCount>();
    }
    if (!holders_.emplace(digest, std::move(holder)).second) {
      in.Fail("keyCredential", "holds the same key as an earlier entry");
    }
  }

  // Null if the validator refuses the key.
  absl::StatusOr<auth::IdentityPtr> Validated(const sdk::CallResult& result) const {
    if (result.status == 401 || result.status == 403 || result.status == 404) return nullptr;
    ABSL_ASSIGN_OR_RETURN(const json::Node claims, auth::JsonAnswer(result));
    if (!claims["valid"].is_null() && !claims["valid"].is_true()) return nullptr;
    const std::string_view name = claims["name"].string();
    if (name.empty()) return absl::UnavailableError("its answer has no name");

    Principal principal{.id = absl::StrCat("apikey:", name),
                        .name = std::string(name),
                        .roles = auth::ClaimList(claims["roles"], ','),
                        .scopes = auth::ClaimList(claims["scopes"], ' ')};
    if (claims["roles"].is_null()) principal.roles.emplace_back(kDefaultRole);
    return gate_.Identify(std::move(principal), claims);
  }

  auth::Gate gate_;
  std::string header_;
  std::string query_parameter_;
  absl::flat_hash_map<auth::Digest, Holder> holders_;
  std::string validator_url_;
  std::chrono::milliseconds validator_timeout_;
  auth::Cache<auth::IdentityPtr> cache_;
  auth::ServiceHealth health_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<ApiKey>(host); }

}  // namespace cuttle::filters::api_key
