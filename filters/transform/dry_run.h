#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace cuttle::filters::transform {

// Runs the filter on one request with no proxy, as for a line of a log. It stands in for the host
// meanwhile, so no other thread may be using or validating a filter.
//
// After a result with `reroute`, look up its path and query, and run the new rule's config. The
// variables and the target carry over.
class DryRun {
 public:
  struct Request {
    std::string method = "GET";
    std::string scheme = "http";
    std::string authority;
    // As the client spelt it, less dot segments.
    std::string path;
    // Without its '?'.
    std::string query;
    std::string client_address;
    std::vector<std::pair<std::string, std::string>> headers;
  };

  struct Result {
    // Zero if the request goes on, and 444 if it is dropped.
    int status = 0;
    std::string location;
    std::string path;
    std::string query;
    bool reroute = false;
  };

  explicit DryRun(Request request);

  // An error says why the config is refused.
  absl::StatusOr<Result> Run(std::string_view config_json);

 private:
  struct Host;

  const Request request_;
  const std::string original_target_;
  const std::string host_;
  std::map<std::string, std::string, std::less<>> attributes_;
  Result result_;
  int reroutes_ = 0;
};

}  // namespace cuttle::filters::transform
