#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

// Reads ingress-nginx's access log.
namespace cuttle::migrate {

// A longer line is passed over. nginx's own limits keep a request's far below.
inline constexpr size_t kMaxLogLine = 256 << 10;

// What a line says of a request. Whatever the format lacks is empty.
struct LogEntry {
  std::string method;
  // With its query.
  std::string target;
  // The target is nginx's $uri, which is decoded and may have been rewritten.
  bool target_is_final = false;
  std::string host;
  std::string scheme;
  std::string client_address;
  std::vector<std::pair<std::string, std::string>> headers;

  int status = 0;
  // Whether a backend was asked. Unset if the format does not tell.
  std::optional<bool> forwarded;
  // "NAMESPACE-SERVICE-PORT": the location's, and the canary's if that took the request.
  std::string upstream;
  std::string canary;
};

// A `log_format` of nginx.
class LogFormat {
 public:
  // Empty for ingress-nginx's default.
  static absl::StatusOr<LogFormat> Parse(std::string_view text);

  // Nothing if the line is of another format, or has no request. What kubectl or a container
  // runtime has put before it is passed over. Its cost is linear in the line's length.
  [[nodiscard]] std::optional<LogEntry> Read(std::string_view line) const;

 private:
  struct Field {
    std::string variable;
    // The text up to the next variable.
    std::string after;
  };

  std::string start_;
  std::vector<Field> fields_;
};

// Visits the lines of a file, or for "-" of standard input, and holds only one at a time. A line
// that is too long comes as its first kMaxLogLine bytes. Blank ones are left out.
absl::Status ForEachLine(const std::string& path,
                         absl::FunctionRef<void(std::string_view line, uint64_t number)> visit);

}  // namespace cuttle::migrate
