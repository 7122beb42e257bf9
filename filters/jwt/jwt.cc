// Authenticates by JSON Web Token, with keys from the config, a JWKS URL or OpenID discovery.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "filters/auth/bearer.h"
#include "filters/auth/cache.h"
#include "filters/auth/gate.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/jwt/issuer.h"
#include "filters/jwt/key.h"
#include "filters/jwt/remote_keys.h"
#include "filters/jwt/token.h"

namespace cuttle::filters::jwt {
namespace {

using namespace std::chrono_literals;

// The fetch that a request joins may have begun before its key was published.
constexpr int kMaxWaits = 2;

class Jwt {
 public:
  static std::unique_ptr<Jwt> Create(sdk::Config config, std::string_view json) {
    const ConfigReader in(config, json);
    auto filter = std::make_unique<Jwt>(config, in);
    if (!in.Finish()) return nullptr;
    if (filter->remote_ != nullptr && !config.validating()) {
      const Jwt* const previous = config.previous<Jwt>();
      filter->remote_->Start(previous == nullptr ? nullptr : previous->remote_.get());
    }
    return filter;
  }

  Jwt(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "jwt", std::string(auth::kBearerChallenge)),
        bearer_(config, in, "roles"),
        cache_(in),
        issuer_(in.String("issuer")),
        discovery_(in.Bool("discovery", false)),
        leeway_(in.Duration("leeway", 60s, 0s, 1h)) {
    ReadKeys(config, in);
    ReadAlgorithms(in);
    if (in.Has("secretCredential")) CheckSecretSize(in);
    // RFC 8725, section 3.11: a provider signs other things with the same keys, such as logout
    // tokens.
    for (const std::string& type : in.Strings("types", {"jwt", "at+jwt", "jose"})) {
      types_.push_back(CanonicalType(type));
    }
    if (types_.empty()) in.Fail("types", "must not be empty");
  }

  void OnConfigTimer(uint64_t) { remote_->OnTimer(); }
  void OnConfigCallDone(uint64_t tag, const sdk::CallResult& result) {
    remote_->OnCallDone(tag, result);
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool) const {
    return gate_.Exempts(x) ? sdk::kContinue : Judge(x);
  }
  sdk::Verdict OnResume(sdk::Exchange x) const { return StopWaiting(x); }
  sdk::Verdict OnTimer(sdk::Exchange x, uint64_t) const {
    x.state<State>().waits = kMaxWaits;
    return StopWaiting(x);
  }
  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const { return gate_.CleanTrailers(x); }

  struct State {
    bool waiting = false;
    int waits = 0;
  };

 private:
  struct Verified {
    auth::IdentityPtr identity;
    uint64_t keys_version;
  };

  void ReadKeys(sdk::Config config, const ConfigReader& in) {
    const int sources = in.Has("secretCredential") + in.Has("publicKey") + in.Has("jwks") +
                        in.Has("jwksUrl") + discovery_;
    if (sources != 1) {
      in.Fail("", "needs exactly one of secretCredential, publicKey, jwks, jwksUrl and discovery");
    } else if (in.Has("secretCredential")) {
      const std::string_view secret = in.Credential("secretCredential");
      if (absl::StrContains(secret, "-----BEGIN")) {
        in.Fail("secretCredential", "holds PEM, with which anyone could sign. Use publicKey");
      }
      fixed_keys_.push_back(Key::FromSecret(secret));
    } else if (in.Has("publicKey")) {
      absl::StatusOr<Key> key = Key::FromPem(in.String("publicKey"));
      if (!key.ok()) return in.Fail("publicKey", key.status().message());
      fixed_keys_.push_back(*std::move(key));
    } else if (in.Has("jwks")) {
      const absl::StatusOr<json::Node> set = json::Parse(in.String("jwks"));
      absl::StatusOr<std::vector<Key>> keys = set.ok() ? Key::FromSet(*set) : set.status();
      if (!keys.ok()) return in.Fail("jwks", keys.status().message());
      fixed_keys_ = *std::move(keys);
    } else {
      if (discovery_) in.Require("issuer");
      // Only what comes from the cluster is kept off loopback. Files are the administrator's.
      const bool from_tenant = !gate_.authenticated_by().empty() && !config.MayConnect("127.0.0.1");
      RemoteKeys::Source source{in.Url("jwksUrl"), discovery_ ? in.Url("issuer") : "", from_tenant};
      const std::string token = in.TextCredential("jwksTokenCredential");
      if (!IsHeaderValue(token)) in.Fail("jwksTokenCredential", "holds a control character");
      remote_ =
          std::make_unique<RemoteKeys>(config, in.Object("refresh"), std::move(source), token);
    }
    for (const std::string_view key : {"refresh", "jwksTokenCredential"}) {
      if (remote_ == nullptr && in.Has(key)) in.Fail(key, "is only for jwksUrl and discovery");
    }
  }

  void ReadAlgorithms(const ConfigReader& in) {
    for (const std::string& name : in.Strings("algorithms")) {
      const Algorithm* const algorithm = Algorithm::Find(name);
      if (algorithm == nullptr) {
        return in.Fail("algorithms", "must be of HS, RS, PS or ES with 256, 384 or 512, or EdDSA");
      }
      if ((algorithm->key_type == KeyType::kSecret) != in.Has("secretCredential")) {
        in.Fail("algorithms", "must be HS ones with secretCredential, and only then");
      }
      algorithms_.push_back(algorithm);
    }
    const auto served = [&](const Algorithm* algorithm) {
      return std::ranges::any_of(
          fixed_keys_, [&](const Key& key) { return key.Serves(*algorithm, algorithms_); });
    };
    if (remote_ == nullptr && !algorithms_.empty() && std::ranges::none_of(algorithms_, served)) {
      in.Fail("algorithms", "has none that fits the key");
    }
  }

  // Whoever has one token can search for a short secret offline.
  void CheckSecretSize(const ConfigReader& in) const {
    const Algorithm* const strongest =
        algorithms_.empty() ? Algorithm::Find("HS256")
                            : std::ranges::max(algorithms_, {}, &Algorithm::min_secret_bytes);
    const size_t needed = strongest->min_secret_bytes;
    if (in.Credential("secretCredential").size() >= needed) return;
    in.Fail("secretCredential",
            absl::StrCat("is too short for ", strongest->name, ", which needs ", needed,
                         " bytes (make a new secret with `openssl rand -hex ", needed,
                         "`, and give it to the issuer too)"));
  }

  bool Waits(sdk::Exchange x, uint64_t keys_version) const {
    State& state = x.state<State>();
    if (remote_ == nullptr || state.waits == kMaxWaits || !remote_->Await(x, keys_version)) {
      return false;
    }
    if (state.waits++ == 0) x.SetTimer(remote_->patience());
    state.waiting = true;
    return true;
  }

  // A fetch, the timer and a turn on the worker each end a wait, and a later one must do nothing.
  sdk::Verdict StopWaiting(sdk::Exchange x) const {
    return std::exchange(x.state<State>().waiting, false) ? Judge(x) : sdk::kContinue;
  }

  sdk::Verdict Judge(sdk::Exchange x) const {
    std::string storage;
    const std::string_view token = bearer_.Token(x, storage);
    if (token.empty()) return gate_.Absent(x);

    const auth::Digest digest = auth::DigestOf({token, x.Get(CUTTLE_CLIENT_CERTIFICATES)});
    if (const std::optional<Verified> known = cache_.Find(digest)) {
      if (remote_ == nullptr || remote_->IsCurrent(known->keys_version)) {
        return gate_.Admit(x, *known->identity);
      }
    }

    if (x.ShouldYield()) {
      x.state<State>().waiting = true;
      return sdk::kPause;
    }
    const RemoteKeys::Keys fetched = remote_ == nullptr ? RemoteKeys::Keys{} : remote_->Current();
    const std::vector<Key>& keys = fetched.list == nullptr ? fixed_keys_ : *fetched.list;
    const absl::StatusOr<Token> verified = Verify(token, keys, algorithms_);
    if (absl::IsNotFound(verified.status()) && Waits(x, fetched.version)) return sdk::kPause;
    if (keys.empty()) return gate_.ServiceFailed(x);

    const absl::StatusOr<auth::IdentityPtr> identity =
        verified.ok() ? Identify(x, *verified, digest, fetched) : verified.status();
    if (identity.ok()) return gate_.Admit(x, **identity);
    return bearer_.Refuse(x, gate_, "Invalid JWT: ", identity.status());
  }

  [[nodiscard]] bool HasOurIssuer(const json::Node& claims, const RemoteKeys::Keys& fetched) const {
    if (!discovery_) return issuer_.empty() || IsFrom(claims, issuer_);
    return SameIssuer(claims["iss"].string(), issuer_) || IsFrom(claims, fetched.issuer);
  }

  // Checks a token whose signature is good, and caches a success.
  absl::StatusOr<auth::IdentityPtr> Identify(sdk::Exchange x, const Token& token,
                                             const auth::Digest& digest,
                                             const RemoteKeys::Keys& fetched) const {
    const json::Node& claims = token.claims;
    if (std::ranges::count(types_, token.type) == 0) {
      return absl::UnauthenticatedError("its typ header is not one of the accepted types");
    }
    if (!HasOurIssuer(claims, fetched))
      return absl::UnauthenticatedError("it is from another issuer");
    if (claims["exp"].is_null()) return absl::UnauthenticatedError("it has no expiry");
    ABSL_ASSIGN_OR_RETURN(const auto lifetime, auth::Lifetime(claims, leeway_));
    ABSL_ASSIGN_OR_RETURN(Principal principal,
                          bearer_.PrincipalOf(claims, x.Get(CUTTLE_CLIENT_CERTIFICATES)));

    absl::StatusOr<auth::IdentityPtr> identity = gate_.Identify(std::move(principal), claims);
    if (identity.ok()) {
      cache_.Insert(digest, {*identity, fetched.version}, (*identity)->bytes(), lifetime);
    }
    return identity;
  }

  auth::Gate gate_;
  auth::Bearer bearer_;
  auth::Cache<Verified> cache_;
  std::string issuer_;
  bool discovery_;
  std::chrono::milliseconds leeway_;
  std::vector<const Algorithm*> algorithms_;
  std::vector<std::string> types_;
  // One of these two is set.
  std::vector<Key> fixed_keys_;
  std::unique_ptr<RemoteKeys> remote_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Jwt>(host); }

}  // namespace cuttle::filters::jwt
