#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "agent/kube/config.h"
#include "agent/kube/credentials.h"
#include "agent/kube/list_reader.h"
#include "agent/kube/outage_log.h"
#include "agent/model/document.h"

namespace cuttle::kube {

// What all connections to one API server share. It must outlive them.
struct Cluster {
  explicit Cluster(Config settings) : config(std::move(settings)) {}

  const Config config;
  CredentialCache credentials{config};
  OutageLog outages;
};

struct Request {
  const char* method = "GET";
  // With its query, escaped.
  std::string path;
  // JSON. With PATCH, a merge patch, or with `apply` an object for server-side apply.
  std::string body;
  bool apply = false;
  std::string_view accept = "application/json";
  // For the whole exchange, so that a silent connection cannot hold us up.
  std::chrono::seconds timeout{60};
};

// Blocking calls to the API server over one kept-alive connection. For one thread. A call returns
// as soon as a stop is requested.
//
// A failure's code says what to do about it:
//   NotFound           the object does not exist (404)
//   Unimplemented      nothing is served at that path (404)
//   PermissionDenied   403
//   Aborted            another write came first (409)
//   OutOfRange         the resource version is too old (410) or unknown (504)
//   InvalidArgument    the request will never do (400, 413, 422)
//   Unavailable        try the same again (no answer, 401, 429, 502, 503, 504)
//   Internal           any other
// After a Retry-After header, the next call waits that long before it begins.
class Connection {
 public:
  using LineHandler = std::function<absl::Status(std::string_view line)>;

  Connection(Cluster& cluster, std::stop_token stop);
  ~Connection();

  absl::StatusOr<model::Node> Call(const Request& request);

  // The same for a list, whose items go to `on_item` as they arrive and are not in the result.
  absl::StatusOr<model::Node> List(const Request& request, ListReader::ItemHandler on_item);

  // Passes each line of a successful answer to `on_line` as it arrives, an empty one first. An
  // error from it ends the call.
  absl::Status Stream(const Request& request, const LineHandler& on_line);

 private:
  struct Curl;
  struct Exchange;

  absl::Status Send(const Request& request, Exchange& exchange);
  absl::Status Attempt(const Request& request, const Credentials& credentials, Exchange& exchange);

  Cluster& cluster_;
  const std::stop_token stop_;
  const std::unique_ptr<Curl> curl_;
  std::chrono::steady_clock::time_point not_before_;
};

// The failure that an HTTP status code and the Status object that came with it stand for.
absl::Status ApiError(int64_t code, const model::Node& status);

// "/apis/GROUP/VERSION/namespaces/NS/PLURAL". `api_version` is as in a manifest. An empty `ns` is
// the whole cluster.
std::string CollectionPath(std::string_view api_version, std::string_view ns,
                           std::string_view plural);

}  // namespace cuttle::kube
