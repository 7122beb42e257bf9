#pragma once

#include <condition_variable>
#include <mutex>

#include "agent/publish/publisher.h"
#include "proxy/server/proxy.h"

namespace cuttle::publish {

// The in-memory transport: for as long as it lives, a proxy in this process gets the same messages
// as one across gRPC. The publisher and the proxy must outlive it.
class EmbeddedStream final : private Stream {
 public:
  EmbeddedStream(Publisher& publisher, proxy::Proxy& proxy);
  ~EmbeddedStream() override;

 private:
  void Write(std::string update) override;
  void Release(const absl::Status& refusal) override;

  Publisher& publisher_;
  proxy::Proxy& proxy_;

  std::mutex mutex_;
  std::condition_variable released_changed_;
  bool released_ = false;
};

}  // namespace cuttle::publish
