// Checks the client's certificate after the handshake, as nginx does, and describes it to the
// backend and to later filters. Unlike `mtls` it finds no principal.

#include <chrono>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "filters/auth/cache.h"
#include "filters/auth/gate.h"
#include "filters/auth/verifier.h"
#include "filters/client_certificate/description.h"
#include "filters/common/client_scheme.h"
#include "filters/common/entries.h"
#include "filters/variables/config.h"
#include "re2/re2.h"

namespace cuttle::filters::client_certificate {
namespace {

constexpr std::string_view kVerifyHeader = "ssl-client-verify";
constexpr std::string_view kSubjectHeader = "ssl-client-subject-dn";
constexpr std::string_view kIssuerHeader = "ssl-client-issuer-dn";
constexpr std::string_view kCertificateHeader = "ssl-client-cert";

// The client chooses a subject, and so how long a search of it takes.
constexpr size_t kMaxSubjectBytes = 4096;

// All that follows from one chain.
struct Finding {
  Description certificate;
  // "SUCCESS", "NONE" or "FAILED:reason".
  std::string verify = "NONE";
  // Why the request is refused, if it is.
  std::string_view fault;
  bool subject_fits = true;
};
using FindingPtr = std::shared_ptr<const Finding>;

class ClientCertificate : public Configured<ClientCertificate> {
 public:
  ClientCertificate(sdk::Config config, const ConfigReader& in)
      : trust_(auth::ReadTrust(in)),
        mode_(in.Enum<Mode>("mode", {{"required", Mode::kRequired},
                                     {"optional", Mode::kOptional},
                                     {"anyIssuer", Mode::kAnyIssuer}})),
        plain_http_(in.Enum<PlainHttp>("plainHttp", {{"refuse", PlainHttp::kRefuse},
                                                     {"redirect", PlainHttp::kRedirect},
                                                     {"allow", PlainHttp::kAllow}})),
        max_intermediates_(
            in.Int("maxIntermediates", auth::kMaxIntermediates, 0, auth::kMaxIntermediates)),
        subject_(variables::ReadRegex(in, "subjectRegex")),
        error_page_(variables::ReadHeaderText(in, "errorPage")),
        forward_certificate_(in.Bool("forwardCertificate", false)),
        format_(ReadErrorFormat(in)),
        cache_(in),
        tally_(config) {
    if (mode_ == Mode::kRequired) absent_.fault = "No required client certificate was sent";
    absent_.subject_fits = SubjectFits("");
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool /*end*/) const {
    const std::string_view pem = x.Get(CUTTLE_CLIENT_CERTIFICATES);
    if (pem.empty()) return WithoutCertificate(x);
    const auth::Digest digest = auth::DigestOf({pem});
    if (const std::optional<FindingPtr> known = cache_.Find(digest)) return Obey(x, **known);
    if (x.ShouldYield()) return sdk::kPause;

    const absl::StatusOr<auth::Certificate> verified =
        auth::Verify(trust_, pem, max_intermediates_);
    const auto finding = std::make_shared<const Finding>(Examine(pem, verified.status()));
    // Anybody can make up bad certificates, which must not push the good ones out.
    if (verified.ok()) cache_.Insert(digest, finding, 3 * pem.size(), verified->lifetime);
    return Obey(x, *finding);
  }

  sdk::Verdict OnResume(sdk::Exchange x) const { return OnRequestHead(x, /*end=*/false); }

  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const {
    for (const auto name : {kVerifyHeader, kSubjectHeader, kIssuerHeader, kCertificateHeader}) {
      x.request_trailers().Remove(name);
    }
    return sdk::kContinue;
  }

 private:
  enum class Mode { kRequired, kOptional, kAnyIssuer };
  enum class PlainHttp { kRefuse, kRedirect, kAllow };

  [[nodiscard]] bool SubjectFits(std::string_view subject) const {
    return subject_ == nullptr ||
           (subject.size() <= kMaxSubjectBytes && RE2::PartialMatch(subject, *subject_));
  }

  [[nodiscard]] Finding Examine(std::string_view pem, const absl::Status& verified) const {
    Finding finding{.certificate = Description::Of(pem), .verify = "SUCCESS"};
    if (!verified.ok()) {
      finding.verify = absl::StrCat("FAILED:", verified.message());
      if (mode_ != Mode::kAnyIssuer || !absl::IsNotFound(verified)) {
        finding.fault = "The client certificate is not valid";
      }
    }
    finding.subject_fits = finding.fault.empty() && SubjectFits(finding.certificate.subject);
    return finding;
  }

  [[nodiscard]] sdk::Verdict WithoutCertificate(sdk::Exchange x) const {
    if (absent_.fault.empty() || x.Get(CUTTLE_SCHEME) == "https") return Obey(x, absent_);
    if (plain_http_ == PlainHttp::kAllow) return Obey(x, {.subject_fits = absent_.subject_fits});
    // Behind a balancer that ends TLS, the redirect would lead back here.
    if (plain_http_ == PlainHttp::kRefuse || ClientScheme(x) == "https") return Obey(x, absent_);
    tally_.refused.Add();
    const std::string location =
        absl::StrCat("https://", x.Get(CUTTLE_HOST), x.Get(CUTTLE_ORIGINAL_TARGET));
    return x.Reply(308, {{"location", location}}, "");
  }

  [[nodiscard]] sdk::Verdict Obey(sdk::Exchange x, const Finding& finding) const {
    SetVariables(x, finding);
    if (!finding.fault.empty() || !finding.subject_fits) return Refuse(x, finding);
    tally_.allowed.Add();
    const auto send = [&](std::string_view name, std::string_view value) {
      return value.empty() ? x.request().Remove(name) : x.request().Set(name, value);
    };
    const Description& certificate = finding.certificate;
    const bool sent =
        send(kVerifyHeader, finding.verify) && send(kSubjectHeader, certificate.subject) &&
        send(kIssuerHeader, certificate.issuer) &&
        send(kCertificateHeader, forward_certificate_ ? certificate.escaped_pem : std::string());
    return sent ? sdk::kContinue : sdk::kFail;
  }

  [[nodiscard]] sdk::Verdict Refuse(sdk::Exchange x, const Finding& finding) const {
    tally_.refused.Add();
    if (finding.fault.empty()) {
      return ReplyError(x, format_, {403, "forbidden", "client certificate unauthorized"});
    }
    if (error_page_.empty()) return ReplyError(x, format_, {400, "bad_certificate", finding.fault});
    variables::Scope scope(x);
    const std::string location = variables::EscapeUrl(scope.Expand(error_page_));
    return scope.overflowed() ? sdk::kFail : x.Reply(302, {{"location", location}}, "");
  }

  static void SetVariables(sdk::Exchange x, const Finding& finding) {
    x.SetAttribute("var.ssl_client_verify", finding.verify);
    const Description& certificate = finding.certificate;
    if (certificate.pem.empty()) return;
    x.SetAttribute("var.ssl_client_s_dn", certificate.subject);
    x.SetAttribute("var.ssl_client_i_dn", certificate.issuer);
    x.SetAttribute("var.ssl_client_serial", certificate.serial);
    x.SetAttribute("var.ssl_client_fingerprint", certificate.fingerprint);
    x.SetAttribute("var.ssl_client_v_start", certificate.not_before);
    x.SetAttribute("var.ssl_client_v_end", certificate.not_after);
    x.SetAttribute("var.ssl_client_raw_cert", certificate.pem);
    x.SetAttribute("var.ssl_client_escaped_cert", certificate.escaped_pem);
  }

  crypto::Trust trust_;
  Mode mode_;
  PlainHttp plain_http_;
  int max_intermediates_;
  std::shared_ptr<const RE2> subject_;
  variables::Text error_page_;
  bool forward_certificate_;
  ErrorFormat format_;
  auth::Cache<FindingPtr> cache_;
  auth::Tally tally_;
  // For a client that has sent none.
  Finding absent_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) {
  return sdk::Describe<ClientCertificate>(host);
}

}  // namespace cuttle::filters::client_certificate
