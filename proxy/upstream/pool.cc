#include "proxy/upstream/pool.h"

#include <random>
#include <utility>
#include <vector>

#include "proxy/http/h1/client.h"
#include "proxy/http/h2/client.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {

Context::Context(io::EventLoop& loop, telemetry::Stats& stats, int worker,
                 std::function<bool()> shed_client)
    : loop_(loop),
      stats_(stats),
      worker_(worker),
      shed_client_(std::move(shed_client)),
      random_state_(std::random_device()()) {}

uint64_t Context::Random() { return Mix(random_state_ += 0x9e3779b97f4a7c15); }

std::shared_ptr<Pool> Context::PoolFor(const io::Address& address, bool http2,
                                       const std::shared_ptr<const tls::ClientContext>& tls) {
  return FindOrMake({address, http2, tls ? tls->fingerprint() : ""}, tls);
}

std::shared_ptr<Pool> Context::FindOrMake(Key key,
                                          const std::shared_ptr<const tls::ClientContext>& tls) {
  Pool*& known = pools_[key];
  if (known != nullptr) return known->shared_from_this();
  auto pool = std::make_shared<Pool>(*this, std::move(key), tls);
  known = pool.get();
  return pool;
}

bool Context::CloseIdleBackend() {
  for (const auto& [key, pool] : pools_) {
    if (!pool->available_.empty() && pool->available_.back().idle()) {
      pool->available_.back().Terminate();
      return true;
    }
  }
  return false;
}

void Context::Stop() {
  stopped_ = true;
  std::vector<std::shared_ptr<Pool>> pools;
  for (const auto& [key, pool] : pools_) pools.push_back(pool->shared_from_this());
  for (const std::shared_ptr<Pool>& pool : pools) {
    while (!pool->full_.empty()) pool->full_.front().Terminate();
    while (!pool->available_.empty()) pool->available_.front().Terminate();
  }
}

Pool::Pool(Context& context, Context::Key key, std::shared_ptr<const tls::ClientContext> tls)
    : context_(context), key_(std::move(key)), tls_(std::move(tls)) {}

http::Stream& Pool::Open(const http::RequestHead& head, bool end, http::ResponseReceiver& receiver,
                         io::Duration connect_timeout, bool fresh) {
  const bool http2 = key_.http2;
  http::Client* client = fresh && !http2 ? nullptr : FindAvailable();
  if (client == nullptr) client = Connect(connect_timeout);
  // Only HTTP/2 can take another, and FindAvailable moves it when it is full.
  http2 ? available_.PushFront(*client) : full_.PushBack(*client);
  return client->Open(head, end, receiver);
}

std::shared_ptr<Pool> Pool::NewPrivate() {
  Context::Key key = key_;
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

void Pool::OnReleased(http::Client& client) {
  if (closed_ && client.idle()) return client.Terminate();
  if (client.available()) available_.PushFront(client);
}

http::Client* Pool::FindAvailable() {
  while (!available_.empty()) {
    http::Client& client = available_.front();
    if (client.available()) return &client;
    full_.PushBack(client);
  }
  return nullptr;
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
