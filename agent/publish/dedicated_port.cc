#include "agent/publish/dedicated_port.h"

#include <utility>

#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/model/contract.h"
#include "agent/publish/x509.h"

namespace cuttle::publish {

namespace {

// gRPC logs errors while a port has no certificate. Nobody trusts this one, and it vouches for
// nobody.
Credentials Placeholder() {
  const bssl::UniquePtr<EVP_PKEY> key = x509::NewKey();
  x509::Certificates own;
  own.push_back(x509::Issue(x509::kCa, key.get(), nullptr, key.get(), absl::Now()));
  return {x509::ToPem(own), x509::ToPem(key.get()), x509::ToPem(own)};
}

}  // namespace

DedicatedPort::DedicatedPort(kube::Cluster& cluster)
    : reviewer_(cluster, std::string(model::kTokenAudience)) {}

// The server waits for its calls, and some of those wait for a review.
DedicatedPort::~DedicatedPort() { reviewer_.Stop(); }

absl::StatusOr<std::unique_ptr<DedicatedPort>> DedicatedPort::Start(const std::string& address,
                                                                    const std::string& ns,
                                                                    kube::Cluster& cluster,
                                                                    Publisher& publisher) {
  std::unique_ptr<DedicatedPort> owned(new DedicatedPort(cluster));
  DedicatedPort& port = *owned;
  ABSL_ASSIGN_OR_RETURN(
      port.server_, Server::StartDedicated(
                        address, Placeholder(),
                        std::bind_front(&kube::TokenReviewer::Review, &port.reviewer_), publisher));

  port.secret_.emplace(
      cluster, port.catalog_,
      kube::Reflector::Options{
          .kind = model::InfoOf(model::Kind::kSecret),
          .ns = ns,
          .field_selector = absl::StrCat("metadata.name=", model::kAgentSecret),
          .on_change = [&port](const auto&, const model::Node* secret) { port.OnSecret(secret); },
          .on_list =
              [&port](const absl::Status& status) {
                LOG_IF(INFO, status.ok() && port.credentials().cas.empty())
                    << "dedicated proxies must wait until the operator has made the Secret "
                    << model::kAgentSecret;
              },
      });
  return owned;
}

Credentials DedicatedPort::credentials() const {
  const std::lock_guard lock(mutex_);
  return credentials_;
}

// Without the Secret, or with a broken one, the last good pair stays in use.
void DedicatedPort::OnSecret(const model::Node* secret) {
  if (secret == nullptr) return;
  Credentials read;
  for (const auto& [key, pem] : {std::pair("tls.crt", &read.certificate),
                                 std::pair("tls.key", &read.key), std::pair("ca.crt", &read.cas)}) {
    if (!absl::Base64Unescape((*secret)["data"][key].text, pem) ||
        !pem->starts_with("-----BEGIN")) {
      LOG(ERROR) << "Secret " << model::kAgentSecret << " is not used: its " << key
                 << " is not PEM";
      return;
    }
  }
  if (const absl::Status status = server_->SetCredentials(read); !status.ok()) {
    LOG(ERROR) << "Secret " << model::kAgentSecret << " is not used: " << status.message();
    return;
  }
  LOG(INFO) << "serving dedicated proxies with the certificate in Secret " << model::kAgentSecret;
  const std::lock_guard lock(mutex_);
  credentials_ = std::move(read);
}

}  // namespace cuttle::publish
