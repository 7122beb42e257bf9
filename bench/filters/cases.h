#pragma once

#include <map>
#include <string>
#include <vector>

namespace cuttle::bench {

struct Case {
  std::string name;
  // Empty for a request that passes no filter.
  std::string id;
  std::string config;
  // Request headers besides the usual ones.
  std::map<std::string, std::string> headers;
  // The value of the credential "secret".
  std::string secret;
  std::string client_certificate;
};

// `service` is the URL of a server that allows everything.
std::vector<Case> MakeCases(const std::string& service);

}  // namespace cuttle::bench
