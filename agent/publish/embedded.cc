#include "agent/publish/embedded.h"

#include <utility>

#include "absl/log/check.h"

namespace cuttle::publish {

EmbeddedStream::EmbeddedStream(Publisher& publisher, proxy::Proxy& proxy)
    : publisher_(publisher), proxy_(proxy) {
  publisher_.Open(this, "embedded");
  proxy_.Connect(
      [this](v1::ProxyMessage message) { publisher_.Receive(this, std::move(message)); });
}

EmbeddedStream::~EmbeddedStream() {
  publisher_.Close(this);
  std::unique_lock lock(mutex_);
  released_changed_.wait(lock, [this] { return released_; });
  lock.unlock();
  proxy_.Disconnect();
}

void EmbeddedStream::Write(std::string update) {
  v1::Update message;
  CHECK(message.ParseFromString(update));
  proxy_.Receive(std::move(message));
  publisher_.Written(this);
}

void EmbeddedStream::Release(const absl::Status& /*refusal*/) {
  const std::lock_guard lock(mutex_);
  released_ = true;
  released_changed_.notify_one();
}

}  // namespace cuttle::publish
