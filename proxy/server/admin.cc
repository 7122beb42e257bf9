#include "proxy/server/admin.h"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/control_port.h"
#include "common/file.h"
#include "common/logging.h"
#include "common/standard_error.h"
#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"
#include "proxy/http/h1/server.h"
#include "proxy/http/target.h"
#include "proxy/io/acceptor.h"
#include "proxy/server/proxy.h"
#include "proxy/server/scrape_response.h"
#include "proxy/tls/compare.h"

namespace cuttle::proxy {
namespace {

constexpr int kMaxScrapes = 8;

// A quarter of the descriptors that are kept from traffic, which leaves the rest for reloads.
int MaxAdminConnections() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur / 32, 8, 64));
}

// What every program with an admin port has.
struct ProcessMetrics final : prometheus::Collectable {
  [[nodiscard]] std::vector<prometheus::MetricFamily> Collect() const override {
    const auto counter = [](const char* name, const char* help, int64_t value) {
      return prometheus::MetricFamily{
          name, help, prometheus::MetricType::Counter, {{.counter = {static_cast<double>(value)}}}};
    };
    return {
        counter("cuttle_log_dropped_total",
                "Lines for standard error that were lost to a slow reader or a full disk.",
                DroppedLogLines()),
        counter("cuttle_admin_shed_total",
                "Connections and scrapes of the admin port that were closed or refused.", shed)};
  }

  std::atomic<int64_t> shed = 0;
};

// PUT /loglevel?level=debug. The port is open to the kubelet and to Prometheus, so this alone is
// kept for those who can enter the pod, and who have not come through a proxy on loopback.
std::string ChangeLogLevel(const io::Address& peer, http::Request& request,
                           http::ResponseHead& head) {
  if (request.head.method != "PUT") {
    head.status = 405;
    head.headers.Add("Allow", "PUT");
    return "Use PUT /loglevel?level=debug.\n";
  }
  if (!peer.is_loopback() || request.head.headers.Has(http::Field::kXForwardedFor)) {
    head.status = 403;
    return "The log level can be changed only from loopback. Use kubectl port-forward.\n";
  }
  const std::string_view level =
      http::FindParameter(request.head.query, "level", request.arena).value_or("");
  if (!SetLogLevel(level).ok()) {
    head.status = 400;
    return "The level must be debug, info, warn or error.\n";
  }
  LOG(WARNING) << "the log level is now " << level;
  return "ok\n";
}

bool HasMetricsToken(const std::string& token_file, const http::RequestHead& request) {
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view given = request.headers.Get(http::Field::kAuthorization).value_or("");
  if (!absl::StartsWithIgnoreCase(given, kScheme)) return false;
  // Read each time, so that a mounted Secret can come late or be rotated.
  const std::string content = ReadFile(token_file).value_or("");
  const std::string_view token = absl::StripAsciiWhitespace(content);
  return !token.empty() && tls::SecretsEqual(given.substr(kScheme.size()), token);
}

// Why this client may not read /metrics, which names every namespace's routes and Services. Empty
// if it may.
std::string_view RefuseMetrics(const AdminServer::Options& options, const io::Address& peer,
                               const http::RequestHead& request, http::ResponseHead& head) {
  const std::vector<std::string> cidrs =
      options.metrics_clients ? options.metrics_clients() : std::vector<std::string>();
  const bool listed = std::ranges::any_of(cidrs, [&](const std::string& cidr) {
    io::Networks network;
    return network.Add(cidr) && network.Contains(peer);
  });
  if (!listed && !cidrs.empty()) {
    head.status = 403;
    return "Your address is not in admin.allowed_ips.\n";
  }
  const std::string& token_file = options.metrics_token_file;
  if (!listed && !token_file.empty() && !HasMetricsToken(token_file, request)) {
    head.status = 401;
    head.headers.Add("WWW-Authenticate", "Bearer");
    return "Send the bearer token of --metrics-token-file, which in Kubernetes is in the Secret "
           "cuttle-metrics. Or list your address in admin.allowed_ips.\n";
  }
  return "";
}

std::string WhyNotReady(const AdminServer::Options& options) {
  if (!options.started())
    return options.ready() ? "waiting for --startup-seconds\n" : "waiting for the first snapshot\n";
  const std::string obstacle = options.proxy != nullptr ? options.proxy->obstacle() : "";
  return obstacle.empty() ? "draining\n" : obstacle + "\n";
}

// The body of the answer, or empty for the metrics.
std::string Answer(const AdminServer::Options& options, const io::Address& peer,
                   http::Request& whole, http::ResponseHead& head) {
  const http::RequestHead& request = whole.head;
  if (request.path == "/loglevel") return ChangeLogLevel(peer, whole, head);
  if (request.method != "GET" && request.method != "HEAD") {
    head.status = 405;
    head.headers.Add("Allow", "GET, HEAD");
    return "Use GET.\n";
  }
  if (request.path == "/metrics") return std::string(RefuseMetrics(options, peer, request, head));
  if (request.path == "/livez") return "ok\n";
  if (request.path == "/startupz" || request.path == "/readyz") {
    if (request.path == "/readyz" ? options.ready() : options.started()) return "ok\n";
    head.status = 503;
    return WhyNotReady(options);
  }
  head.status = 404;
  return "This port serves /livez, /readyz, /startupz, /metrics and /loglevel.\n";
}

std::thread RunLoop(const char* name, io::EventLoop& loop) {
  return std::thread([name, &loop] {
    pthread_setname_np(pthread_self(), name);
    loop.Run();
  });
}

}  // namespace

class AdminServer::Listener final : private io::Acceptor::Handler {
 public:
  Listener(Options options, std::unique_ptr<ControlPort> port, std::unique_ptr<io::EventLoop> loop,
           std::unique_ptr<io::EventLoop> collector)
      : options_(std::move(options)),
        port_(std::move(port)),
        loop_(std::move(loop)),
        collector_(std::move(collector)) {
    options_.metrics.push_back(&metrics_);
    handover_.Start<&Listener::OnTookOver>(*loop_, handover::TookOverEvent(),
                                           io::Watch::For::kReading, this);
    collector_thread_ = RunLoop("cuttle-scrape", *collector_);
    thread_ = RunLoop("cuttle-admin", *loop_);
  }

  ~Listener() {
    collector_->Post([this] { collector_->Stop(); });
    collector_thread_.join();
    loop_->Post([this] {
      handover_.Stop();
      acceptor_.reset();
      while (!clients_.empty()) clients_.front().connection.Close();
      loop_->Stop();
    });
    thread_.join();
  }

  [[nodiscard]] io::Address address() const {
    return io::Address::Parse(options_.address)->WithPort(port_->number());
  }

 private:
  struct Client final : io::Linked<Client>, io::Disposable, http::Service {
    Client(Listener& listener, io::Fd socket, const io::Address& peer)
        : listener(listener), peer(peer), connection(*listener.loop_), server(connection, *this) {
      ++listener.count_;
      connection.Adopt(std::move(socket));
      connection.SetDeadline(timeouts().head);
    }

    void Serve(http::Stream& stream, http::Responder& responder,
               std::unique_ptr<http::Request> request, bool /*end*/) override {
      listener.Serve(*this, stream, responder, *request);
    }
    void OnRefused(http::Cause /*cause*/) override {}
    [[nodiscard]] Timeouts timeouts() const override { return {}; }
    void OnSessionEnded() override {
      --listener.count_;
      Unlink();
      connection.loop().Dispose(this);
    }

    [[nodiscard]] bool scraping() const { return scrape && scrape->active(); }

    Listener& listener;
    const io::Address peer;
    io::Connection connection;
    h1::Server server;
    std::shared_ptr<ScrapeResponse> scrape;
  };

  void OnTookOver() {
    acceptor_.emplace(*loop_, io::Fd(port_->Duplicate()), static_cast<Handler&>(*this));
    handover_.Stop();
    handover_.Start<&Listener::OnHandedOver>(*loop_, handover::HandedOverEvent(),
                                             io::Watch::For::kReading, this);
  }

  void OnHandedOver() {
    handover_.Stop();
    acceptor_.reset();
    clients_.ForEach([](Client& client) { client.server.Drain(); });
  }

  [[nodiscard]] bool HasRoom() const override { return count_ < max_connections_; }

  // Closes a connection of the address that has most: its oldest, and a scrape only as the last.
  bool MakeRoom() override {
    std::map<Ip, int> counts;
    clients_.ForEach([&](const Client& client) { ++counts[client.peer.ip()]; });
    const auto rank = [&](const Client& c) {
      return std::pair(counts[c.peer.ip()], !c.scraping());
    };
    Client* chosen = nullptr;
    clients_.ForEach([&](Client& client) {
      if (chosen == nullptr || rank(client) > rank(*chosen)) chosen = &client;
    });
    if (chosen == nullptr) return false;
    NoteShed("closed a connection", chosen->peer);
    chosen->scraping() ? chosen->connection.Abort() : chosen->connection.Close();
    return true;
  }

  void OnAccepted(io::Fd socket, const io::Address& peer) override {
    clients_.PushBack(*new Client(*this, std::move(socket), peer));
  }

  void Serve(Client& client, http::Stream& stream, http::Responder& responder,
             http::Request& request) {
    http::ResponseHead head{.status = 200};
    head.headers.Add("Cache-Control", "no-store");
    std::string text = Answer(options_, client.peer, request, head);
    if (text.empty() && !MakeRoomForScrape(client.peer)) {
      head.status = 503;
      head.headers.Add("Retry-After", "1");
      text = "Too many scrapes are under way.\n";
    }
    if (!text.empty()) {
      http::SendText(stream, responder, head, text);
      return stream.Close();
    }

    const bool gzip = AcceptsGzip(request.head);
    head.content_length = http::kUnknownLength;
    head.headers.Add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
    head.headers.Add("Vary", "Accept-Encoding");
    if (gzip) head.headers.Add("Content-Encoding", "gzip");
    const bool head_only = request.head.method == "HEAD";
    responder.SendHead(head, /*end=*/head_only);
    if (head_only) return stream.Close();
    client.scrape = std::make_shared<ScrapeResponse>(
        client.connection, stream, *collector_,
        std::make_shared<telemetry::Scrape>(
            options_.metrics, options_.proxy != nullptr ? &options_.proxy->metrics() : nullptr,
            gzip));
    responder.SetReceiver(*client.scrape);
    client.scrape->Continue();
  }

  // At the limit, the scrape that has gone unread longest gives way.
  bool MakeRoomForScrape(const io::Address& peer) {
    int scrapes = 0;
    Client* stalled = nullptr;
    io::Time since = io::kNever;
    clients_.ForEach([&](Client& client) {
      if (!client.scraping()) return;
      ++scrapes;
      if (client.scrape->stalled_since() >= since) return;
      stalled = &client;
      since = client.scrape->stalled_since();
    });
    if (scrapes < kMaxScrapes) return true;
    if (stalled == nullptr) {
      NoteShed("refused a scrape", peer);
      return false;
    }
    NoteShed("ended an unread scrape", stalled->peer);
    stalled->connection.Abort();
    return true;
  }

  void NoteShed(std::string_view action, const io::Address& peer) {
    ++metrics_.shed;
    LOG_EVERY_N_SEC(WARNING, 10) << "the admin port is full: " << action << " of "
                                 << peer.IpToString();
  }

  Options options_;
  ProcessMetrics metrics_;
  const int max_connections_ = MaxAdminConnections();
  const std::unique_ptr<ControlPort> port_;
  const std::unique_ptr<io::EventLoop> loop_;
  const std::unique_ptr<io::EventLoop> collector_;
  io::Watch handover_;
  std::optional<io::Acceptor> acceptor_;
  io::List<Client> clients_;
  int count_ = 0;
  std::thread collector_thread_;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<AdminServer>> AdminServer::Start(Options options) {
  const std::optional<io::Address> address = io::Address::Parse(options.address);
  if (!address) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", options.address,
                     "' is not an address. Write it like 127.0.0.1:9901, [::1]:9901 or :9901"));
  }
  ABSL_ASSIGN_OR_RETURN(auto port, ControlPort::Open("admin", address->ToString()));
  ABSL_ASSIGN_OR_RETURN(auto loop, io::EventLoop::Create());
  ABSL_ASSIGN_OR_RETURN(auto collector, io::EventLoop::Create());
  return std::unique_ptr<AdminServer>(new AdminServer(std::make_unique<Listener>(
      std::move(options), std::move(port), std::move(loop), std::move(collector))));
}

AdminServer::AdminServer(std::unique_ptr<Listener> listener) : listener_(std::move(listener)) {}
AdminServer::~AdminServer() = default;

std::string AdminServer::address() const { return listener_->address().ToString(); }

}  // namespace cuttle::proxy
