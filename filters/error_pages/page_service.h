#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "filters/common/config_reader.h"
#include "filters/error_pages/selector.h"

namespace cuttle::filters::error_pages {

// A server that makes error pages. It is the filter's backend, and may be another team's, so it is
// told what failed and gets none of the client's credentials.
class PageService {
 public:
  explicit PageService(const ConfigReader& in);

  // Starts the call-out if the response is one that it makes pages for. Unless the request has
  // `passed` the earlier filters, its query may still hold a credential, and is left out.
  [[nodiscard]] bool Ask(sdk::Exchange x, int status, std::string_view cause, bool passed) const;

 private:
  Selector selector_;
  std::string path_;
  std::chrono::milliseconds timeout_;
  std::vector<std::pair<std::string, std::string>> headers_;
};

}  // namespace cuttle::filters::error_pages
