#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "proxy/io/address.h"
#include "proxy/io/event_loop.h"

struct ares_channeldata;

namespace cuttle::io {

// Looks up names with c-ares, without blocking the loop.
class Resolver {
 public:
  struct Answer {
    // NotFound if the name has no address. Any other error says nothing about the name.
    absl::Status status;
    std::vector<Address> addresses;
    Duration ttl = {};
  };

  using Callback = absl::AnyInvocable<void(Answer)>;

  explicit Resolver(EventLoop& loop);
  // Drops the callbacks of unfinished lookups.
  ~Resolver();

  // "address" or "address:port". With none, those of resolv.conf.
  absl::Status SetServers(const std::vector<std::string>& servers);

  // `callback` runs later, never inside this call.
  void Resolve(const std::string& name, Callback callback);

 private:
  class Socket;

  absl::Status Open();
  void Process(int readable, int writable);
  void SetTimer();

  EventLoop& loop_;
  ares_channeldata* channel_ = nullptr;
  std::string system_servers_;
  std::map<int, std::unique_ptr<Socket>> sockets_;
  Timer timer_;
};

}  // namespace cuttle::io
