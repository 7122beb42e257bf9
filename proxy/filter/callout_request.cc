#include "proxy/filter/callout_request.h"

#include <cstddef>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "common/url.h"
#include "common/version.h"
#include "proxy/filter/text.h"
#include "proxy/http/target.h"

namespace cuttle::filter {
namespace {

// The struct of the first release ends here.
constexpr size_t kFirstCallSize = offsetof(cuttle_call, max_body_bytes) + sizeof(uint32_t);
static_assert(kFirstCallSize == sizeof(cuttle_call), "read a later field only if `size` covers it");

bool ReadUrl(std::string_view text, CalloutRequest& callout) {
  const Url url = Url::Split(text);
  upstream::Directory::Target& target = callout.target;
  target.tls = url.scheme == "https";
  const std::optional<uint16_t> port = url.ValidPort(target.tls ? 443 : 80);
  if ((!target.tls && url.scheme != "http") || !port || !http::IsValidQuery(url.target))
    return false;
  target.port = *port;
  target.host = url.host;

  http::Request& request = *callout.request;
  request.head.authority = request.arena.Copy(url.authority);
  request.head.SetTarget(request.arena.Join({url.target.starts_with('/') ? "" : "/", url.target}));
  return true;
}

}  // namespace

std::optional<CalloutRequest> CalloutRequest::From(const cuttle_call& call,
                                                   const CalloutPolicy& policy) {
  if (call.size < kFirstCallSize || HasUnknownFields(call) ||
      (call.flags & ~(CUTTLE_CALL_HTTP2 | CUTTLE_CALL_TO_BACKEND)) != 0) {
    return std::nullopt;
  }
  CalloutRequest callout{.request = std::make_unique<http::Request>(),
                         .body = std::string(View(call.body))};
  http::Arena& arena = callout.request->arena;
  http::RequestHead& head = callout.request->head;
  head.method = arena.Copy(View(call.method));
  if (!http::IsToken(head.method) || head.method == "CONNECT" ||
      !ReadUrl(View(call.url), callout)) {
    return std::nullopt;
  }
  bool states_length = !callout.body.empty() || (head.method != "GET" && head.method != "HEAD");
  for (const cuttle_header& header : std::span(call.headers, call.header_count)) {
    const std::string_view name = View(header.name);
    if (!http::IsToken(name) || !http::IsFieldValue(View(header.value))) return std::nullopt;
    // The codecs pass over those that describe a hop, and make "TE: trailers" their own.
    head.headers.Add(arena.Copy(name), arena.Copy(http::Trim(View(header.value))));
    states_length |= absl::EqualsIgnoreCase(name, "content-length");
  }
  if (states_length) head.content_length = std::ssize(callout.body);
  // Firewalls in front of identity providers refuse a request without one.
  if (!head.headers.Get("user-agent")) {
    head.headers.Add("User-Agent", arena.Join({"cuttle/", kVersion}));
  }

  if ((call.flags & CUTTLE_CALL_TO_BACKEND) != 0) {
    if (policy.backend == nullptr) return std::nullopt;
    callout.cluster = policy.backend;
  }
  callout.target.http2 = (call.flags & CUTTLE_CALL_HTTP2) != 0;
  callout.target.refuse_local = policy.refuse_local;
  if (callout.target.tls) callout.target.cas = policy.cas;
  if (call.timeout_ms != 0) callout.timeout = std::chrono::milliseconds(call.timeout_ms);
  if (call.max_body_bytes != 0) callout.max_body_bytes = call.max_body_bytes;
  return callout;
}

std::optional<CalloutRequest> CalloutRequest::ForStream(const cuttle_call& call,
                                                        const CalloutPolicy& policy) {
  if (call.size < kFirstCallSize || HasUnknownFields(call) || call.method.size != 0 ||
      call.body.size != 0) {
    return std::nullopt;
  }
  cuttle_call post = call;
  post.size = sizeof post;
  post.method = CUTTLE_STR("POST");
  post.flags |= CUTTLE_CALL_HTTP2;
  std::optional<CalloutRequest> callout = From(post, policy);
  if (!callout) return std::nullopt;
  http::RequestHead& head = callout->request->head;
  head.content_length = http::kUnknownLength;
  if (!head.headers.Has(http::Field::kContentType)) {
    head.headers.Add("content-type", "application/grpc");
  }
  head.headers.Add("te", "trailers");
  return callout;
}

std::string_view CalloutError(http::Cause cause) {
  return cause == http::Cause::kNoEndpoint ? "its host has no address that may be reached"
                                           : absl::StripSuffix(http::Describe(cause).text, ".\n");
}

}  // namespace cuttle::filter
