#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "cuttle_filter.h"
#include "proxy/filter/callouts.h"
#include "proxy/io/address.h"
#include "proxy/io/list.h"

namespace cuttle::filter {

class Runtime;

// The TCP connections, DNS lookups and timers that one config runs on a worker's loop: what
// cuttle_filter.h marks [io]. Requests wait for these, so they cannot be on the control thread,
// where compiling a snapshot would stall them.
//
// It serves a replaced config too, until that config's last request has ended. The config is then
// destroyed on the control thread, and this follows on the worker's.
class ConfigIo final : public io::Linked<ConfigIo>, public std::enable_shared_from_this<ConfigIo> {
 public:
  explicit ConfigIo(const cuttle_filter& hooks) : hooks_(hooks) {}

  // Any thread may call these two. Detach waits for a hook that is running, and none runs after it.
  void Wake();
  void Detach();

  // The rest is for the worker's thread.
  void Start(Runtime& runtime, void* self);
  // Closes everything, and leaves the runtime's list.
  void Stop();

  void SetTimer(io::Duration delay, uint64_t tag);
  void Resolve(const std::string& name, uint64_t tag);
  void Connect(const io::Address& address, uint64_t tag);
  void Send(std::string_view data, uint64_t tag);
  void Disconnect(uint64_t tag);

 private:
  class Socket;

  template <typename Hook, typename... Arguments>
  void CallHook(Hook hook, Arguments... arguments);
  void OnWake();

  const cuttle_filter& hooks_;
  // Wake need not post while this is set. Start clears it for the first time.
  std::atomic<bool> wake_pending_ = true;
  // Held while a hook runs. Only Detach ever competes for it.
  std::mutex hook_mutex_;
  bool detached_ = false;

  // Start sets these.
  void* self_ = nullptr;
  Runtime* runtime_ = nullptr;
  size_t runtime_number_ = 0;
  std::optional<Callouts> timers_;

  // By tag. Each disposes of itself when it closes.
  absl::flat_hash_map<uint64_t, Socket*> sockets_;
};

}  // namespace cuttle::filter
