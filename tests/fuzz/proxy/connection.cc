// A whole connection: codec, exchange, filters, pools, and the codec on the other side. Whatever a
// client and its backends say,
//
// - all that the gateway says is well-formed,
// - a backend gets only requests that were routed to it, with no identity that the client made up,
// - a message that arrives complete has the body of one that was sent complete.

#include <algorithm>
#include <iterator>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/proxy/forwarded.h"
#include "tests/fuzz/proxy/script.h"
#include "tests/fuzz/transcript.h"

namespace cuttle::fuzz {
namespace {

bool IsHttp2(std::string_view from_client) { return from_client.starts_with("PRI "); }

struct Dialogue {
  Transcript requests;
  Transcript responses;
};

Dialogue Read(std::string_view from_client, std::string_view from_server) {
  if (IsHttp2(from_client)) return {ReadHttp2(from_client), ReadHttp2(from_server)};
  Dialogue dialogue{ReadHttp1Requests(from_client)};
  dialogue.responses = ReadHttp1Responses(from_server, dialogue.requests.messages);
  // What follows an upgrade that was granted is not HTTP.
  const std::vector<Message>& responses = dialogue.responses.messages;
  if (!responses.empty() && responses.back().status == 101) {
    std::vector<Message>& requests = dialogue.requests.messages;
    const size_t answered = std::ranges::count(responses, false, &Message::interim);
    requests.resize(std::min(requests.size(), answered));
    dialogue.requests.malformed = false;
  }
  return dialogue;
}

// Over HTTP/1 a body is complete at its declared length, whatever its HTTP/2 stream does next.
bool HasBodyOf(const Message& received, const Message& sent) {
  if (sent.complete && sent.body == received.body) return true;
  return sent.content_length == std::ssize(received.body) && sent.body.starts_with(received.body);
}

bool HasGrpcStatus(const Message& message) {
  return std::ranges::count(message.trailers, "grpc-status", &Fields::value_type::first) > 0;
}

void CheckLength(const Message& message) {
  if (message.content_length == http::kUnknownLength) return;
  CHECK_LE(std::ssize(message.body), message.content_length) << message;
  // The answer to HEAD has a length and no body.
  if (message.complete && (message.status == 0 || !message.body.empty())) {
    CHECK_EQ(std::ssize(message.body), message.content_length) << message;
  }
}

void CheckForwarded(const Message& request, const Transcript& sent) {
  CheckForwardedHead(request, Gateway::kClientIp);
  if (!request.complete) return;
  const auto is_origin = [&](const Message& original) {
    return original.method == request.method && HasBodyOf(request, original);
  };
  CHECK(std::ranges::any_of(sent.messages, is_origin)) << request << "is none of" << sent;
}

void CheckAnswer(const Message& response, const Transcript& sent) {
  // The gateway has answers of its own, but no success with a body.
  if (!response.complete || response.status >= 300 || response.body.empty()) return;
  // gRPC says in its trailers that a body broke off.
  if (!response.Values("content-encoding").empty() || HasGrpcStatus(response)) return;
  const auto is_origin = [&](const Message& original) { return HasBodyOf(response, original); };
  CHECK(std::ranges::any_of(sent.messages, is_origin)) << response << "is none of" << sent;
}

void FuzzConnection(std::string_view script) {
  static Gateway& gateway = *new Gateway;
  const Outcome outcome = Play(script, gateway);
  const Dialogue front = Read(outcome.client.sent, outcome.client.received);

  Transcript answered;
  bool asked_service = false;
  for (const Conversation& backend : outcome.backends) {
    Dialogue back = Read(backend.received, backend.sent);
    CHECK(!back.requests.malformed) << absl::CEscape(backend.received);
    for (const Message& request : back.requests.messages) {
      CheckLength(request);
      if (!backend.service) CheckForwarded(request, front.requests);
    }
    for (Message& response : back.responses.messages) {
      response.complete |= response.until_close && backend.half_closed;
      answered.messages.push_back(std::move(response));
    }
    asked_service |= backend.service;
  }

  CHECK(!front.responses.malformed) << absl::CEscape(outcome.client.received);
  // The one more is the refusal of what could not be parsed.
  CHECK_LE(std::ranges::count(front.responses.messages, false, &Message::interim),
           std::ssize(front.requests.messages) + 1);
  for (const Message& response : front.responses.messages) {
    CheckLength(response);
    // A service may dictate any answer.
    if (!asked_service) CheckAnswer(response, answered);
  }
}

void FuzzHttp2Connection(std::string_view script) {
  using std::string_view_literals::operator""sv;
  FuzzConnection(
      absl::StrCat("@@&@@wPRI * HTTP/2.0\r\n\r\nSM\r\n\r\n@@f\4\0\0@@&@@f\4\1\0"sv, script));
}

const bool kConnectionRegistered = Register({"http1_connection", FuzzConnection}) &&
                                   Register({"http2_connection", FuzzHttp2Connection});

}  // namespace
}  // namespace cuttle::fuzz
