#include "proxy/upstream/pool.h"

#include <algorithm>
#include <random>
#include <utility>
#include <vector>

#include "proxy/http/h1/client.h"
#include "proxy/http/h2/client.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {

Context::Context(io::EventLoop& loop, telemetry::Stats& stats, int worker,
                 std::function<bool()> shed_client, std::shared_ptr<Parking> parking)
    : loop_(loop),
      stats_(stats),
      worker_(worker),
      shed_client_(std::move(shed_client)),
      parking_(std::move(parking)),
      sweep_timer_(loop,
                   [this] {
                     if (parking_->Sweep(loop_.now())) sweep_timer_.SetIn(Parking::kSweepInterval);
                   }),
      random_state_(std::random_device()()) {}

uint64_t Context::Random() { return Mix(random_state_ += 0x9e3779b97f4a7c15); }

std::shared_ptr<Pool> Context::PoolFor(const io::Address& address, bool http2,
                                       const std::shared_ptr<const tls::ClientContext>& tls) {
  return FindOrMake({address, http2, tls ? tls->fingerprint() : ""}, tls);
}

std::shared_ptr<Pool> Context::FindOrMake(PoolKey key,
                                          const std::shared_ptr<const tls::ClientContext>& tls) {
  Pool*& known = pools_[key];
  if (known != nullptr) return known->shared_from_this();
  auto pool = std::make_shared<Pool>(*this, std::move(key), tls);
  known = pool.get();
  return pool;
}

bool Context::FreeDescriptor() {
  if (parking_ && parking_->CloseOne()) return true;
  return std::ranges::any_of(pools_, [](const auto& entry) { return entry.second->CloseIdle(); }) ||
         shed_client_();
}

void Context::CloseIdleWhile(absl::FunctionRef<bool()> wanted) {
  while (wanted() && parking_ && parking_->CloseOne()) {
  }
  for (auto pool = pools_.begin(); pool != pools_.end() && wanted();) {
    if (!pool->second->CloseIdle()) ++pool;
  }
}

void Context::Stop() {
  stopped_ = true;
  if (parking_) parking_->CloseAll();
  std::vector<std::shared_ptr<Pool>> pools;
  for (const auto& [key, pool] : pools_) pools.push_back(pool->shared_from_this());
  for (const std::shared_ptr<Pool>& pool : pools) {
    while (!pool->full_.empty()) pool->full_.front().Terminate();
    while (!pool->available_.empty()) pool->available_.front().Terminate();
  }
}

Pool::Pool(Context& context, PoolKey key, std::shared_ptr<const tls::ClientContext> tls)
    : context_(context),
      key_(std::move(key)),
      tls_(std::move(tls)),
      park_timer_(context.loop(), [this] { ParkIdle(); }) {}

http::Stream& Pool::Open(const http::RequestHead& head, bool end, http::ResponseReceiver& receiver,
                         const Settings& settings, Reuse reuse) {
  const bool http2 = key_.http2;
  const bool reuses = reuse == Reuse::kAny || (reuse == Reuse::kHttp2Only && http2);
  http::Client* client = reuses ? FindAvailable() : nullptr;
  if (client == nullptr) client = Connect(settings.connect_timeout());
  // Only HTTP/2 can take another, and FindAvailable moves it when it is full.
  http2 ? available_.PushFront(*client) : full_.PushBack(*client);
  if (http2) return client->Open(head, end, receiver);
  const v1::Cluster& cluster = settings.cluster;
  return static_cast<h1::Client*>(client)->Open(
      head, end, receiver,
      {cluster.protocol() == v1::Cluster::PROTOCOL_HTTP1_0, cluster.connection_header()});
}

std::shared_ptr<Pool> Pool::NewPrivate() {
  PoolKey key = key_;
  key.private_id = ++context_.last_private_id_;
  return context_.FindOrMake(std::move(key), tls_);
}

bool Pool::SameEndpointAs(const Pool& other) const {
  return key_.address == other.key_.address && key_.http2 == other.key_.http2 &&
         key_.tls == other.key_.tls;
}

void Pool::Close() {
  closed_ = true;
  available_.ForEach([](http::Client& client) {
    if (client.idle()) client.Terminate();
  });
}

bool Pool::CloseIdle() {
  if (available_.empty() || !available_.back().idle()) return false;
  available_.back().Terminate();
  return true;
}

void Pool::OnReleased(http::Client& client) {
  if (closed_ && client.idle()) return client.Terminate();
  if (client.available()) available_.PushFront(client);
  if (parks() && client.idle() && !park_timer_.pending()) park_timer_.SetIn(Parking::kParkAfter);
}

void Pool::ParkIdle() {
  available_.ForEach([this](http::Client& client) {
    if (!client.idle()) return;
    if (auto parked = client.Park()) context_.parking_->Put(key_, std::move(parked));
  });
  if (!context_.sweep_timer_.pending()) context_.sweep_timer_.SetIn(Parking::kSweepInterval);
}

http::Client* Pool::FindAvailable() {
  while (!available_.empty()) {
    http::Client& client = available_.front();
    if (client.available()) return &client;
    full_.PushBack(client);
  }
  if (!parks()) return nullptr;
  const auto parked = context_.parking_->Take(key_, context_.loop().now());
  return parked ? parked->Resume(context_.loop(), shared_from_this()) : nullptr;
}

http::Client* Pool::Connect(io::Duration timeout) {
  const bool http2 = key_.http2;
  http::Client* client = nullptr;
  if (http2) {
    client = new h2::Client(context_.loop(), shared_from_this());
  } else {
    client = new h1::Client(context_.loop(), shared_from_this());
  }
  client->Connect(key_.address, tls_ ? tls_->Connect(http2 ? "h2" : "http/1.1") : nullptr, timeout);
  context_.stats().backend_connections_opened.Add();
  return client;
}

}  // namespace cuttle::upstream
