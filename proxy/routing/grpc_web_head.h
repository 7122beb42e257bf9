#pragma once

#include <optional>
#include <string_view>

#include "proxy/http/message.h"

// What routing must know of gRPC-Web. A gRPC rule forwards such a request as gRPC, so matches and
// guards have to judge the head in that form too. proxy/exchange/grpc_web.h translates the rest.
namespace cuttle::routing {

// A media type "application/grpc-web[-text][+format]".
struct GrpcWebType {
  // In any case, and with any parameters. Nothing for another type.
  static std::optional<GrpcWebType> Parse(std::string_view media_type);
  static std::optional<GrpcWebType> Of(const http::RequestHead& request);

  [[nodiscard]] std::string_view ToGrpc(http::Arena& arena) const {
    return arena.Join({"application/grpc", format});
  }

  // The body is base64.
  bool text = false;
  // Such as "+proto", or empty.
  std::string_view format;
};

// Turns the head of a request of this type into gRPC's.
void ToGrpcHead(const GrpcWebType& type, http::RequestHead& request, http::Arena& arena);

// Whether it is the CORS preflight of a gRPC-Web call that will have this header. The client
// libraries send X-Grpc-Web, which tells their preflights from those of other requests.
bool AnnouncesGrpcWebWith(const http::RequestHead& request, std::string_view header);

}  // namespace cuttle::routing
