#pragma once

#include <unistd.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "cuttle/v1/discovery.pb.h"
#include "proxy/server/binder.h"
#include "proxy/server/compiler.h"
#include "proxy/server/proxy.h"
#include "proxy/server/reporter.h"
#include "proxy/server/update_assembler.h"
#include "proxy/server/worker.h"
#include "proxy/telemetry/metrics.h"

namespace cuttle::proxy {

// The control thread. It does all that would stall a worker: compiling, binding, freeing, health
// checks, DNS, and the work of filters' configs.
//
// This is RCU with the workers' loops for quiescent states. A version is built here, each worker
// swaps its pointer between two events and says so, and when all have, the last version is freed
// and the agent gets its Ack. One version is in flight at a time; what changes meanwhile makes the
// next. Workers take no lock and count no reference to read a table.
//
// Methods run on the control thread, except where they say otherwise.
class Proxy::Control {
 public:
  // Starts the threads. The first loop is its own, and each other one a worker's.
  Control(std::vector<std::unique_ptr<io::EventLoop>> loops, const Options& options);
  // Not on the control thread.
  ~Control();

  // These are for any thread.
  void Post(absl::AnyInvocable<void()> function) { loop_->Post(std::move(function)); }
  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] bool serving() const { return serving_; }
  [[nodiscard]] bool draining() const { return draining_; }
  [[nodiscard]] const telemetry::Metrics& metrics() const { return metrics_; }
  [[nodiscard]] std::vector<std::string> metrics_clients() const;
  [[nodiscard]] std::string obstacle() const;

  // An empty sender ends the stream.
  void SetSender(Sender send);
  void Receive(v1::Update message);
  void Drain(bool replaced, std::function<void()> done);
  [[nodiscard]] handover::Sockets sockets() const { return binder_.sockets(); }

 private:
  struct Version : Worker::Version {
    v1::Ack ack;
    // The count of updates that it includes.
    uint64_t updates = 0;
  };

  void PollBudget();
  void PublishSoon();
  void Publish();
  std::unique_ptr<Version> TakeVersion(routing::Table table);
  void OnSwapped();
  [[nodiscard]] v1::Ack MakeAck() const;
  void Send(v1::ProxyMessage message);

  void StopAccepting(bool replaced);
  void FinishDraining();
  void Stop();

  // Runs `work` on each worker's thread, and then `done` on this one.
  void OnEveryWorker(const std::function<void(int index, Worker& worker)>& work,
                     const std::function<void()>& done);
  // Returns a function to be called once by each worker, on its thread. Then `done` runs on this
  // one.
  std::function<void()> AfterEveryWorker(const std::function<void()>& done);

  const std::unique_ptr<io::EventLoop> loop_;
  LogWriter log_{STDOUT_FILENO, telemetry::AccessLog::kMaxQueuedBytes};
  telemetry::Metrics metrics_;
  overload::Budget budget_;
  ConnectionBalancer balancer_;
  quic::Workers quic_;

  // For the call-outs of filters' configs. To clusters, this thread is one more worker.
  upstream::Context upstream_;
  upstream::Directory directory_;

  Sender send_;
  UpdateAssembler assembler_;
  routing::TableBuilder table_;
  upstream::Registry clusters_;
  filter::Registry filters_;
  SpanExporter spans_{upstream_, directory_};
  Compiler compiler_;
  Binder binder_;
  Reporter reporter_;

  // Of the last update applied to the builders.
  std::string epoch_;
  uint64_t version_ = 0;
  uint64_t updates_ = 0;
  // Updates up to this count need no Ack: they have one, or their stream has gone.
  uint64_t acked_updates_ = 0;
  bool acked_on_this_stream_ = false;

  std::unique_ptr<Version> current_;
  std::unique_ptr<Version> next_;
  bool changed_ = false;
  io::Timer publish_timer_;
  std::optional<io::Time> warming_until_;
  size_t churn_ = 0;
  io::Timer release_timer_;
  io::Timer budget_timer_;

  // Guards the two after it, which other threads read.
  mutable std::mutex mutex_;
  std::vector<std::string> metrics_clients_;
  std::string obstacle_;

  std::atomic<bool> started_ = false;
  std::atomic<bool> serving_ = false;
  std::atomic<bool> draining_ = false;
  bool accepting_ = true;
  bool stopping_ = false;
  std::vector<std::function<void()>> drain_waiters_;
  io::Timer drain_timer_;

  std::vector<std::unique_ptr<Worker>> workers_;
  std::thread thread_;
};

}  // namespace cuttle::proxy
