// What each filter adds to a request: the host's work and the filter's, for both directions.
// The arguments are folders of modules. docs/reference/performance.md describes the method.

#include <fcntl.h>
#include <sys/socket.h>

#include <array>
#include <cstdio>
#include <map>
#include <thread>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "bench/filters/cases.h"
#include "benchmark/benchmark.h"
#include "cuttle/v1/filter.pb.h"
#include "proxy/filter/chain.h"
#include "proxy/filter/registry.h"

namespace cuttle::bench {
namespace {

constexpr double kEmptyFilterLimitNanoseconds = 50;

// Answers every call-out with consent, on loopback. Returns its URL.
std::string StartService() {
  io::Fd listener = io::Listen(io::Address::Parse("127.0.0.1:0").value(), io::Transport::kTcp,
                               io::Sharing::kAlone)
                        .value();
  const std::string url = "http://" + io::LocalAddress(listener).ToString();
  fcntl(listener.get(), F_SETFL, 0);
  const auto serve = [](io::Fd client) {
    constexpr std::string_view kBody = R"({"active": true, "sub": "alice", "result": true})";
    const std::string answer =
        absl::StrCat("HTTP/1.1 200 OK\r\nContent-Length: ", kBody.size(), "\r\n\r\n", kBody);
    std::array<char, 8192> request;
    while (read(client.get(), request.data(), request.size()) > 0 &&
           write(client.get(), answer.data(), answer.size()) > 0) {
    }
  };
  std::thread([serve, listener = std::move(listener)] {
    while (true) std::thread(serve, io::Fd(accept(listener.get(), nullptr, nullptr))).detach();
  }).detach();
  return url;
}

// Stands in for a worker and for the exchange.
class Bench final : private filter::Chain::Owner {
 public:
  explicit Bench(std::vector<std::string> folders)
      : registry_(upstream_, directory_, 1, std::move(folders), [] {}) {
    while (body_.size() < 4096)
      absl::StrAppend(&body_, R"({"id":)", body_.size() * 7919, R"(,"state":"shipped"},)");
  }

  void Run(benchmark::State& state, const Case& measured) {
    case_ = &measured;
    std::vector<std::shared_ptr<filter::Slot>> slots;
    if (!measured.id.empty()) {
      v1::Filter filter;
      filter.set_id(measured.id);
      filter.set_config(measured.config);
      filter.add_credentials()->set_name("secret");
      filter.mutable_credentials(0)->set_value(measured.secret);
      CHECK_OK(registry_.Set(measured.name, filter, nullptr));
      runtime_.Apply(registry_.TakeChanges());
      slots.push_back(registry_.Find(measured.name));
    }
    // This fills caches.
    Serve(slots);
    for ([[maybe_unused]] auto _ : state) Serve(slots);
  }

 private:
  void Serve(filter::Chain::Slots slots) {
    const auto request = std::make_unique<http::Request>();
    request->head.method = "GET";
    request->head.authority = "cart.blue.corp.test";
    request->head.path = "/orders/7";
    request->head.headers.Add("user-agent", "bench");
    request->head.headers.Add("accept", "*/*");
    for (const auto& [name, value] : case_->headers) request->head.headers.Add(name, value);
    http::ResponseHead response{.status = 200, .content_length = std::ssize(body_)};
    response.headers.Add("content-type", "application/json");
    benchmark::DoNotOptimize(*request);
    benchmark::DoNotOptimize(response);
    if (slots.empty()) return;

    forwarded_ = answered_ = false;
    filter::Chain::Owner& owner = *this;
    cpu::Budget budget(&runtime_.scheduler());
    filter::Chain chain(runtime_, owner, *request, budget);
    CHECK(chain.Begin(slots, {}, slots.size()));
    chain.request_lane().OnRequestHead(/*end=*/true);
    if (!forwarded_) {
      waiting_ = true;
      loop_->Run();
    }
    chain.response_lane().OnResponseHead(response, /*end=*/false);
    chain.response_lane().OnBody(body_, /*end=*/true);
    // The filter may have yielded.
    if (!answered_) {
      waiting_ = true;
      loop_->Run();
    }
    chain.Close();
  }

  void ForwardRequestHead(bool /*end*/) override {
    forwarded_ = true;
    if (std::exchange(waiting_, false)) loop_->Stop();
  }
  void ForwardResponseHead(http::ResponseHead& /*head*/, bool /*end*/) override {}
  void ForwardRequestBody(std::string_view, bool, const http::Headers*) override {}
  void ForwardResponseBody(std::string_view, bool end, const http::Headers*) override {
    answered_ = end;
    if (end && std::exchange(waiting_, false)) loop_->Stop();
  }
  void UpdateFlowControl() override {}
  void AskForBody() override {}
  void ResumeRouting() override {}
  void Reroute(bool /*forwarded_headers_edited*/) override {}
  // A refusal would be quick, and measure the wrong thing.
  void ReplyForFilter(http::ResponseHead& /*head*/, std::string_view body) override {
    LOG(QFATAL) << case_->name << " refused: " << body;
  }
  void Fail(http::Cause cause) override {
    LOG(QFATAL) << case_->name << " failed: " << http::Describe(cause).name;
  }

  std::optional<std::string_view> Describe(cuttle_property property) override {
    switch (property) {
      case CUTTLE_HOST:
        return "cart.blue.corp.test";
      case CUTTLE_SCHEME:
        return "https";
      case CUTTLE_CLIENT_ADDRESS:
        return "10.1.2.3";
      case CUTTLE_CLIENT_CERTIFICATES:
        return case_->client_certificate;
      case CUTTLE_ROUTE:
        return "HTTPRoute/shop/web";
      default:
        return std::nullopt;
    }
  }

  const std::unique_ptr<io::EventLoop> loop_ = io::EventLoop::Create().value();
  telemetry::Stats stats_;
  upstream::Context upstream_{*loop_, stats_, 0, [] { return false; }};
  upstream::Directory directory_{upstream_};
  filter::Runtime runtime_{upstream_, directory_, [](const std::shared_ptr<const void>&) {}};
  filter::Registry registry_;
  std::string body_;
  const Case* case_ = nullptr;
  bool forwarded_ = false;
  bool waiting_ = false;
  bool answered_ = false;
};

class Medians final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.aggregate_name == "median")
        nanoseconds[run.run_name.function_name] = run.GetAdjustedCPUTime();
    }
  }

  std::map<std::string, double> nanoseconds;
};

int Main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  // It has connections and configs to the end.
  Bench& bench = *new Bench({argv + 1, argv + argc});
  const std::vector<Case> cases = MakeCases(StartService());
  for (const Case& measured : cases) {
    benchmark::RegisterBenchmark(measured.name,
                                 [&](benchmark::State& state) { bench.Run(state, measured); })
        ->MinTime(0.1)
        ->Repetitions(7);
  }
  Medians medians;
  benchmark::RunSpecifiedBenchmarks(&medians);
  if (!medians.nanoseconds.contains("none") || !medians.nanoseconds.contains("empty")) {
    std::puts("The cases none and empty must be among those that run.");
    return 2;
  }

  const auto added = [&](const std::string& name) {
    return medians.nanoseconds.at(name) - medians.nanoseconds.at("none");
  };
  std::printf("%-26s %10s\n", "filter", "ns added");
  for (const Case& measured : cases) {
    if (medians.nanoseconds.contains(measured.name))
      std::printf("%-26s %10.0f\n", measured.name.c_str(), added(measured.name));
  }
  std::printf("\nAn empty filter adds %.1f ns. The limit is %.0f.\n", added("empty"),
              kEmptyFilterLimitNanoseconds);
  return added("empty") < kEmptyFilterLimitNanoseconds ? 0 : 1;
}

}  // namespace
}  // namespace cuttle::bench

int main(int argc, char** argv) { return cuttle::bench::Main(argc, argv); }
