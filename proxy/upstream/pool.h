#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "proxy/http/stream.h"
#include "proxy/io/event_loop.h"
#include "proxy/io/list.h"
#include "proxy/telemetry/stats.h"
#include "proxy/upstream/config.h"
#include "proxy/upstream/parking.h"
#include "proxy/upstream/pool_key.h"

namespace cuttle::upstream {

class Pool;

// What one worker needs to reach backends. Only that worker uses it.
class Context {
 public:
  // `shed_client` closes an idle client connection if there is one. `parking` may be null.
  Context(io::EventLoop& loop, telemetry::Stats& stats, int worker,
          std::function<bool()> shed_client, std::shared_ptr<Parking> parking = nullptr);

  [[nodiscard]] io::EventLoop& loop() const { return loop_; }
  [[nodiscard]] telemetry::Stats& stats() const { return stats_; }
  [[nodiscard]] int worker() const { return worker_; }
  [[nodiscard]] bool stopped() const { return stopped_; }

  // Quick, and good enough for spreading load.
  uint64_t Random();

  // Pools are found by where they lead, not by cluster, so they last through any swap.
  std::shared_ptr<Pool> PoolFor(const io::Address& address, bool http2,
                                const std::shared_ptr<const tls::ClientContext>& tls);

  // Closes one idle connection, a backend's if there is one. Returns whether it did.
  bool FreeDescriptor();
  // Closes idle backend connections. It asks `wanted` before each.
  void CloseIdleWhile(absl::FunctionRef<bool()> wanted);

  // Closes every connection. No more may be opened.
  void Stop();

  // What calls hold of their bodies for another attempt, beyond what each always may. Call keeps
  // it.
  size_t replay_surplus = 0;

 private:
  friend class Pool;

  std::shared_ptr<Pool> FindOrMake(PoolKey key,
                                   const std::shared_ptr<const tls::ClientContext>& tls);

  io::EventLoop& loop_;
  telemetry::Stats& stats_;
  const int worker_;
  const std::function<bool()> shed_client_;
  const std::shared_ptr<Parking> parking_;
  io::Timer sweep_timer_;
  uint64_t random_state_;
  bool stopped_ = false;
  uint64_t last_private_id_ = 0;
  absl::flat_hash_map<PoolKey, Pool*> pools_;
};

// One worker's connections to one endpoint. It lives for as long as it has a connection or a user.
class Pool final : public http::Client::Owner, public std::enable_shared_from_this<Pool> {
 public:
  // Which of its connections a request may take. Otherwise it opens one.
  enum class Reuse : uint8_t { kAny, kHttp2Only, kNone };

  Pool(Context& context, PoolKey key, std::shared_ptr<const tls::ClientContext> tls);
  ~Pool() override { context_.pools_.erase(key_); }

  // Takes the connection that was used last, which is the least likely to have been closed, and
  // lets the rest time out.
  http::Stream& Open(const http::RequestHead& head, bool end, http::ResponseReceiver& receiver,
                     const Settings& settings, Reuse reuse);

  // An empty pool to the same endpoint, which PoolFor gives to nobody. See PrivatePools.
  std::shared_ptr<Pool> NewPrivate();
  // Whether the two connect to the same address in the same way.
  [[nodiscard]] bool SameEndpointAs(const Pool& other) const;
  // Closes the idle connections, and each of the others when its requests have ended.
  void Close();

  // Requests and relayed connections in flight. Lease keeps it.
  uint32_t load = 0;
  // Those of them that have had no answer yet.
  uint32_t waiting = 0;

 private:
  friend class Context;

  void OnReleased(http::Client& client) override;
  // Closes the connection that has been idle longest, and returns whether there was one.
  bool CloseIdle();
  http::Client* FindAvailable();
  http::Client* Connect(io::Duration timeout);
  [[nodiscard]] bool parks() const { return context_.parking_ && key_.private_id == 0; }
  void ParkIdle();

  Context& context_;
  const PoolKey key_;
  const std::shared_ptr<const tls::ClientContext> tls_;
  io::List<http::Client> available_;
  io::List<http::Client> full_;
  io::Timer park_timer_;
  bool closed_ = false;
};

}  // namespace cuttle::upstream
