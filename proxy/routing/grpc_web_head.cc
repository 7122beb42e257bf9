#include "proxy/routing/grpc_web_head.h"

#include "proxy/routing/work_meter.h"

namespace cuttle::routing {
namespace {

bool ConsumeIgnoringCase(std::string_view& text, std::string_view prefix) {
  if (!http::EqualsIgnoringCase(text.substr(0, prefix.size()), prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

std::optional<GrpcWebType> GrpcWebType::Parse(std::string_view media_type) {
  if (!ConsumeIgnoringCase(media_type, "application/grpc-web")) return std::nullopt;
  const bool text = ConsumeIgnoringCase(media_type, "-text");
  const std::string_view format = http::NextItem(media_type, ';');
  if (!format.empty() && (format[0] != '+' || !http::IsToken(format))) return std::nullopt;
  return GrpcWebType{text, format};
}

std::optional<GrpcWebType> GrpcWebType::Of(const http::RequestHead& request) {
  if (!request.upgrade.empty()) return std::nullopt;
  return Parse(request.headers.Get(http::Field::kContentType).value_or(""));
}

void ToGrpcHead(const GrpcWebType& type, http::RequestHead& request, http::Arena& arena) {
  request.headers.Remove(http::Field::kContentType);
  request.headers.Add("content-type", type.ToGrpc(arena), http::Field::kContentType);
  request.headers.Remove(http::Field::kTe);
  request.headers.Add("te", "trailers", http::Field::kTe);
  // Padding can be anywhere, so the decoded length is known only at the end.
  if (type.text && request.content_length > 0) request.content_length = http::kUnknownLength;
}

bool AnnouncesGrpcWebWith(const http::RequestHead& request, std::string_view header) {
  if (request.method != "OPTIONS" || !request.headers.Get("origin") ||
      request.headers.Get("access-control-request-method") != "POST") {
    return false;
  }
  std::string_view names = request.headers.Get("access-control-request-headers").value_or("");
  if (!WorkMeter::Spend((3 * request.headers.size()) + names.size())) return false;
  bool grpc_web = false;
  bool announced = false;
  while (!names.empty()) {
    const std::string_view name = http::NextItem(names);
    grpc_web |= http::EqualsIgnoringCase(name, "x-grpc-web");
    announced |= http::EqualsIgnoringCase(name, header);
  }
  return grpc_web && announced;
}

}  // namespace cuttle::routing
