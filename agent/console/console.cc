#include "agent/console/console.h"

#include <functional>
#include <string_view>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "agent/console/assets.h"
#include "agent/inspect/inspector.h"
#include "common/ip.h"
#include "common/url.h"
#include "event2/buffer.h"
#include "event2/http.h"
#include "google/protobuf/json/json.h"

namespace cuttle::console {
namespace {

namespace json = google::protobuf::json;

constexpr std::pair<const char*, const char*> kHeaders[] = {
    // With Trusted Types and no policy, the page cannot turn a string into markup even by mistake.
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

constexpr std::pair<std::string_view, const char*> kTypes[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

struct Reply {
  int status;
  std::string body;
  const char* type = "text/plain; charset=utf-8";
};

// The address that "host" or "host:port" names if that is on loopback, and otherwise nothing. No
// name but localhost counts, as DNS can be made to give 127.0.0.1 for any.
std::string LoopbackOf(std::string_view authority) {
  if (!HostOf(authority)) return "";
  const std::string_view host = Url::Split(authority).host;
  if (absl::EqualsIgnoreCase(host, "localhost")) return "127.0.0.1";
  const std::optional<Ip> ip = Ip::Parse(host);
  return ip && ip->is_loopback() ? ip->ToString() : "";
}

template <typename Response>
Reply ToReply(const absl::StatusOr<Response>& response) {
  if (!response.ok()) {
    return {absl::IsUnavailable(response.status()) ? 503 : 400,
            std::string(response.status().message())};
  }
  Reply reply{.status = 200, .type = "application/json"};
  CHECK_OK(json::MessageToJsonString(*response, &reply.body,
                                     {.always_print_fields_with_no_presence = true}));
  return reply;
}

template <typename Request, typename Response>
Reply Call(inspect::Inspector& inspector,
           absl::StatusOr<Response> (inspect::Inspector::*method)(const Request&),
           std::string_view body) {
  Request request;
  if (!json::JsonStringToMessage(body, &request).ok()) {
    return {400, "The body is not the JSON of this method's request.\n"};
  }
  return ToReply((inspector.*method)(request));
}

Reply CallMethod(inspect::Inspector& inspector, std::string_view method, std::string_view body) {
  using inspect::Inspector;
  if (method == "Explain") return Call(inspector, &Inspector::Explain, body);
  if (method == "GetStatus") return Call(inspector, &Inspector::GetStatus, body);
  if (method == "ListRoutes") return Call(inspector, &Inspector::ListRoutes, body);
  if (method == "ListChanges") return ToReply<v1::ListChangesResponse>(inspector.ListChanges());
  return {404, "There is no such method.\n"};
}

Reply Answer(inspect::Inspector& inspector, evhttp_request* request) {
  const auto header = [request](const char* name) -> std::string_view {
    const char* value = evhttp_find_header(evhttp_request_get_input_headers(request), name);
    return value == nullptr ? "" : value;
  };
  // Any port will do, as a forwarded one need not be ours.
  if (LoopbackOf(header("Host")).empty()) {
    return {403, "Open the console as localhost, 127.0.0.1 or [::1].\n"};
  }
  const char* const target = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
  std::string_view path = target == nullptr ? "" : target;
  const evhttp_cmd_type method = evhttp_request_get_command(request);

  // A question is posted, though it changes nothing, so that a token in it stays out of URLs.
  if (absl::ConsumePrefix(&path, "/api/")) {
    if (!header("Origin").empty() && header("Origin") != absl::StrCat("http://", header("Host"))) {
      return {403, "Only the console's own page may ask.\n"};
    }
    if (method != EVHTTP_REQ_POST || !header("Content-Type").starts_with("application/json"))
      return {400, "Post JSON.\n"};
    evbuffer* const body = evhttp_request_get_input_buffer(request);
    return CallMethod(
        inspector, path,
        {reinterpret_cast<const char*>(evbuffer_pullup(body, -1)), evbuffer_get_length(body)});
  }
  if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD)
    return {400, "The console is read-only.\n"};
  const std::string_view name = path == "/" ? "index.html" : absl::StripPrefix(path, "/");
  for (const Asset& asset : Assets()) {
    for (const auto& [ending, type] : kTypes) {
      if (asset.name == name && name.ends_with(ending)) return {200, std::string(asset.text), type};
    }
  }
  return {404, "The console is at /.\n"};
}

void OnRequest(inspect::Inspector& inspector, evhttp_request* request) {
  const Reply reply = Answer(inspector, request);
  evkeyvalq* const headers = evhttp_request_get_output_headers(request);
  for (const auto& [name, value] : kHeaders) evhttp_add_header(headers, name, value);
  evhttp_add_header(headers, "Content-Type", reply.type);
  if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD) {
    evbuffer_add(evhttp_request_get_output_buffer(request), reply.body.data(), reply.body.size());
  }
  evhttp_send_reply(request, reply.status, nullptr, nullptr);
}

}  // namespace

absl::StatusOr<std::unique_ptr<LoopbackServer>> Serve(const std::string& address,
                                                      inspect::Inspector& inspector) {
  const std::string ip = LoopbackOf(address);
  const std::optional<HostPort> parts = HostPort::Split(address);
  if (ip.empty() || !parts) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", address,
                     "' is not on loopback. The console has no login, so give it an address such "
                     "as 127.0.0.1:9906, and forward that port"));
  }
  return LoopbackServer::Start(ip, parts->port, std::bind_front(OnRequest, std::ref(inspector)));
}

}  // namespace cuttle::console
