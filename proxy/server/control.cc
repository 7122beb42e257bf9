#include "proxy/server/control.h"

#include <pthread.h>

#include <utility>

#include "absl/log/log.h"
#include "common/memory.h"
#include "proxy/io/duration.h"

namespace cuttle::proxy {
namespace {

using std::chrono_literals::operator""s;

// A port that was in use is tried again this often.
constexpr io::Duration kRebindInterval = 1s;

// A version waits this long for the first answer about a new DNS name, so that a route and its
// endpoints arrive together.
constexpr io::Duration kLongestWarming = 1s;

// After this many resources have been added at once, or removed, free memory returns to the system.
constexpr size_t kChurnBeforeRelease = 1000;
constexpr io::Duration kPauseBeforeRelease = std::chrono::milliseconds(200);

void AddFailure(v1::Ack& ack, const ResourceId& id, v1::ResourceFailure::Reason reason,
                std::string_view message) {
  v1::ResourceFailure& failure = *ack.add_failures();
  failure.mutable_key()->set_kind(id.first);
  failure.mutable_key()->set_name(id.second);
  failure.set_reason(reason);
  failure.set_message(message);
}

}  // namespace

Proxy::Control::Control(std::vector<std::unique_ptr<io::EventLoop>> loops, const Options& options)
    : loop_(std::move(loops[0])),
      metrics_(static_cast<int>(loops.size()), log_),
      budget_(static_cast<int>(loops.size()) - 1),
      balancer_(static_cast<int>(loops.size()) - 1),
      quic_(static_cast<int>(loops.size()) - 1),
      upstream_(*loop_, metrics_.worker(static_cast<int>(loops.size()) - 1),
                static_cast<int>(loops.size()) - 1, [] { return false; }),
      directory_(upstream_),
      clusters_(*loop_, static_cast<int>(loops.size()), [this] { PublishSoon(); }),
      filters_(upstream_, directory_, static_cast<int>(loops.size()) - 1, options.filter_dirs,
               [this] { PublishSoon(); }),
      compiler_(table_, clusters_, filters_, spans_, metrics_),
      binder_(static_cast<int>(loops.size()) - 1, options.needs_every_port),
      reporter_(*loop_, metrics_, clusters_,
                [this](v1::ProxyMessage report) { Send(std::move(report)); }),
      publish_timer_(*loop_, [this] { Publish(); }),
      release_timer_(*loop_,
                     [this] {
                       churn_ = 0;
                       ReleaseFreeMemory();
                     }),
      budget_timer_(*loop_, [this] { PollBudget(); }),
      drain_timer_(*loop_,
                   [this] { accepting_ ? StopAccepting(/*replaced=*/false) : FinishDraining(); }) {
  const Worker::Hooks hooks{
      .retire =
          [this](std::shared_ptr<const void> object) { Post([object = std::move(object)] {}); },
      .at_connection_limit =
          [this] {
            Post([this] {
              if (!stopping_) OnEveryWorker([](int, Worker& worker) { worker.CloseIdle(); }, [] {});
            });
          },
      .vitals = {[this] { return draining(); }, [this] { return metrics_.PublicText(); }},
      .parking = upstream::Parking::For(loops.size() - 1)};
  for (int index = 0; index + 1 < std::ssize(loops); ++index) {
    workers_.push_back(std::make_unique<Worker>(index, std::move(loops[index + 1]),
                                                metrics_.worker(index), log_, budget_, balancer_,
                                                quic_, hooks));
  }
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "cuttle-control");
    PollBudget();
    loop_->Run();
  });
}

Proxy::Control::~Control() {
  Post([this] { Stop(); });
  thread_.join();
}

std::function<void()> Proxy::Control::AfterEveryWorker(const std::function<void()>& done) {
  return [this, done, remaining = std::make_shared<std::atomic<size_t>>(workers_.size())] {
    if (--*remaining == 0) Post(done);
  };
}

void Proxy::Control::OnEveryWorker(const std::function<void(int, Worker&)>& work,
                                   const std::function<void()>& done) {
  const std::function<void()> finished = AfterEveryWorker(done);
  for (int index = 0; index < std::ssize(workers_); ++index) {
    Worker& worker = *workers_[index];
    worker.Post([work, finished, index, &worker] {
      work(index, worker);
      finished();
    });
  }
}

void Proxy::Control::PollBudget() {
  budget_.Poll(upstream_.stats());
  budget_timer_.SetIn(std::chrono::milliseconds(200));
}

// --- The stream --------------------------------------------------------------------------------

std::vector<std::string> Proxy::Control::metrics_clients() const {
  const std::lock_guard lock(mutex_);
  return metrics_clients_;
}

std::string Proxy::Control::obstacle() const {
  const std::lock_guard lock(mutex_);
  return obstacle_;
}

void Proxy::Control::SetSender(Sender send) {
  send_ = std::move(send);
  assembler_.Reset();
  reporter_.SetWanted(false);
  acked_updates_ = updates_;
  acked_on_this_stream_ = false;
}

void Proxy::Control::Send(v1::ProxyMessage message) {
  if (send_) send_(std::move(message));
}

void Proxy::Control::Receive(v1::Update message) {
  absl::StatusOr<std::optional<v1::Update>> added = assembler_.Add(std::move(message));
  if (!added.ok()) {
    LOG(WARNING) << "refused an update: " << added.status().message();
    v1::ProxyMessage nack;
    nack.mutable_nack()->set_message(added.status().message());
    return Send(std::move(nack));
  }
  std::optional<v1::Update>& update = *added;
  if (!update) return;
  epoch_ = update->epoch();
  version_ = update->version();
  ++updates_;
  if (update->base_version() == 0) reporter_.SetWanted(update->wants_reports());
  // Small updates reuse the memory that they free, and a release would only stall the workers.
  const size_t changes = update->resources_size();
  churn_ += update->removed_size() + (changes >= kChurnBeforeRelease ? changes : 0);
  compiler_.Apply(*std::move(update));
  Publish();
}

v1::Ack Proxy::Control::MakeAck() const {
  v1::Ack ack;
  ack.set_epoch(epoch_);
  ack.set_version(version_);
  for (const auto& [key, status] : binder_.failures()) {
    const auto reason = absl::IsNotFound(status) ? v1::ResourceFailure::REASON_ADDRESS_UNAVAILABLE
                                                 : v1::ResourceFailure::REASON_PORT_UNAVAILABLE;
    for (const std::string& name : table_.ListenersOf(key)) {
      AddFailure(ack, {v1::RESOURCE_KIND_LISTENER, name}, reason, status.message());
    }
  }
  for (const auto& [name, why] : table_.WithoutHttp3(binder_.failures())) {
    AddFailure(ack, {v1::RESOURCE_KIND_LISTENER, name}, v1::ResourceFailure::REASON_DEGRADED,
               "HTTP/3 is not served: " + why);
  }
  for (const auto& [name, why] : table_.Conflicts()) {
    AddFailure(ack, {v1::RESOURCE_KIND_LISTENER, name},
               v1::ResourceFailure::REASON_PORT_UNAVAILABLE, why);
  }
  for (const auto& [id, why] : compiler_.failures())
    AddFailure(ack, id, v1::ResourceFailure::REASON_INVALID, why);
  for (const auto& [name, why] : filters_.troubles()) {
    AddFailure(ack, {v1::RESOURCE_KIND_FILTER, name}, v1::ResourceFailure::REASON_DEGRADED, why);
  }
  return ack;
}

// --- Versions ----------------------------------------------------------------------------------

void Proxy::Control::PublishSoon() { publish_timer_.SetIn({}); }

void Proxy::Control::Publish() {
  changed_ = true;
  if (next_ != nullptr || stopping_) return;
  if (clusters_.names().warming()) {
    if (!warming_until_) warming_until_ = loop_->now() + kLongestWarming;
    if (loop_->now() < *warming_until_) return publish_timer_.Set(*warming_until_);
    clusters_.names().StopWarming();
  }
  warming_until_.reset();
  publish_timer_.Cancel();
  changed_ = false;

  budget_.Configure(compiler_.settings().max_memory(), compiler_.settings().max_connections());
  {
    const auto& clients = compiler_.settings().metrics_clients();
    const std::lock_guard lock(mutex_);
    metrics_clients_.assign(clients.begin(), clients.end());
  }
  next_ = TakeVersion(table_.Build());
  // A draining proxy still follows its backends, but opens no port.
  const auto opened = std::make_shared<std::vector<Binder::Sockets>>(
      binder_.Open(accepting_ ? next_->table : routing::Table(), compiler_.knows_settings()));
  next_->ack = MakeAck();
  next_->updates = updates_;
  OnEveryWorker(
      [&version = *next_, opened](int index, Worker& worker) {
        worker.Swap(version, std::move((*opened)[index]));
      },
      [this] { OnSwapped(); });
}

std::unique_ptr<Proxy::Control::Version> Proxy::Control::TakeVersion(routing::Table table) {
  const v1::Settings& settings = compiler_.settings();
  auto version = std::make_unique<Version>();
  version->table = std::move(table);
  version->clusters = clusters_.TakeChanges();
  version->filters = filters_.TakeChanges();
  version->dns_servers = {settings.dns_servers().begin(), settings.dns_servers().end()};
  version->identity_headers = {settings.identity_headers().begin(),
                               settings.identity_headers().end()};
  if (settings.has_access_log()) {
    using Format = telemetry::AccessLog::Format;
    version->access_log = settings.access_log().format() == v1::AccessLog::FORMAT_TEXT
                              ? Format::kText
                              : Format::kJson;
  }
  version->tracer = compiler_.tracer();
  directory_.Apply(version->clusters, version->dns_servers);
  return version;
}

void Proxy::Control::OnSwapped() {
  const std::unique_ptr<Version> previous = std::exchange(current_, std::move(next_));
  {
    const std::lock_guard lock(mutex_);
    obstacle_ = compiler_.knows_settings() ? binder_.lacking().message()
                                           : "the snapshot's settings are too new for this proxy";
    serving_ = obstacle_.empty();
  }
  started_ = true;
  metrics_.snapshot_version().Set(static_cast<int64_t>(current_->ack.version()));
  if (current_->updates > acked_updates_ ||
      (acked_on_this_stream_ &&
       previous->ack.SerializeAsString() != current_->ack.SerializeAsString())) {
    acked_updates_ = current_->updates;
    acked_on_this_stream_ = true;
    v1::ProxyMessage message;
    *message.mutable_ack() = current_->ack;
    Send(std::move(message));
  }
  current_->clusters = std::vector<upstream::Change>();
  current_->filters.clear();
  if (churn_ >= kChurnBeforeRelease && !release_timer_.pending())
    release_timer_.SetIn(kPauseBeforeRelease);
  if (changed_) return Publish();
  if (!binder_.failures().empty() && !publish_timer_.pending())
    publish_timer_.SetIn(kRebindInterval);
}

// --- Ending ------------------------------------------------------------------------------------

void Proxy::Control::Drain(bool replaced, std::function<void()> done) {
  if (!accepting_ && drain_waiters_.empty()) return done();
  drain_waiters_.push_back(std::move(done));
  if (drain_waiters_.size() > 1) return;
  if (replaced) return StopAccepting(replaced);
  draining_ = true;
  // An explicit zero means no delay, not the default. A proxy that was never ready has no
  // balancer to wait for.
  const v1::Settings& settings = compiler_.settings();
  drain_timer_.SetIn(
      io::DurationOr(settings.pre_stop_delay(),
                     settings.has_pre_stop_delay() || !binder_.lacking().ok() ? 0s : 5s));
}

// Every socket closes before any client is told to reconnect, or it might come back to a worker
// whose socket is just closing.
void Proxy::Control::StopAccepting(bool replaced) {
  accepting_ = false;
  const v1::Settings& settings = compiler_.settings();
  drain_timer_.SetIn(
      io::DurationOr(settings.shutdown_timeout(), settings.has_shutdown_timeout() ? 0s : 30s));
  OnEveryWorker([replaced](int, Worker& worker) { worker.StopAccepting(replaced); },
                [this] {
                  if (stopping_) return;
                  const std::function<void()> drained =
                      AfterEveryWorker([this] { FinishDraining(); });
                  OnEveryWorker([drained](int, Worker& worker) { worker.Drain(drained); }, [] {});
                });
}

void Proxy::Control::FinishDraining() {
  drain_timer_.Cancel();
  const std::vector<std::function<void()>> waiters = std::exchange(drain_waiters_, {});
  if (const int64_t open = budget_.used(overload::Resource::kConnections);
      open > 0 && !waiters.empty()) {
    LOG(WARNING) << "the shutdown timeout has passed with " << open << " connections open";
  }
  for (const std::function<void()>& done : waiters) done();
}

void Proxy::Control::Stop() {
  stopping_ = true;
  send_ = nullptr;
  drain_timer_.Cancel();
  clusters_.RemoveAll();
  filters_.RemoveAll();
  spans_.Stop();
  const std::shared_ptr<Version> last = TakeVersion({});
  directory_.Clear();
  upstream_.Stop();
  OnEveryWorker(
      [&last = *last](int, Worker& worker) {
        worker.Close();
        worker.Swap(last, {});
      },
      [this, last] {
        workers_.clear();
        // What the workers retired as they ended is freed first.
        Post([this] { loop_->Stop(); });
      });
}

}  // namespace cuttle::proxy
