#include "agent/publish/certificates.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "agent/publish/x509.h"
#include "common/file.h"
#include "openssl/err.h"
#include "openssl/x509v3.h"

namespace cuttle::publish {
namespace {

namespace fs = std::filesystem;

using x509::ExpiresBy;
using x509::IsOurs;

struct Profile {
  std::string_view file;
  mode_t key_mode;
  x509::Profile certificate;
};

constexpr Profile kCa = {"ca", 0600, x509::kCa};
constexpr Profile kAgent = {"agent",
                            0600,
                            {model::kAgentName, x509::kLeafLife, "serverAuth",
                             "DNS:cuttle-agent,DNS:localhost,IP:127.0.0.1,IP:::1"}};
// The proxy may run as another user of the same group.
constexpr Profile kProxy = {
    "proxy", 0640, {model::kProxyName, x509::kLeafLife, "clientAuth", "DNS:cuttle-proxy"}};

// NAME.crt and NAME.key. Either may be missing.
struct Pair {
  fs::path certificate_path;
  fs::path key_path;
  x509::Certificates certificates;
  bssl::UniquePtr<EVP_PKEY> key;

  [[nodiscard]] X509* CertificateOfKey() const {
    for (const bssl::UniquePtr<X509>& certificate : certificates) {
      if (key && X509_check_private_key(certificate.get(), key.get()) == 1)
        return certificate.get();
    }
    return nullptr;
  }
};

absl::Status Unusable(const fs::path& path, std::string_view fault) {
  return absl::FailedPreconditionError(
      absl::StrCat(path.native(), " ", fault, ". Replace it, or remove it to have one made."));
}

absl::StatusOr<Pair> Load(const fs::path& directory, const Profile& profile) {
  Pair pair{.certificate_path = directory / absl::StrCat(profile.file, ".crt"),
            .key_path = directory / absl::StrCat(profile.file, ".key")};
  if (const absl::StatusOr<std::string> pem = ReadFile(pair.certificate_path); pem.ok()) {
    pair.certificates = x509::ReadCertificates(*pem);
    if (pair.certificates.empty())
      return Unusable(pair.certificate_path, "is not a PEM certificate");
  } else if (!absl::IsNotFound(pem.status())) {
    return pem.status();
  }
  if (const absl::StatusOr<std::string> pem = ReadFile(pair.key_path); pem.ok()) {
    pair.key = x509::ReadKey(*pem);
    if (!pair.key) return Unusable(pair.key_path, "is not an unencrypted PEM key");
  } else if (!absl::IsNotFound(pem.status())) {
    return pem.status();
  }
  return pair;
}

absl::Status SaveKey(const Pair& pair, const Profile& profile) {
  return ReplaceFile(pair.key_path, x509::ToPem(pair.key.get()), profile.key_mode);
}

absl::Status SaveCertificates(const Pair& pair) {
  absl::Status status = ReplaceFile(pair.certificate_path, x509::ToPem(pair.certificates), 0644);
  LOG_IF(INFO, status.ok()) << "issued " << pair.certificate_path.native();
  return status;
}

absl::Status RenewCa(Pair& ca, absl::Time now) {
  if (ca.certificates.empty() && ca.key) {
    return Unusable(ca.key_path, "has no ca.crt beside it");
  }
  const X509* current = ca.CertificateOfKey();
  if (!std::ranges::all_of(ca.certificates, IsOurs)) {
    if (ca.key && current == nullptr) return Unusable(ca.key_path, "does not belong to ca.crt");
    return absl::OkStatus();
  }
  if (current != nullptr && !x509::IsDue(current, kCa.certificate, now)) return absl::OkStatus();

  ca.key = x509::NewKey();
  std::erase_if(ca.certificates, [now](const auto& old) { return ExpiresBy(old.get(), now); });
  ca.certificates.push_back(x509::Issue(kCa.certificate, ca.key.get(), nullptr, ca.key.get(), now));
  // Trust comes first. If the key is then lost to a crash, the next run starts over.
  ABSL_RETURN_IF_ERROR(SaveCertificates(ca));
  return SaveKey(ca, kCa);
}

absl::Status RenewLeaf(Pair& leaf, const Profile& profile, const Pair& ca, absl::Time now) {
  X509* const issuer = ca.CertificateOfKey();
  if (issuer == nullptr || !std::ranges::all_of(leaf.certificates, IsOurs)) return absl::OkStatus();
  if (X509* current = leaf.CertificateOfKey(); current != nullptr &&
                                               !x509::IsDue(current, profile.certificate, now) &&
                                               X509_verify(current, ca.key.get()) == 1) {
    return absl::OkStatus();
  }

  // The key is kept, so that one rename renews the pair and no reader sees half of it.
  if (!leaf.key) {
    leaf.key = x509::NewKey();
    ABSL_RETURN_IF_ERROR(SaveKey(leaf, profile));
  }
  bssl::UniquePtr<X509> certificate =
      x509::Issue(profile.certificate, leaf.key.get(), issuer, ca.key.get(), now);
  if (!certificate) return Unusable(ca.key_path, "cannot sign certificates");
  leaf.certificates.clear();
  leaf.certificates.push_back(std::move(certificate));
  return SaveCertificates(leaf);
}

absl::Status CheckAgent(const Pair& agent, absl::Time now) {
  if (agent.certificates.empty()) {
    return absl::FailedPreconditionError(
        absl::StrCat(agent.certificate_path.native(),
                     " is missing. Add it and agent.key, or add ca.key to have them made."));
  }
  X509* const certificate = agent.certificates.front().get();
  if (certificate != agent.CertificateOfKey()) {
    return Unusable(agent.certificate_path, "lacks its key in agent.key");
  }
  if (X509_check_host(certificate, model::kAgentName.data(), model::kAgentName.size(), 0,
                      nullptr) != 1) {
    return Unusable(agent.certificate_path, absl::StrCat("lacks the DNS name ", model::kAgentName));
  }
  if (ExpiresBy(certificate, now)) return Unusable(agent.certificate_path, "has expired");
  return absl::OkStatus();
}

}  // namespace

absl::Status RenewCertificates(const fs::path& directory, absl::Time now) {
  std::error_code error;
  fs::create_directories(directory, error);
  const int lock = open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0) {
    return absl::ErrnoToStatus(error ? error.value() : errno, "cannot use " + directory.native());
  }
  const absl::Cleanup finish = [lock] {
    close(lock);
    ERR_clear_error();
  };
  flock(lock, LOCK_EX);

  ABSL_ASSIGN_OR_RETURN(Pair ca, Load(directory, kCa));
  ABSL_ASSIGN_OR_RETURN(Pair agent, Load(directory, kAgent));
  ABSL_ASSIGN_OR_RETURN(Pair proxy, Load(directory, kProxy));

  if (ca.certificates.empty() && !(std::ranges::all_of(agent.certificates, IsOurs) &&
                                   std::ranges::all_of(proxy.certificates, IsOurs))) {
    return absl::FailedPreconditionError(absl::StrCat(
        ca.certificate_path.native(), " is missing. Add the CA of the certificates beside it."));
  }
  ABSL_RETURN_IF_ERROR(RenewCa(ca, now));
  ABSL_RETURN_IF_ERROR(RenewLeaf(agent, kAgent, ca, now));
  ABSL_RETURN_IF_ERROR(RenewLeaf(proxy, kProxy, ca, now));
  return CheckAgent(agent, now);
}

}  // namespace cuttle::publish
