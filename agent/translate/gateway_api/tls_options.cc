#include "agent/translate/gateway_api/tls_options.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "proxy/tls/validate.h"

namespace cuttle::translate::gateway_api {
namespace {

constexpr std::string_view kMinVersionOption = "cuttle.dev/min-tls-version";
constexpr std::string_view kAlpnOption = "cuttle.dev/alpn-protocols";
constexpr std::string_view kCipherSuitesOption = "cuttle.dev/cipher-suites";

// An empty value gives one empty item, and so does not pass for the default.
std::vector<std::string> SplitOption(std::string_view value, std::string_view separators) {
  std::vector<std::string> items = absl::StrSplit(value, absl::ByAnyChar(separators));
  for (std::string& item : items) absl::StripAsciiWhitespace(&item);
  return items;
}

absl::Status PlanTlsOption(std::string_view name, std::string_view value, PlannedListener& plan) {
  if (!plan.terminates_tls) return absl::InvalidArgumentError("it needs the mode Terminate");
  if (name == kMinVersionOption) {
    if (value != "1.2" && value != "1.3") {
      return absl::InvalidArgumentError(R"(it is neither "1.2" nor "1.3")");
    }
    plan.min_version = value == "1.2" ? v1::ListenerTls::VERSION_1_2 : v1::ListenerTls::VERSION_1_3;
    return absl::OkStatus();
  }
  if (name == kAlpnOption) {
    plan.alpn_protocols = SplitOption(value, ",");
    return tls::ValidateAlpnProtocols(plan.alpn_protocols,
                                      plan.protocol == v1::Listener::PROTOCOL_HTTPS);
  }
  if (name == kCipherSuitesOption) {
    plan.cipher_suites = SplitOption(value, ",:");
    return tls::ValidateCipherSuites(plan.cipher_suites);
  }
  return absl::InvalidArgumentError(absl::Substitute(
      "the options are $0, $1 and $2", kMinVersionOption, kAlpnOption, kCipherSuitesOption));
}

}  // namespace

void PlanTlsOptions(const model::Listener& spec, const std::string& field, const Exposure& exposure,
                    PlannedListener& plan) {
  for (const auto& [name, value] : spec.tls_options) {
    const absl::Status status = PlanTlsOption(name, value, plan);
    if (status.ok()) continue;
    plan.refused.push_back(
        {"UnsupportedValue",
         absl::Substitute("$0.tls.options: this setting of $1 is not supported ($2), so the "
                          "listener is not served. Correct it, or remove it.",
                          field, name, status.message())});
  }
  if (!exposure.only_tls13) return;
  if (plan.min_version == v1::ListenerTls::VERSION_1_2) {
    plan.refused.push_back(
        {"UnsupportedValue", absl::Substitute("$0.tls.options: $1 is 1.2 here and 1.3 on $2, so "
                                              "the listener is not served. Remove the option.",
                                              field, kMinVersionOption, exposure.service)});
  }
  plan.min_version = v1::ListenerTls::VERSION_1_3;
}

}  // namespace cuttle::translate::gateway_api
