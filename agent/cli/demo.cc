#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "agent/cli/commands.h"
#include "agent/console/loopback_server.h"
#include "agent/model/decode.h"
#include "agent/model/object.h"
#include "agent/server/agent.h"
#include "common/process.h"
#include "event2/buffer.h"
#include "event2/http.h"

namespace cuttle::cli {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

using console::LoopbackServer;

constexpr int kTrafficPort = 8080;
constexpr int kAdminPort = 9901;
constexpr int kInspectPort = 9902;
constexpr int kConsolePort = 9906;

// $0 is the port.
constexpr std::string_view kRoutes = R"(
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: demo}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, protocol: HTTP, port: $0}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: site}
spec:
  parentRefs: [{name: demo}]
  rules:
    - backendRefs: [{name: web, port: 80}]
    - matches: [{path: {value: /api}}]
      filters:
        - type: URLRewrite
          urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}
      backendRefs: [{name: api, port: 80}]
    - matches: [{path: {value: /api}, headers: [{name: x-canary, value: "true"}]}]
      backendRefs: [{name: canary, port: 80}]
    - matches: [{path: {value: /split}}]
      backendRefs: [{name: api, port: 80, weight: 1}, {name: canary, port: 80, weight: 1}]
)";

// $0 is the name and $1 the port.
constexpr std::string_view kService = R"(
---
apiVersion: v1
kind: Service
metadata: {name: $0}
spec:
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: $0
  labels: {kubernetes.io/service-name: $0}
addressType: IPv4
ports: [{name: http, port: $1}]
endpoints: [{addresses: [127.0.0.1]}]
)";

// $0 to $2 are the traffic, admin and Inspect addresses, $3 is grpcurl and $4 a note on it.
// $5 is the console's address.
constexpr std::string_view kGuide = R"(
Cuttle is serving a demo Gateway on http://$0. In another terminal, try:

  # Any path goes to the web backend.
  curl http://$0/
  # A prefix goes to the API, and is stripped.
  curl http://$0/api/orders
  # A header picks the canary.
  curl -H 'x-canary: true' http://$0/api/orders
  # Two backends share the requests.
  curl 'http://$0/split/[1-6]'
  # Prometheus metrics.
  curl -s http://$1/metrics
  # The snapshot that the proxy serves, and the version that it has applied.$4
  $3 -plaintext $2 cuttle.v1.Inspect/GetSnapshot
  $3 -plaintext $2 cuttle.v1.Inspect/ListProxies

The console, with a picture of the routes and their traffic, is at http://$5/

For routes of your own, run `cuttle serve --manifests DIR` or `cuttle serve --kubeconfig FILE`.
Press Ctrl-C to stop.
)";

bool IsOnPath(std::string_view program) {
  const char* path = std::getenv("PATH");
  for (const std::string_view directory : absl::StrSplit(path != nullptr ? path : "", ':')) {
    if (access((fs::path(directory) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

// How to run grpcurl, and what to say about that.
std::pair<std::string, std::string_view> FindGrpcurl() {
  if (IsOnPath("grpcurl")) return {"grpcurl", ""};
  if (const char* checkout = std::getenv("BUILD_WORKSPACE_DIRECTORY")) {
    const std::string path = fs::path(checkout) / "tools/grpcurl";
    const bool plain = path.find_first_of(" \t\"$&'()*;<>?[\\`{|") == std::string::npos;
    return {plain ? path : absl::StrCat("'", absl::StrReplaceAll(path, {{"'", "'\\''"}}), "'"),
            "\n  # The first use installs grpcurl."};
  }
  return {"grpcurl",
          "\n  # Get grpcurl from https://github.com/fullstorydev/grpcurl, or use tools/grpcurl."};
}

// A backend that answers every request with its name and what it was asked.
absl::StatusOr<std::unique_ptr<LoopbackServer>> StartBackend(std::string_view name, int port = 0) {
  return LoopbackServer::Start("127.0.0.1", port, [name](evhttp_request* request) {
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
      const std::string text = absl::StrCat("Hello from ", name, ". You asked for ",
                                            evhttp_request_get_uri(request), "\n");
      evbuffer_add(evhttp_request_get_output_buffer(request), text.data(), text.size());
    }
    evhttp_send_reply(request, HTTP_OK, "OK", nullptr);
  });
}

// A loopback port that is free now: `preferred` if that is, and otherwise any.
int FreePort(int preferred) {
  for (const int port : {preferred, 0}) {
    if (const auto server = StartBackend("", port); server.ok()) return (*server)->port();
  }
  return preferred;
}

int Fail(const absl::Status& status) {
  LOG(ERROR) << status.message();
  return 1;
}

}  // namespace

int Demo() {
  std::vector<std::unique_ptr<LoopbackServer>> backends;
  std::string services;
  for (const char* name : {"web", "api", "canary"}) {
    absl::StatusOr<std::unique_ptr<LoopbackServer>> backend = StartBackend(name);
    if (!backend.ok()) return Fail(backend.status());
    absl::SubstituteAndAppend(&services, kService, name, (*backend)->port());
    backends.push_back(*std::move(backend));
  }
  const int port = FreePort(kTrafficPort);
  const model::ManifestFile file =
      model::DecodeManifests(absl::Substitute(kRoutes, port) + services, "demo");
  CHECK(file.faults.empty()) << file.faults.front().ToString();

  server::Agent::Options options{.admin = absl::StrCat("127.0.0.1:", FreePort(kAdminPort)),
                                 .inspect = absl::StrCat("127.0.0.1:", FreePort(kInspectPort)),
                                 .console = absl::StrCat("127.0.0.1:", FreePort(kConsolePort)),
                                 .bind_addresses = {"127.0.0.1"}};
  // No load balancer is waiting to notice that we are leaving.
  options.defaults.gateway.pre_stop_delay = 0s;
  for (const model::Manifest& manifest : file.manifests) {
    options.objects.push_back({.key = manifest.object->key, .object = manifest.object});
  }
  const absl::StatusOr<std::unique_ptr<server::Agent>> started = server::Agent::Start(options);
  if (!started.ok()) return Fail(started.status());
  server::Agent& agent = **started;

  while (!agent.ready()) std::this_thread::sleep_for(5ms);
  const auto [grpcurl, note] = FindGrpcurl();
  absl::PrintF("%s", absl::Substitute(kGuide, absl::StrCat("127.0.0.1:", port), options.admin,
                                      options.inspect, grpcurl, note, options.console));
  std::fflush(stdout);

  // A demo ends with its terminal, and has nothing to restart for.
  while (NextSignal(/*briefly=*/false) < 0) continue;
  ExitOnAnySignal();
  agent.Drain(/*replaced=*/false);
  return 0;
}

}  // namespace cuttle::cli
