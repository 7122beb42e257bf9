#pragma once

#include <memory>
#include <string>
#include <vector>

#include "proxy/io/connection.h"
#include "proxy/overload/manager.h"
#include "proxy/routing/route.h"
#include "proxy/upstream/balancer.h"

namespace cuttle::l4 {

// Joins a client's connection to a backend's, byte for byte. Each direction ends by itself, and a
// reset is passed on as one. It holds its endpoint and nothing else of the snapshot, so no change
// of configuration disturbs it.
class TcpRelay final : public io::Session, private overload::Holder {
 public:
  struct Ends {
    io::Address client;
    io::Address local;
  };

  // Takes over `client`'s events.
  TcpRelay(upstream::Context& context, io::Connection& client, const Ends& ends, Owner& owner);
  ~TcpRelay() override;

  // With a null rule, with nowhere to go, or if it is not admitted, it resets the client.
  void Start(const routing::Rule* rule, overload::Manager& overload);

  // Bytes have no way to ask a client to leave.
  void Drain() override {}
  void Terminate() override;
  [[nodiscard]] io::Time idle_since() const override { return io::kNever; }
  [[nodiscard]] size_t overhead() const override;

 private:
  class Backend;

  size_t OnData(std::string_view data) override;
  size_t OnBulk() override;
  void OnEnd() override;
  void OnDrained() override;
  void OnDeadline() override { Terminate(); }
  void OnClosed(io::Connection::Ending ending) override;

  [[nodiscard]] overload::Holding holding() const override;
  void Shed() override { Terminate(); }
  [[nodiscard]] overload::User user() const { return {ends_.client, route_, tenant_}; }

  void Connect();
  void OnBackendEstablished();
  void OnBackendClosed(io::Connection::Ending ending);
  size_t Relay(std::string_view data, io::Connection& from, io::Connection& to);
  size_t Splice(io::Connection& from, io::Connection& to);
  void NoteActivity();
  void EndIfClosed();

  upstream::Context& context_;
  io::Connection& client_;
  const Ends ends_;
  Owner& owner_;
  std::string route_;
  std::string tenant_;
  const io::Time started_ = context_.loop().now();
  io::Time last_active_ = started_;
  io::Duration idle_timeout_ = {};
  std::shared_ptr<upstream::Balancer> balancer_;
  upstream::Breaker::Permit permit_;
  std::vector<uint64_t> tried_;
  std::unique_ptr<Backend> backend_;
  // Towards the backend. See loop_detection.h.
  int ttl_ = 0;
  bool established_ = false;
  bool client_ended_ = false;
  bool client_closed_ = false;
  bool ended_ = false;
};

}  // namespace cuttle::l4
