#include "proxy/server/admin.h"

#include <pthread.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/file.h"
#include "common/logging.h"
#include "prometheus/collectable.h"
#include "prometheus/metric_family.h"
#include "prometheus/text_serializer.h"
#include "proxy/http/h1/server.h"
#include "proxy/http/target.h"
#include "proxy/io/acceptor.h"
#include "proxy/tls/compare.h"

namespace cuttle::proxy {
namespace {

// Past this the oldest is closed, so that stalled connections cannot keep a probe out.
constexpr int kMaxConnections = 64;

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

// GET /metrics, which names every namespace's routes and Services.
std::string ServeMetrics(const AdminServer::Options& options, const io::Address& peer,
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
  head.headers.Add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
  std::string text;
  for (const prometheus::Collectable* metrics : options.metrics) {
    text += prometheus::TextSerializer().Serialize(metrics->Collect());
  }
  return text;
}

void Answer(const AdminServer::Options& options, const io::Address& peer, http::Request& whole,
            http::Stream& stream, http::Responder& responder) {
  const http::RequestHead& request = whole.head;
  http::ResponseHead head{.status = 200};
  head.headers.Add("Cache-Control", "no-store");
  std::string text = "ok\n";
  const auto probe = [&](bool passes, std::string_view otherwise) {
    if (passes) return;
    head.status = 503;
    text = otherwise;
  };
  if (request.path == "/loglevel") {
    text = ChangeLogLevel(peer, whole, head);
  } else if (request.method != "GET" && request.method != "HEAD") {
    head.status = 405;
    head.headers.Add("Allow", "GET, HEAD");
    text = "Use GET.\n";
  } else if (request.path == "/startupz") {
    probe(options.started(), "waiting for the first snapshot\n");
  } else if (request.path == "/readyz") {
    probe(options.ready(), options.started() ? "draining\n" : "waiting for the first snapshot\n");
  } else if (request.path == "/metrics") {
    text = ServeMetrics(options, peer, request, head);
  } else if (request.path != "/livez") {
    head.status = 404;
    text = "This port serves /livez, /readyz, /startupz, /metrics and /loglevel.\n";
  }
  http::SendText(stream, responder, head, text);
  stream.Close();
}

class AdminConnection final : public io::Linked<AdminConnection>,
                              public io::Disposable,
                              private http::Service {
 public:
  AdminConnection(io::EventLoop& loop, io::Fd socket, const io::Address& peer,
                  const AdminServer::Options& options, int& count)
      : options_(options),
        peer_(peer),
        count_(count),
        connection_(loop),
        server_(connection_, *this) {
    ++count_;
    connection_.Adopt(std::move(socket));
    connection_.SetDeadline(timeouts().head);
  }

  void Terminate() { server_.Terminate(); }

 private:
  void Serve(http::Stream& stream, http::Responder& responder,
             std::unique_ptr<http::Request> request, bool /*end*/) override {
    Answer(options_, peer_, *request, stream, responder);
  }
  void OnRefused(http::Cause /*cause*/) override {}
  [[nodiscard]] Timeouts timeouts() const override { return {}; }
  void OnSessionEnded() override {
    --count_;
    Unlink();
    connection_.loop().Dispose(this);
  }

  const AdminServer::Options& options_;
  const io::Address peer_;
  int& count_;
  io::Connection connection_;
  h1::Server server_;
};

}  // namespace

class AdminServer::Listener final : private io::Acceptor::Handler {
 public:
  Listener(Options options, std::unique_ptr<io::EventLoop> loop, io::Fd socket)
      : options_(std::move(options)),
        address_(io::LocalAddress(socket)),
        loop_(std::move(loop)),
        acceptor_(*loop_, std::move(socket), *this),
        thread_([this] {
          pthread_setname_np(pthread_self(), "cuttle-admin");
          loop_->Run();
        }) {}

  ~Listener() {
    loop_->Post([this] {
      acceptor_.TakeSocket();
      while (!connections_.empty()) connections_.front().Terminate();
      loop_->Stop();
    });
    thread_.join();
  }

  [[nodiscard]] const io::Address& address() const { return address_; }

 private:
  [[nodiscard]] bool HasRoom() const override { return count_ < kMaxConnections; }

  bool MakeRoom() override {
    if (connections_.empty()) return false;
    connections_.front().Terminate();
    return true;
  }

  void OnAccepted(io::Fd socket, const io::Address& peer) override {
    connections_.PushBack(*new AdminConnection(*loop_, std::move(socket), peer, options_, count_));
  }

  const Options options_;
  const io::Address address_;
  const std::unique_ptr<io::EventLoop> loop_;
  io::Acceptor acceptor_;
  io::List<AdminConnection> connections_;
  int count_ = 0;
  std::thread thread_;
};

absl::StatusOr<std::unique_ptr<AdminServer>> AdminServer::Start(Options options) {
  const std::optional<io::Address> address = io::Address::Parse(options.address);
  if (!address) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", options.address,
                     "' is not an address. Write it like 127.0.0.1:9901, [::1]:9901 or :9901"));
  }
  absl::StatusOr<io::Fd> socket = io::Listen(*address, io::Transport::kTcp, io::Sharing::kAlone);
  if (!socket.ok()) return socket.status();
  absl::StatusOr<std::unique_ptr<io::EventLoop>> loop = io::EventLoop::Create();
  if (!loop.ok()) return loop.status();
  return std::unique_ptr<AdminServer>(new AdminServer(
      std::make_unique<Listener>(std::move(options), *std::move(loop), *std::move(socket))));
}

AdminServer::AdminServer(std::unique_ptr<Listener> listener) : listener_(std::move(listener)) {}
AdminServer::~AdminServer() = default;

std::string AdminServer::address() const { return listener_->address().ToString(); }

}  // namespace cuttle::proxy
