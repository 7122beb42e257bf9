#include "proxy/http/method_readings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "proxy/http/syntax.h"
#include "proxy/http/target.h"

namespace cuttle::http {

MethodReadings MethodReadingsOf(const RequestHead& request) {
  std::vector<std::string> methods;
  const auto add = [&](std::string_view list) {
    while (!list.empty()) {
      std::string method = absl::AsciiStrToUpper(Trim(NextItem(list)));
      if (method != request.method && IsToken(method)) methods.push_back(std::move(method));
    }
  };
  if (std::ranges::any_of(request.method, absl::ascii_islower)) add(request.method);
  for (const Header& header : request.headers) {
    for (const std::string_view name :
         {"x-http-method-override", "x-http-method", "x-method-override"}) {
      if (header.name.size() == name.size() && AreLookalikes(header.name, name)) add(header.value);
    }
  }
  Arena arena;
  for (const std::string_view value : FindParameters(request.query, "_method", arena)) add(value);
  std::ranges::sort(methods);
  methods.erase(std::ranges::unique(methods).begin(), methods.end());
  const bool several = methods.size() > 1;
  if (several) methods.resize(2);
  const auto reads_as = [&](std::string_view method) {
    return request.method == method || std::ranges::count(methods, method) > 0;
  };
  if (reads_as("HEAD") && !reads_as("GET")) methods.emplace_back("GET");
  return {std::move(methods), several};
}

}  // namespace cuttle::http
