#include "proxy/exchange/grpc.h"

#include "absl/strings/strip.h"
#include "proxy/io/duration.h"

namespace cuttle::exchange {
namespace {

std::string_view StatusOf(int http_status) {
  switch (http_status) {
    case 400:
      return "13";  // INTERNAL
    case 401:
    case 302:  // To a login page.
    case 303:
    case 307:
      return "16";  // UNAUTHENTICATED
    case 403:
      return "7";  // PERMISSION_DENIED
    case 413:
    case 429:
      return "8";  // RESOURCE_EXHAUSTED
    case 404:
      return "12";  // UNIMPLEMENTED
    case 504:
      return "4";  // DEADLINE_EXCEEDED
    default:
      return "14";  // UNAVAILABLE, which Gateway API also asks for in place of a 500.
  }
}

}  // namespace

std::optional<std::string_view> GrpcFormat(const http::Headers& headers) {
  std::string_view type = headers.Get(http::Field::kContentType).value_or("");
  if (!absl::ConsumePrefix(&type, "application/grpc")) return std::nullopt;
  if (!type.empty() && type[0] != '+' && type[0] != ';') return std::nullopt;
  return http::NextItem(type, ';');
}

std::optional<std::chrono::nanoseconds> GrpcTimeout(const http::Headers& request) {
  const std::string_view text = request.Get(http::Field::kGrpcTimeout).value_or("");
  // At most eight digits, and a unit.
  if (text.size() < 2 || text.size() > 9) return std::nullopt;
  const std::optional<int64_t> count = http::ParseDecimal(text.substr(0, text.size() - 1));
  const size_t unit = std::string_view("numSMH").find(text.back());
  if (!count || unit == std::string_view::npos) return std::nullopt;
  static constexpr auto kUnits = std::to_array<std::chrono::nanoseconds>(
      {std::chrono::nanoseconds(1), std::chrono::microseconds(1), std::chrono::milliseconds(1),
       std::chrono::seconds(1), std::chrono::minutes(1), std::chrono::hours(1)});
  return *count > io::kForever / kUnits[unit] ? io::kForever : *count * kUnits[unit];
}

void AddGrpcStatus(http::Cause cause, std::string_view message, http::Headers& headers) {
  // A caller should retry when it could not connect, and not when its time is up.
  const int status = cause == http::Cause::kConnectTimeout ? 503 : http::Describe(cause).status;
  headers.Add("grpc-status", StatusOf(status), http::Field::kOther);
  headers.Add("grpc-message", absl::StripSuffix(message, "\n"), http::Field::kOther);
}

void ToGrpcRefusal(http::ResponseHead& head) {
  head.headers.Remove(http::Field::kContentType);
  head.headers.Add("content-type", "application/grpc", http::Field::kContentType);
  head.headers.Add("grpc-status", StatusOf(head.status), http::Field::kOther);
  head.headers.Add("grpc-message", http::ReasonPhrase(head.status), http::Field::kOther);
  head.status = 200;
  head.content_length = http::kUnknownLength;
}

}  // namespace cuttle::exchange
