// Bounds the requests that one client address has in progress.

#include <array>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"
#include "common/ip.h"
#include "filters/auth/ip_set.h"
#include "filters/common/config_reader.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"

namespace cuttle::filters::connection_limit {
namespace {

// All workers share it, so a limit is exact. Only a client with a request in progress has an entry.
class Counts {
 public:
  bool Acquire(const Ip::Bytes& client, int64_t max) {
    Shard& shard = ShardOf(client);
    const std::scoped_lock lock(shard.mutex);
    int64_t& count = shard.counts[client];
    if (count >= max) return false;
    ++count;
    return true;
  }

  void Release(const Ip::Bytes& client) {
    Shard& shard = ShardOf(client);
    const std::scoped_lock lock(shard.mutex);
    const auto found = shard.counts.find(client);
    if (--found->second == 0) shard.counts.erase(found);
  }

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_map<Ip::Bytes, int64_t> counts;
  };

  // With the map's own hash, the keys of one shard would crowd into a few of its slots.
  Shard& ShardOf(const Ip::Bytes& client) {
    return shards_[absl::HashOf(shards_.size(), client) % shards_.size()];
  }

  std::array<Shard, 8> shards_;
};

class ConnectionLimit : public Configured<ConnectionLimit> {
 public:
  struct State {
    // Set while the request is counted.
    std::optional<Ip::Bytes> client;
  };

  ConnectionLimit(sdk::Config config, const ConfigReader& in)
      : max_(in.Int("max", 1, 1, INT32_MAX)),
        ipv6_prefix_(in.Int("ipv6Prefix", 64, 0, 128)),
        exempt_(in, "exemptAddresses"),
        status_(in.Int("status", 429, 400, 599)),
        format_(ReadErrorFormat(in)),
        refused_(config.Counter("refused_total", "Requests refused by a connection limit.")) {
    in.Require("max");
    const auto* const previous = config.previous<ConnectionLimit>();
    counts_ = previous != nullptr ? previous->counts_ : std::make_shared<Counts>();
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    const Ip ip = Ip::Parse(x.Get(CUTTLE_CLIENT_ADDRESS)).value_or(Ip());
    if (exempt_.Contains(ip)) return sdk::kContinue;
    const Ip::Bytes client = (ip.v6 ? ip.First(ipv6_prefix_) : ip).ToBytes();
    if (counts_->Acquire(client, max_)) {
      x.state<State>().client = client;
      return sdk::kContinue;
    }
    refused_.Add();
    return ReplyError(x, format_,
                      {status_, "connection_limit_exceeded", "Too many requests in progress"});
  }

  void OnEnd(sdk::Exchange x) const {
    if (const std::optional<Ip::Bytes>& client = x.state<State>().client) counts_->Release(*client);
  }

 private:
  int64_t max_;
  int ipv6_prefix_;
  auth::IpSet exempt_;
  int status_;
  ErrorFormat format_;
  sdk::Metric refused_;
  std::shared_ptr<Counts> counts_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<ConnectionLimit>(host); }

}  // namespace cuttle::filters::connection_limit
