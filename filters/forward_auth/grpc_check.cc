#include "filters/forward_auth/grpc_check.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/grpc_frame.h"
#include "common/url.h"
#include "filters/auth/certificate.h"
#include "filters/auth/service.h"
#include "filters/common/client_scheme.h"
#include "filters/common/http_text.h"
#include "filters/envoy/ext_authz.pb.h"
#include "filters/forward_auth/http_check.h"
#include "google/protobuf/util/time_util.h"
#include "utf8_validity.h"

namespace cuttle::filters::forward_auth {
namespace {

using envoy::HeaderValueOption;

// A server refuses a message whose strings are not UTF-8, and HTTP allows any byte.
std::string AsUtf8(std::string_view value) {
  std::string text(value);
  if (utf8_range::IsStructurallyValid(text)) return text;
  std::ranges::replace_if(text, [](char c) { return !absl::ascii_isascii(c); }, '!');
  return text;
}

void DescribeRequest(sdk::Exchange x, auth::Reading reading, const auth::HeaderList& headers,
                     std::string_view body, ext_authz::HttpRequest& http) {
  const std::string_view protocol = x.Get(CUTTLE_PROTOCOL);
  http.set_id(AsUtf8(x.request().Get("x-request-id").value_or("")));
  http.set_method(reading.method);
  http.set_path(AsUtf8(TargetOf(x, reading.path)));
  http.set_host(AsUtf8(x.Get(CUTTLE_AUTHORITY)));
  http.set_scheme(AsUtf8(ClientScheme(x)));
  http.set_protocol(protocol == "HTTP/2.0" ? "HTTP/2" : protocol);
  http.set_size(body.empty() ? x.content_length() : std::ssize(body));
  http.set_raw_body(body);
  if (utf8_range::IsStructurallyValid(body)) http.set_body(body);

  std::map<std::string_view, std::string> joined = {{":authority", http.host()},
                                                    {":method", http.method()},
                                                    {":path", http.path()},
                                                    {":scheme", http.scheme()}};
  for (const auto& [name, value] : headers) {
    const auto [entry, added] = joined.emplace(name, value);
    if (!added) absl::StrAppend(&entry->second, name == "cookie" ? "; " : ",", value);
  }
  for (const auto& [name, value] : joined) {
    ext_authz::KeyValue& header = *http.add_headers();
    header.set_key(name);
    header.set_value(AsUtf8(value));
  }
}

void SetAddress(std::string_view ip, std::string_view port, ext_authz::Peer& peer) {
  ext_authz::Peer::SocketAddress& socket = *peer.mutable_address()->mutable_socket_address();
  socket.set_address(ip);
  if (uint32_t number = 0; absl::SimpleAtoi(port, &number)) socket.set_port_value(number);
}

// As Envoy chooses it: the first URI, or else the first DNS name, or else the subject.
std::string PrincipalOf(std::string_view pem) {
  const auto names = auth::CertificateNames::OfFirst(pem);
  if (!names.uri_names.empty()) return names.uri_names.front();
  return names.dns_names.empty() ? names.subject : names.dns_names.front();
}

void DescribeClient(sdk::Exchange x, ext_authz::Peer& client) {
  SetAddress(x.Get(CUTTLE_CLIENT_ADDRESS), /*port=*/"", client);
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----\n";
  const std::string_view chain = x.Get(CUTTLE_CLIENT_CERTIFICATES);
  const size_t end = chain.find(kEnd);
  if (end == std::string_view::npos) return;
  client.set_certificate(PercentEncode(chain.substr(0, end + kEnd.size())));
  // Anyone can put any name into a certificate that nobody checks.
  if (!x.Get(CUTTLE_CLIENT_VERIFIED).empty()) client.set_principal(AsUtf8(PrincipalOf(chain)));
}

HeaderEdits ReadEdits(const google::protobuf::RepeatedPtrField<HeaderValueOption>& options) {
  HeaderEdits edits;
  for (const HeaderValueOption& option : options) {
    HeaderEdit edit = HeaderEdit::From(option);
    if (edit.name == "set-cookie") edit.action = HeaderEdit::Action::kAdd;
    if (IsEditableHeader(edit.name)) edits.push_back(std::move(edit));
  }
  return edits;
}

Decision ReadAllowed(const ext_authz::OkHttpResponse& ok) {
  Decision decision;
  decision.allowed = true;
  decision.headers = ReadEdits(ok.headers());
  for (const std::string& name : ok.headers_to_remove()) {
    decision.headers.push_back({absl::AsciiStrToLower(name), "", HeaderEdit::Action::kRemove});
  }
  decision.response_headers = ReadEdits(ok.response_headers_to_add());
  for (const ext_authz::KeyValue& parameter : ok.query_parameters_to_set()) {
    decision.query_to_set.emplace_back(parameter.key(), parameter.value());
  }
  decision.query_to_remove.assign(ok.query_parameters_to_remove().begin(),
                                  ok.query_parameters_to_remove().end());
  return decision;
}

Decision ReadDenied(const ext_authz::DeniedHttpResponse& denied) {
  Decision decision;
  const int status = denied.status().code();
  if (status >= 200 && status <= 599) decision.status = status;
  for (HeaderEdit& edit : ReadEdits(denied.headers())) {
    (edit.name == "set-cookie" ? decision.response_headers : decision.headers)
        .push_back(std::move(edit));
  }
  decision.body = denied.body();
  return decision;
}

// An empty message has status OK by Protobuf's defaults. So has one whose status or denial is of
// the wrong type, which Protobuf takes for an unknown field. Only one that says so allows.
bool Allows(const ext_authz::CheckResponse& response) {
  const google::protobuf::UnknownFieldSet& unknown = response.unknown_fields();
  for (int i = 0; i < unknown.field_count(); ++i) {
    if (unknown.field(i).number() <= ext_authz::CheckResponse::kOkResponseFieldNumber) return false;
  }
  if (response.has_denied_response()) return false;
  if (!response.has_status()) return response.has_ok_response();
  return response.status().code() == 0 && response.status().unknown_fields().empty();
}

absl::Status GrpcStatus(const sdk::CallResult& result) {
  if (result.status != 200) return auth::CallFault(result);
  for (const sdk::Header& header : result.headers) {
    int code = 0;
    if (absl::EqualsIgnoreCase(header.name, "grpc-status") &&
        absl::SimpleAtoi(header.value, &code)) {
      if (code == 0) return absl::OkStatus();
      return absl::UnavailableError(absl::StrCat("it answered gRPC status ", code));
    }
  }
  return absl::UnavailableError("its answer has no gRPC status");
}

}  // namespace

Question CheckRequest(sdk::Exchange x, auth::Reading reading, const auth::HeaderList& headers,
                      std::string_view body) {
  ext_authz::CheckRequest check;
  ext_authz::AttributeContext& context = *check.mutable_attributes();
  DescribeClient(x, *context.mutable_source());
  SetAddress(x.Get(CUTTLE_LOCAL_ADDRESS), x.Get(CUTTLE_LOCAL_PORT), *context.mutable_destination());
  if (const std::string_view name = x.Get(CUTTLE_SERVER_NAME); !name.empty()) {
    context.mutable_tls_session()->set_sni(AsUtf8(name));
  }
  DescribeRequest(x, reading, headers, body, *context.mutable_request()->mutable_http());
  std::string timeless = body.empty() ? check.SerializeAsString() : "";
  *context.mutable_request()->mutable_time() =
      google::protobuf::util::TimeUtil::NanosecondsToTimestamp(absl::GetCurrentTimeNanos());
  return {.method = "POST",
          .url = absl::StrCat("http://", x.Get(CUTTLE_AUTHORITY),
                              "/envoy.service.auth.v3.Authorization/Check"),
          .headers = {{"content-type", "application/grpc"}, {"te", "trailers"}},
          .body = ToGrpcBody(check),
          .flags = CUTTLE_CALL_TO_BACKEND | CUTTLE_CALL_HTTP2,
          .timeless_body = std::move(timeless)};
}

absl::StatusOr<Decision> ReadCheckResponse(const sdk::CallResult& result) {
  ABSL_RETURN_IF_ERROR(GrpcStatus(result));
  ext_authz::CheckResponse response;
  if (ParseGrpcBody(result.body, response)) {
    Decision decision = Allows(response) ? ReadAllowed(response.ok_response())
                                         : ReadDenied(response.denied_response());
    const auto valid = [](const HeaderEdit& edit) { return IsHeaderValue(edit.value); };
    if (std::ranges::all_of(decision.headers, valid) &&
        std::ranges::all_of(decision.response_headers, valid)) {
      return decision;
    }
  }
  return absl::UnavailableError("its answer is not a valid CheckResponse");
}

}  // namespace cuttle::filters::forward_auth
