#include "proxy/filter/config_io.h"

#include <system_error>
#include <vector>

#include "proxy/filter/runtime.h"
#include "proxy/filter/text.h"
#include "proxy/io/connection.h"

namespace cuttle::filter {

template <typename Hook, typename... Arguments>
void ConfigIo::CallHook(Hook hook, Arguments... arguments) {
  const std::scoped_lock lock(hook_mutex_);
  if (hook != nullptr && !detached_) hook(self_, arguments...);
}

class ConfigIo::Socket final : public io::Disposable, private io::Connection::Handler {
 public:
  Socket(ConfigIo& owner, const io::Address& address, uint64_t tag)
      : owner_(owner), tag_(tag), connection_(owner.runtime_->upstream().loop(), *this) {
    connection_.Connect(address, /*cipher=*/nullptr);
  }

  void Send(std::string_view data) {
    constexpr uint64_t kMaxUnsentBytes = 16 << 20;
    connection_.Write(data);
    written_ += data.size();
    // Not at once, or on_disconnect would run inside the hook that is sending.
    if (written_ - connection_.sent() > kMaxUnsentBytes) connection_.SetDeadline({});
  }

  // With an empty `reason`, on_disconnect is not called.
  void Close(std::string_view reason) {
    reason_ = reason;
    connection_.Close();
  }

 private:
  size_t OnData(std::string_view data) override {
    owner_.CallHook(owner_.hooks_.on_data, tag_, ToC(data));
    return data.size();
  }
  void OnEnd() override { Close("it closed the connection"); }
  void OnDeadline() override { Close("it does not read what is sent"); }

  void OnClosed(io::Connection::Ending ending) override {
    owner_.sockets_.erase(tag_);
    connection_.loop().Dispose(this);
    if (ending != io::Connection::Ending::kDone) {
      reason_ = std::generic_category().message(connection_.error());
    }
    if (reason_.empty()) return;
    owner_.CallHook(owner_.hooks_.on_disconnect, tag_, ToC(std::string_view(reason_)));
  }

  ConfigIo& owner_;
  const uint64_t tag_;
  io::Connection connection_;
  uint64_t written_ = 0;
  std::string reason_;
};

void ConfigIo::Wake() {
  if (wake_pending_.exchange(true)) return;
  Runtime::Post(runtime_number_, [self = shared_from_this()] { self->OnWake(); });
}

void ConfigIo::OnWake() {
  wake_pending_.exchange(false);
  CallHook(hooks_.on_wake);
}

void ConfigIo::Detach() {
  {
    const std::scoped_lock lock(hook_mutex_);
    detached_ = true;
  }
  Runtime::Post(runtime_number_, [self = shared_from_this()] { self->Stop(); });
}

void ConfigIo::Start(Runtime& runtime, void* self) {
  self_ = self;
  runtime_ = &runtime;
  runtime_number_ = runtime.number();
  timers_.emplace(runtime.upstream(), runtime.directory());
  CallHook(hooks_.on_io_start);
  OnWake();
}

void ConfigIo::Stop() {
  Unlink();
  timers_.reset();
  while (!sockets_.empty()) Disconnect(sockets_.begin()->first);
}

void ConfigIo::SetTimer(io::Duration delay, uint64_t tag) {
  timers_->SetTimer({this, tag}, delay, [this, tag] { CallHook(hooks_.on_io_timer, tag); });
}

void ConfigIo::Resolve(const std::string& name, uint64_t tag) {
  runtime_->directory().resolver().Resolve(
      name, [weak = weak_from_this(), tag](const io::Resolver::Answer& answer) {
        const std::shared_ptr<ConfigIo> self = weak.lock();
        if (self == nullptr) return;
        std::vector<std::string> ips;
        ips.reserve(answer.addresses.size());  // The views must not move.
        std::vector<cuttle_str> views;
        views.reserve(answer.addresses.size());
        for (const io::Address& address : answer.addresses) {
          views.push_back(ToC(std::string_view(ips.emplace_back(address.IpToString()))));
        }
        const cuttle_resolve_result result = {sizeof result, ToC(answer.status.message()),
                                              views.data(), views.size()};
        self->CallHook(self->hooks_.on_resolved, tag, &result);
      });
}

void ConfigIo::Connect(const io::Address& address, uint64_t tag) {
  Disconnect(tag);
  sockets_[tag] = new Socket(*this, address, tag);
}

void ConfigIo::Send(std::string_view data, uint64_t tag) {
  if (const auto found = sockets_.find(tag); found != sockets_.end()) found->second->Send(data);
}

void ConfigIo::Disconnect(uint64_t tag) {
  if (const auto found = sockets_.find(tag); found != sockets_.end()) found->second->Close("");
}

}  // namespace cuttle::filter
