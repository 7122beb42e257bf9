#include "filters/forward_auth/grpc_check.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "filters/auth/certificate.h"
#include "filters/auth/service.h"
#include "filters/common/client_scheme.h"
#include "filters/common/http_text.h"
#include "filters/forward_auth/http_check.h"
#include "google/protobuf/unknown_field_set.h"
#include "utf8_validity.h"

namespace cuttle::filters::forward_auth {
namespace {

using google::protobuf::UnknownField;
using google::protobuf::UnknownFieldSet;

// A byte that says "not compressed", and the length.
constexpr size_t kFramePrefixBytes = 5;

std::string FramePrefix(size_t size) {
  return {'\0', static_cast<char>(size >> 24), static_cast<char>(size >> 16),
          static_cast<char>(size >> 8), static_cast<char>(size)};
}

// The encoding of a message is that of its fields, one after another.
std::string Bytes(int number, std::string_view value) {
  UnknownFieldSet set;
  set.AddLengthDelimited(number, value);
  std::string encoded;
  std::ignore = set.SerializeToString(&encoded);
  return encoded;
}

std::string Varint(int number, int64_t value) {
  UnknownFieldSet set;
  set.AddVarint(number, value);
  std::string encoded;
  std::ignore = set.SerializeToString(&encoded);
  return encoded;
}

// A server refuses a message whose strings are not UTF-8, and HTTP allows any byte.
std::string String(int number, std::string_view value) {
  if (utf8_range::IsStructurallyValid(value)) return Bytes(number, value);
  std::string ascii(value);
  std::ranges::replace_if(ascii, [](char c) { return !absl::ascii_isascii(c); }, '!');
  return Bytes(number, ascii);
}

// A message that has been received. One that is malformed reads as empty, and sets `*broken`.
class Message {
 public:
  Message(std::string_view encoded, bool* broken) : broken_(broken) {
    if (!fields_.ParseFromString(encoded)) *broken = true;
  }

  [[nodiscard]] std::vector<std::string_view> Repeated(int number) const {
    std::vector<std::string_view> values;
    for (const UnknownField* field : Find(number, UnknownField::TYPE_LENGTH_DELIMITED)) {
      values.push_back(field->length_delimited());
    }
    return values;
  }
  [[nodiscard]] bool Has(int number) const { return !Repeated(number).empty(); }
  [[nodiscard]] std::string_view Text(int number) const {
    return Has(number) ? Repeated(number).back() : "";
  }
  [[nodiscard]] uint64_t Number(int number) const {
    const std::vector<const UnknownField*> found = Find(number, UnknownField::TYPE_VARINT);
    return found.empty() ? 0 : found.back()->varint();
  }
  [[nodiscard]] Message Child(int number) const { return Parse(Text(number)); }
  [[nodiscard]] Message Parse(std::string_view encoded) const { return {encoded, broken_}; }
  void Refuse() const { *broken_ = true; }

 private:
  [[nodiscard]] std::vector<const UnknownField*> Find(int number, UnknownField::Type type) const {
    std::vector<const UnknownField*> found;
    for (int i = 0; i < fields_.field_count(); ++i) {
      const UnknownField& field = fields_.field(i);
      if (field.number() != number) continue;
      if (field.type() == type) {
        found.push_back(&field);
      } else {
        Refuse();
      }
    }
    return found;
  }

  UnknownFieldSet fields_;
  bool* broken_;
};

// AttributeContext.HttpRequest.
std::string HttpRequest(sdk::Exchange x, auth::Reading reading, const auth::HeaderList& headers,
                        std::string_view body) {
  const std::string target = TargetOf(x, reading.path);
  std::map<std::string_view, std::string> joined = {
      {":authority", std::string(x.Get(CUTTLE_AUTHORITY))},
      {":method", std::string(reading.method)},
      {":path", target},
      {":scheme", std::string(ClientScheme(x))},
  };
  for (const auto& [name, value] : headers) {
    const auto [entry, added] = joined.emplace(name, value);
    if (!added) absl::StrAppend(&entry->second, name == "cookie" ? "; " : ",", value);
  }

  const std::string_view protocol = x.Get(CUTTLE_PROTOCOL);
  std::string request = absl::StrCat(
      String(/*id*/ 1, x.request().Get("x-request-id").value_or("")),
      String(/*method*/ 2, reading.method), String(/*path*/ 4, target),
      String(/*host*/ 5, x.Get(CUTTLE_AUTHORITY)), String(/*scheme*/ 6, ClientScheme(x)),
      Varint(/*size*/ 9, body.empty() ? x.content_length() : std::ssize(body)),
      String(/*protocol*/ 10, protocol == "HTTP/2.0" ? "HTTP/2" : protocol));
  for (const auto& [name, value] : joined) {
    request += Bytes(/*headers*/ 3, String(/*key*/ 1, name) + String(/*value*/ 2, value));
  }
  if (!body.empty()) {
    if (utf8_range::IsStructurallyValid(body)) request += Bytes(/*body*/ 11, body);
    request += Bytes(/*raw_body*/ 12, body);
  }
  return request;
}

// Peer.address.
std::string Address(std::string_view ip, std::string_view port) {
  std::string socket = String(/*address*/ 2, ip);
  if (int number = 0; absl::SimpleAtoi(port, &number)) socket += Varint(/*port_value*/ 3, number);
  return Bytes(/*address*/ 1, Bytes(/*socket_address*/ 1, socket));
}

// As Envoy chooses it: the first URI, or else the first DNS name, or else the subject.
std::string PrincipalOf(std::string_view pem) {
  const auto names = auth::CertificateNames::OfFirst(pem);
  if (!names.uri_names.empty()) return names.uri_names.front();
  return names.dns_names.empty() ? names.subject : names.dns_names.front();
}

// google.protobuf.Timestamp.
std::string Now() {
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  const auto seconds = std::chrono::floor<std::chrono::seconds>(now);
  return Varint(/*seconds*/ 1, seconds.count()) + Varint(/*nanos*/ 2, (now - seconds).count());
}

// AttributeContext.Peer.
std::string Source(sdk::Exchange x) {
  std::string peer = Address(x.Get(CUTTLE_CLIENT_ADDRESS), /*port=*/"");

  constexpr std::string_view kEnd = "-----END CERTIFICATE-----\n";
  const std::string_view chain = x.Get(CUTTLE_CLIENT_CERTIFICATES);
  if (const size_t end = chain.find(kEnd); end != std::string_view::npos) {
    peer += String(/*certificate*/ 5, PercentEncode(chain.substr(0, end + kEnd.size())));
    // Anyone can put any name into a certificate that nobody checks.
    if (!x.Get(CUTTLE_CLIENT_VERIFIED).empty()) peer += String(/*principal*/ 4, PrincipalOf(chain));
  }
  return peer;
}

// Of a HeaderValueOption.
HeaderEdit::Action ActionOf(const Message& option) {
  if (option.Child(/*append*/ 2).Number(/*value*/ 1) != 0) return HeaderEdit::Action::kAdd;
  switch (option.Number(/*append_action*/ 3)) {
    case 1:
      return HeaderEdit::Action::kAddIfAbsent;
    case 3:
      return HeaderEdit::Action::kSetIfPresent;
    default:
      // Zero means "append" elsewhere in Envoy, but here it would keep a client's forgery.
      return HeaderEdit::Action::kSet;
  }
}

// A repeated HeaderValueOption.
HeaderEdits ReadEdits(const Message& parent, int number) {
  HeaderEdits edits;
  for (const std::string_view encoded : parent.Repeated(number)) {
    const Message option = parent.Parse(encoded);
    const Message header = option.Child(/*header*/ 1);
    HeaderEdit edit{absl::AsciiStrToLower(header.Text(/*key*/ 1)),
                    std::string(header.Text(header.Has(/*raw_value*/ 3) ? 3 : /*value*/ 2)),
                    ActionOf(option)};
    if (!IsEditableHeader(edit.name)) continue;
    if (!IsHeaderValue(edit.value)) parent.Refuse();
    if (edit.name == "set-cookie") edit.action = HeaderEdit::Action::kAdd;
    edits.push_back(std::move(edit));
  }
  return edits;
}

// OkHttpResponse.
Decision ReadAllowed(const Message& ok) {
  Decision decision;
  decision.allowed = true;
  decision.headers = ReadEdits(ok, /*headers*/ 2);
  for (const std::string_view name : ok.Repeated(/*headers_to_remove*/ 5)) {
    decision.headers.push_back({absl::AsciiStrToLower(name), "", HeaderEdit::Action::kRemove});
  }
  decision.response_headers = ReadEdits(ok, /*response_headers_to_add*/ 6);
  for (const std::string_view encoded : ok.Repeated(/*query_parameters_to_set*/ 7)) {
    const Message parameter = ok.Parse(encoded);
    decision.query_to_set.emplace_back(parameter.Text(/*key*/ 1), parameter.Text(/*value*/ 2));
  }
  for (const std::string_view name : ok.Repeated(/*query_parameters_to_remove*/ 8)) {
    decision.query_to_remove.emplace_back(name);
  }
  return decision;
}

// DeniedHttpResponse.
Decision ReadDenied(const Message& denied) {
  Decision decision;
  const uint64_t status = denied.Child(/*status*/ 1).Number(/*code*/ 1);
  if (status >= 200 && status <= 599) decision.status = static_cast<int>(status);
  for (HeaderEdit& edit : ReadEdits(denied, /*headers*/ 2)) {
    (edit.name == "set-cookie" ? decision.response_headers : decision.headers)
        .push_back(std::move(edit));
  }
  decision.body = denied.Text(/*body*/ 3);
  return decision;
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
  const std::string request = Bytes(/*http*/ 2, HttpRequest(x, reading, headers, body));
  std::string connection =
      Bytes(/*source*/ 1, Source(x)) +
      Bytes(/*destination*/ 2, Address(x.Get(CUTTLE_LOCAL_ADDRESS), x.Get(CUTTLE_LOCAL_PORT)));
  if (const std::string_view name = x.Get(CUTTLE_SERVER_NAME); !name.empty()) {
    connection += Bytes(/*tls_session*/ 12, String(/*sni*/ 1, name));
  }
  const std::string message = Bytes(
      /*attributes*/ 1, connection + Bytes(/*request*/ 4, Bytes(/*time*/ 1, Now()) + request));
  return {.method = "POST",
          .url = absl::StrCat("http://", x.Get(CUTTLE_AUTHORITY),
                              "/envoy.service.auth.v3.Authorization/Check"),
          .headers = {{"content-type", "application/grpc"}, {"te", "trailers"}},
          .body = FramePrefix(message.size()) + message,
          .flags = CUTTLE_CALL_TO_BACKEND | CUTTLE_CALL_HTTP2,
          .timeless_body = body.empty() ? connection + request : ""};
}

absl::StatusOr<Decision> ReadCheckResponse(const sdk::CallResult& result) {
  if (absl::Status status = GrpcStatus(result); !status.ok()) return status;
  const std::string_view message =
      result.body.substr(std::min(kFramePrefixBytes, result.body.size()));
  bool broken = !result.body.starts_with(FramePrefix(message.size()));
  const Message response(message, &broken);

  // An empty message has status OK by Protobuf's defaults. Only one that says so allows.
  const bool says_ok = response.Has(/*status*/ 1) ? response.Child(1).Number(/*code*/ 1) == 0
                                                  : response.Has(/*ok_response*/ 3);
  Decision decision = says_ok && !response.Has(/*denied_response*/ 2)
                          ? ReadAllowed(response.Child(/*ok_response*/ 3))
                          : ReadDenied(response.Child(/*denied_response*/ 2));
  if (broken) return absl::UnavailableError("its answer is not a valid CheckResponse");
  return decision;
}

}  // namespace cuttle::filters::forward_auth
