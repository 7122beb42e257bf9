#include "proxy/exchange/grpc.h"

#include "absl/strings/strip.h"
#include "proxy/io/duration.h"

namespace cuttle::exchange {
namespace {

std::string_view StatusOf(http::Cause cause) {
  switch (http::Describe(cause).status) {
    case 400:
      return "13";  // INTERNAL
    case 404:
      return "12";  // UNIMPLEMENTED
    case 504:
      // A caller should retry when it could not connect, and not when its time is up.
      return cause == http::Cause::kConnectTimeout ? "14" : "4";  // DEADLINE_EXCEEDED
    default:
      return "14";  // UNAVAILABLE, which Gateway API also asks for in place of a 500.
  }
}

}  // namespace

bool IsGrpc(const http::RequestHead& request) {
  std::string_view type = request.headers.Get(http::Field::kContentType).value_or("");
  return absl::ConsumePrefix(&type, "application/grpc") &&
         (type.empty() || type[0] == '+' || type[0] == ';');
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

void AddGrpcStatus(http::Cause cause, http::Headers& headers) {
  headers.Add("grpc-status", StatusOf(cause), http::Field::kOther);
  headers.Add("grpc-message", absl::StripSuffix(http::Describe(cause).text, "\n"),
              http::Field::kOther);
}

}  // namespace cuttle::exchange
