#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "filters/common/config_reader.h"
#include "filters/jwt/key.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::jwt {

// Keeps the keys of a JWKS URL or an OpenID provider up to date. The config's thread fetches them
// and workers read them. Versions of a config with the same source share the keys, and the requests
// that wait for them.
class RemoteKeys {
 public:
  // One of the first two is set.
  struct Source {
    bool operator==(const Source&) const = default;

    std::string jwks_url;
    std::string issuer;
    // A tenant wrote the config, and may run the issuer too.
    bool from_tenant = false;
  };

  struct Keys {
    // Empty if there are none that may be used.
    std::shared_ptr<const std::vector<Key>> list;
    uint64_t version = 0;
    // As the provider's discovery document spells it. Empty without discovery.
    std::string issuer;
  };

  // `in` is the config's "refresh". `token`, unless it is empty, is sent as a bearer token.
  RemoteKeys(sdk::Config config, const ConfigReader& in, Source source, std::string_view token);
  RemoteKeys(const RemoteKeys&) = delete;
  RemoteKeys& operator=(const RemoteKeys&) = delete;
  ~RemoteKeys();

  // On the config's thread. `previous` may be null.
  void Start(const RemoteKeys* previous);
  void OnTimer();
  void OnCallDone(uint64_t tag, const sdk::CallResult& result);

  // On any thread.
  [[nodiscard]] Keys Current() const;
  // Whether keys of that version may still be used. It takes no lock.
  [[nodiscard]] bool IsCurrent(uint64_t version) const;
  // Has the request resumed when there may be newer keys than those of `version`, and starts a
  // fetch if need be. False if none may start.
  [[nodiscard]] bool Await(sdk::Exchange x, uint64_t version) const;
  // How long a request should wait for that.
  [[nodiscard]] std::chrono::milliseconds patience() const;

 private:
  struct Shared;

  [[nodiscard]] bool Fresh() const;
  void Get(std::string_view url, uint64_t tag);
  absl::Status Follow(const json::Node& discovery);
  absl::Status Adopt(const json::Node& set);
  void Finish(const absl::Status& outcome);

  sdk::Config config_;
  Source source_;
  std::string authorization_;
  std::chrono::milliseconds interval_;
  std::chrono::milliseconds min_interval_;
  std::chrono::milliseconds max_stale_;
  std::chrono::milliseconds timeout_;
  sdk::Metric errors_;
  std::shared_ptr<Shared> shared_;

  // The config's thread alone uses these.
  bool in_flight_ = false;
  int failures_ = 0;
  std::string announced_issuer_;
  std::string reported_;
};

}  // namespace cuttle::filters::jwt
