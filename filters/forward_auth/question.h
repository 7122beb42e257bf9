#pragma once

#include <cstdint>
#include <string>

#include "filters/auth/gate.h"

namespace cuttle::filters::forward_auth {

// A call to the service, with its own text.
struct Question {
  std::string method = "GET";
  std::string url = {};
  auth::HeaderList headers = {};
  std::string body = {};
  uint32_t flags = 0;
};

}  // namespace cuttle::filters::forward_auth
