#include "proxy/upstream/probe.h"

#include <utility>

#include "absl/log/log.h"
#include "common/defaults.h"
#include "common/grpc_frame.h"
#include "proxy/http/h1/client.h"
#include "proxy/http/h2/client.h"
#include "proxy/upstream/grpc_health.pb.h"
#include "proxy/upstream/hash.h"

namespace cuttle::upstream {
namespace {

constexpr size_t kMaxGrpcReply = 4096;

std::string GrpcRequest(const std::string& service) {
  HealthCheckRequest request;
  request.set_service(service);
  return ToGrpcBody(request);
}

bool SaysServing(std::string_view reply) {
  HealthCheckResponse response;
  return ParseGrpcBody(reply, response) && response.status() == HealthCheckResponse::SERVING;
}

struct NoPool final : http::Client::Owner {
  void OnReleased(http::Client& /*client*/) override {}
};

}  // namespace

class Probe::TcpCheck final : public io::Disposable, private io::Connection::Handler {
 public:
  explicit TcpCheck(Probe& probe) : probe_(&probe), connection_(probe.loop_, *this) {
    connection_.Connect(probe.address_, nullptr);
  }

  void Cancel() {
    probe_ = nullptr;
    connection_.Close();
  }

 private:
  size_t OnData(std::string_view data) override { return data.size(); }
  void OnEnd() override {}
  void OnDeadline() override {}
  void OnEstablished() override { probe_->Conclude(true); }
  void OnClosed(io::Connection::Ending ending) override {
    if (probe_ != nullptr) probe_->OnReset(http::CauseOf(ending, /*sent=*/false));
  }

  Probe* probe_;
  io::Connection connection_;
};

Probe::Probe(io::EventLoop& loop, const io::Address& address, const Settings& settings)
    : loop_(loop),
      address_(address),
      check_(settings.cluster.health_check()),
      http2_(settings.http2() || check_.protocol() == v1::HealthCheck::PROTOCOL_GRPC),
      tls_(settings.tls),
      interval_(io::DurationOr(check_.interval(), defaults::kProbeInterval)),
      timeout_(io::DurationOr(check_.timeout(), defaults::kProbeTimeout)),
      timer_(loop, [this] { OnTimer(); }) {
  // Spreads the checks of a cluster's endpoints.
  const io::Duration span = std::min<io::Duration>(interval_, std::chrono::seconds(1));
  timer_.SetIn(io::Duration(StableHash(address_) % span.count()));
}

Probe::~Probe() { HangUp(); }

void Probe::OnTimer() {
  if (std::exchange(checking_, true)) return Conclude(false);
  timer_.SetIn(timeout_);
  if (check_.protocol() == v1::HealthCheck::PROTOCOL_UNSPECIFIED) {
    tcp_ = std::make_unique<TcpCheck>(*this);
  } else {
    SendRequest();
  }
}

void Probe::SendRequest() {
  const bool grpc = check_.protocol() == v1::HealthCheck::PROTOCOL_GRPC;
  if (http2_) {
    client_ = new h2::Client(loop_, std::make_shared<NoPool>());
  } else {
    client_ = new h1::Client(loop_, std::make_shared<NoPool>());
  }
  client_->Connect(address_, tls_ ? tls_->Connect(http2_ ? "h2" : "http/1.1") : nullptr, timeout_);

  const std::string authority = check_.host().empty() ? address_.ToString() : check_.host();
  const std::string target = check_.path().empty() ? defaults::kProbePath : check_.path();
  http::RequestHead head{.method = grpc ? "POST" : "GET", .authority = authority};
  head.SetTarget(grpc ? std::string_view("/grpc.health.v1.Health/Check") : target);
  head.headers.Add("User-Agent", "cuttle-health-check");
  if (grpc) {
    head.headers.Add("Content-Type", "application/grpc");
    head.headers.Add("TE", "trailers");
  }
  http::Stream& stream = client_->Open(head, /*end=*/!grpc, *this);
  if (grpc) stream.SendBody(GrpcRequest(check_.service()), /*end=*/true);
}

void Probe::OnHead(http::ResponseHead& head, bool end) {
  if (head.interim()) return;
  if (check_.protocol() == v1::HealthCheck::PROTOCOL_HTTP)
    return Conclude(head.status >= 200 && head.status < 400);
  if (head.status != 200 || end) Conclude(false);
}

void Probe::OnBody(std::string_view data, bool end) {
  reply_ += data;
  if (end || reply_.size() > kMaxGrpcReply) Conclude(false);
}

void Probe::OnTrailers(const http::Headers& trailers) {
  Conclude(trailers.Get("grpc-status") == "0" && SaysServing(reply_));
}

void Probe::OnReset(http::Cause cause) {
  if (!checking_) return;
  if (cause != http::Cause::kOutOfResources) return Conclude(false);
  // Our own shortage says nothing about the endpoint.
  HangUp();
  timer_.SetIn(interval_);
}

void Probe::Conclude(bool passed) {
  HangUp();
  timer_.SetIn(interval_);
  streak_ = passed == healthy_->load() ? 0 : streak_ + 1;
  const uint32_t threshold =
      passed ? CountOr(check_.healthy_threshold(), defaults::kHealthyThreshold)
             : CountOr(check_.unhealthy_threshold(), defaults::kUnhealthyThreshold);
  if (streak_ < threshold) return;
  streak_ = 0;
  healthy_->store(passed);
  LOG(INFO) << "endpoint " << address_.ToString() << (passed ? " passes" : " fails")
            << " its health check";
}

void Probe::HangUp() {
  checking_ = false;
  reply_.clear();
  if (client_ != nullptr) std::exchange(client_, nullptr)->Terminate();
  if (tcp_) {
    tcp_->Cancel();
    loop_.Dispose(tcp_.release());
  }
}

}  // namespace cuttle::upstream
