// The parts of an exchange that only a gRPC-Web request runs.

#include <string>
#include <utility>

#include "proxy/exchange/exchange.h"

namespace cuttle::exchange {

// It comes before the filters, so that a guard reads what the backend will. A request that has no
// route is told so in gRPC-Web too, as a gRPC client would be.
void Exchange::TranslateIfGrpcWeb(const Lookup& found) {
  if (found.match != nullptr ? !found.match->rule->grpc : found.refusal != http::Cause::kNoRoute) {
    return;
  }
  const std::optional<routing::GrpcWebType> type = routing::GrpcWebType::Of(request_->head);
  if (!type) return;
  grpc_web_ = std::make_unique<GrpcWeb>(*type, *request_, *client_, *responder_);
  client_ = grpc_web_.get();
  responder_ = grpc_web_.get();
}

bool Exchange::DecodeText(std::string_view text, bool end, std::string& out) {
  // A filter may be holding the answer to an earlier piece.
  if (grpc_web_->malformed()) return false;
  if (grpc_web_->Decode(text, end, out)) return true;
  FailWith(http::Cause::kMalformedRequest, GrpcWeb::kBadBase64);
  return false;
}

// What came before the rule was found is still as the client sent it.
bool Exchange::DecodeWaitingText() {
  if (!has_text_body()) return true;
  std::string* const waiting = chain_->request_lane().waiting_input();
  if (waiting != nullptr) return DecodeText(std::exchange(*waiting, {}), client_ended_, *waiting);
  // The filter has judged base64, and the backend would get something else.
  FailWith(http::Cause::kMalformedRequest,
           "A filter of the listener reads bodies, so gRPC-Web must be binary here.");
  return false;
}

}  // namespace cuttle::exchange
