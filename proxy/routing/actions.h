#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cuttle/v1/route.pb.h"
#include "proxy/http/headers.h"

namespace re2 {
class RE2;
}

namespace cuttle::upstream {
class Cluster;
}

// What a rule does besides forwarding, checked and ready to use. These mirror route.proto, which
// says what each field means. proxy/exchange carries them out.
namespace cuttle::routing {

struct HeaderEdits {
  struct Header {
    std::string name;
    std::string value;
    http::Field field;
  };

  // With the names that are to be set.
  std::vector<std::string> remove;
  std::vector<Header> add;
};

struct PathEdit {
  enum class Kind : uint8_t { kNone, kFullPath, kPrefix, kAffixes, kRegex };

  Kind kind = Kind::kNone;
  // The path, the prefix to put in front, or the substitution. A prefix has no slash at its end.
  std::string value;
  std::string strip;
  std::shared_ptr<const re2::RE2> regex;
};

struct Redirect {
  int status = 0;
  std::string scheme;
  std::string hostname;
  uint32_t port = 0;
  PathEdit path;
};

struct Rewrite {
  std::string authority;
  PathEdit path;
};

struct Mirror {
  std::shared_ptr<upstream::Cluster> cluster;
  uint32_t numerator = 1;
  uint32_t denominator = 1;
  std::string authority;
  // The name of the request's attribute, or empty.
  std::string target_attribute;
  bool omit_body = false;
};

struct Cors {
  // In lower case and without a default port. A '*' in one stands for any characters.
  std::vector<std::string> origins;
  // The values of the response headers. "*" allows whatever is asked for.
  std::string methods;
  std::string headers;
  std::string exposed;
  // For the fields that need no preparing.
  std::shared_ptr<const v1::Cors> source;
};

struct Actions {
  std::optional<Cors> cors;
  std::optional<Redirect> redirect;
  Rewrite rewrite;
  HeaderEdits request_headers;
  HeaderEdits response_headers;
  std::vector<Mirror> mirrors;
};

struct Affinity {
  std::string name;
  bool in_cookie = false;
  // Zero for no limit.
  int64_t lifetime_seconds = 0;
  // What follows the cookie's value, for a client with TLS and for one without.
  std::string tls_attributes;
  std::string plain_attributes;
  // Zero for no Expires.
  int64_t expires_seconds = 0;
  bool rebalance = false;
  bool keep_after_failure = false;
  bool omit_none_for_old_browsers = false;
  bool read_only = false;
};

}  // namespace cuttle::routing
