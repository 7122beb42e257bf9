#pragma once

#include <functional>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "proxy/exchange/worker_context.h"
#include "proxy/io/event_loop.h"
#include "proxy/overload/manager.h"
#include "proxy/routing/table.h"
#include "proxy/server/connection_balancer.h"
#include "proxy/server/inbound.h"
#include "proxy/server/quic_inbound.h"
#include "proxy/upstream/balancer.h"

namespace cuttle::proxy {

// A thread that serves traffic. It has its own loop, sockets, connections and pools, and shares
// only the budget, the counts of connections, idle backend connections and stray QUIC datagrams
// with the others.
//
// Its methods run on its own thread. Other threads reach them through Post.
class Worker {
 public:
  using Sockets = std::multimap<routing::SocketKey, io::Fd>;

  // Called on the worker's thread.
  struct Hooks {
    // Takes a reference away, so that a route or a filter's config is not freed here.
    std::function<void(std::shared_ptr<const void>)> retire;
    // There is no room for a connection, and this worker has none to shed.
    std::function<void()> at_connection_limit;
    exchange::Vitals vitals;
    // May be null.
    std::shared_ptr<upstream::Parking> parking;
  };

  // What a swap brings.
  struct Version {
    routing::Table table;
    std::vector<upstream::Change> clusters;
    std::vector<filter::Change> filters;
    std::vector<std::string> dns_servers;
    std::vector<std::string> identity_headers;
    telemetry::AccessLog::Format access_log = telemetry::AccessLog::Format::kOff;
    std::shared_ptr<telemetry::Tracer> tracer;
  };

  // Starts the thread.
  Worker(int index, std::unique_ptr<io::EventLoop> loop, telemetry::Stats& stats, LogWriter& log,
         overload::Budget& budget, ConnectionBalancer& balancer, quic::Workers& quic, Hooks hooks);
  // Close must have run, and every cluster and filter must have been swapped out.
  ~Worker();

  // Any thread may call this.
  void Post(absl::AnyInvocable<void()> function) { loop_->Post(std::move(function)); }

  // The swap. It runs between two events, so a request sees all of a version or none of it. Its
  // table and tracer must last until the next one has run. `opened` has the sockets that are new.
  void Swap(const Version& version, Sockets opened);

  // Closes a connection that has no request, if one was just refused or has long been idle.
  bool CloseIdle();

  // A UDP relay goes on, unless another process has `replaced` this one and reads the same sockets.
  void StopAccepting(bool replaced);
  // Asks every client to leave, and calls `done` when the last one has.
  void Drain(absl::AnyInvocable<void()> done);
  // Closes every socket and connection.
  void Close();

 private:
  class ActiveSocket;

  void OnAccepted(const routing::SocketKey& key, io::Fd socket, const io::Address& peer);
  // Takes a connection that `sender` has accepted and counted here.
  void Receive(const routing::SocketKey& key, io::Fd socket, const io::Address& peer,
               Worker* sender);
  // Whether there is room for one more, perhaps after closing an idle one.
  bool MakeRoomForQuic();
  bool CloseRefused();
  bool CloseIdlest();
  void OnConnectionClosed(io::Transport transport);

  const int index_;
  const std::unique_ptr<io::EventLoop> loop_;
  overload::Budget& budget_;
  ConnectionBalancer& balancer_;
  const std::function<void()> at_connection_limit_;
  upstream::Context upstream_;
  upstream::Directory directory_;
  filter::Runtime filters_;
  overload::Manager overload_;
  exchange::WorkerContext exchange_;
  quic::Dispatcher quic_;
  std::multimap<routing::SocketKey, std::shared_ptr<ActiveSocket>> sockets_;
  io::List<Inbound> connections_;
  io::List<QuicInbound> quic_connections_;
  absl::AnyInvocable<void()> drained_;
  std::thread thread_;
};

}  // namespace cuttle::proxy
