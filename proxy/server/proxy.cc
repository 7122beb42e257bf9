#include "proxy/server/proxy.h"

#include <unistd.h>

#include <array>
#include <climits>
#include <future>
#include <utility>

#include "common/version.h"
#include "proxy/overload/limits.h"
#include "proxy/server/control.h"

namespace cuttle::proxy {
namespace {

v1::ProxyMessage MakeHello() {
  v1::ProxyMessage message;
  v1::Hello& hello = *message.mutable_hello();
  std::array<char, HOST_NAME_MAX + 1> name = {};
  gethostname(name.data(), name.size() - 1);
  hello.set_name(name.data());
  hello.set_build(kVersion);
  return message;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Proxy>> Proxy::Start(const Options& options) {
  const int workers = options.workers > 0 ? options.workers : overload::UsableCores();
  std::vector<std::unique_ptr<io::EventLoop>> loops;
  for (int i = 0; i <= workers; ++i) {
    absl::StatusOr<std::unique_ptr<io::EventLoop>> loop = io::EventLoop::Create();
    if (!loop.ok()) return loop.status();
    loops.push_back(*std::move(loop));
  }
  return std::unique_ptr<Proxy>(new Proxy(std::make_unique<Control>(std::move(loops), options)));
}

Proxy::Proxy(std::unique_ptr<Control> control) : control_(std::move(control)) {}
Proxy::~Proxy() = default;

void Proxy::Connect(Sender send) {
  control_->Post([&control = *control_, send = std::move(send)] {
    control.SetSender(send);
    send(MakeHello());
  });
}

void Proxy::Receive(v1::Update update) {
  control_->Post([&control = *control_, update = std::move(update)]() mutable {
    control.Receive(std::move(update));
  });
}

void Proxy::Disconnect() {
  const auto done = std::make_shared<std::promise<void>>();
  control_->Post([&control = *control_, done] {
    control.SetSender(nullptr);
    done->set_value();
  });
  done->get_future().wait();
}

void Proxy::Drain(bool replaced) {
  const auto done = std::make_shared<std::promise<void>>();
  control_->Post([&control = *control_, replaced, done] {
    control.Drain(replaced, [done] { done->set_value(); });
  });
  done->get_future().wait();
}

void Proxy::WithSockets(const std::function<void(handover::Sockets)>& use) {
  const auto done = std::make_shared<std::promise<void>>();
  control_->Post([&control = *control_, &use, done] {
    use(control.sockets());
    done->set_value();
  });
  done->get_future().wait();
}

bool Proxy::started() const { return control_->started(); }
bool Proxy::ready() const { return control_->serving() && !control_->draining(); }
std::string Proxy::obstacle() const { return control_->obstacle(); }
const telemetry::Metrics& Proxy::metrics() const { return control_->metrics(); }
std::vector<std::string> Proxy::metrics_clients() const { return control_->metrics_clients(); }

}  // namespace cuttle::proxy
