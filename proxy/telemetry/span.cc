#include "proxy/telemetry/span.h"

#include <algorithm>
#include <array>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace cuttle::telemetry {
namespace {

constexpr std::string_view kOtherMethod = "_OTHER";

}  // namespace

std::string SpanText(std::string_view text) {
  text = text.substr(0, 1024);
  const bool ascii = std::ranges::all_of(text, [](uint8_t c) { return c < 0x80; });
  return ascii ? std::string(text) : absl::CHexEscape(text);
}

std::string_view SpanMethod(const Record& record) {
  static constexpr auto kMethods = std::to_array<std::string_view>(
      {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PATCH", "TRACE"});
  return std::ranges::count(kMethods, record.method) > 0 ? record.method : kOtherMethod;
}

std::string SpanName(const Record& record) {
  if (!record.span_name.empty()) return SpanText(record.span_name);
  const std::string_view method = SpanMethod(record);
  return absl::StrCat(method == kOtherMethod ? "HTTP" : method, record.route.empty() ? "" : " ",
                      record.route);
}

void ForEachSpanAttribute(const Record& record,
                          absl::FunctionRef<void(const char* key, const SpanValue&)> visit) {
  const auto set = [&](const char* key, std::string_view value) {
    if (!value.empty()) visit(key, SpanText(value));
  };
  set("http.request.method", SpanMethod(record));
  set("url.scheme", record.scheme);
  set("url.path", record.path);
  set("server.address", record.host);
  set("client.address", record.client);
  set("user_agent.original", record.user_agent);
  set("cuttle.gateway", record.gateway);
  set("cuttle.route", record.route);
  set("cuttle.rule", record.rule);
  set("cuttle.backend", record.backend);
  set("cuttle.cause", record.cause);
  set("cuttle.filter", record.filter);
  if (record.status != 0) visit("http.response.status_code", record.status);
  if (record.attempts > 0) {
    set("cuttle.endpoint", record.endpoint.ToString());
    visit("cuttle.attempts", record.attempts);
  }
}

}  // namespace cuttle::telemetry
