#include "proxy/server/secrets.h"

#include <ctime>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "proxy/tls/validate.h"

namespace cuttle::proxy {

std::set<ResourceId> Secrets::Set(const std::string& name, const v1::Secret* secret) {
  if (secret != nullptr) {
    secrets_[name] = *secret;
  } else {
    secrets_.erase(name);
  }
  NoteExpiry(name, secret);
  const auto users = users_.find(name);
  return users == users_.end() ? std::set<ResourceId>() : users->second;
}

void Secrets::NoteExpiry(const std::string& name, const v1::Secret* secret) {
  std::optional<int64_t> not_after;
  if (secret != nullptr && !secret->private_key().empty()) {
    const auto info = tls::ValidateKeyPair(secret->certificates(), secret->private_key());
    if (info.ok()) not_after = info->not_after;
  }
  metrics_.SetCertificateExpiry(name, not_after);
  if (not_after && *not_after < std::time(nullptr)) {
    LOG(WARNING) << "the certificate of secret " << name
                 << " has expired. It is still served, but most peers will refuse it. Renew it.";
  }
}

void Secrets::Forget(const ResourceId& user) {
  const auto used = used_.extract(user);
  if (!used) return;
  for (const std::string& name : used.mapped()) {
    users_[name].erase(user);
    if (users_[name].empty()) users_.erase(name);
  }
}

tls::KeyPair Secrets::Find(const ResourceId& user, const std::string& name, absl::Status& problem) {
  users_[name].insert(user);
  used_[user].insert(name);
  const auto found = secrets_.find(name);
  if (found != secrets_.end()) return {found->second.certificates(), found->second.private_key()};
  problem.Update(absl::NotFoundError(absl::StrCat("secret '", name, "' is not in the snapshot")));
  return {};
}

absl::StatusOr<std::shared_ptr<const tls::ServerContext>> Secrets::ServerContext(
    const ResourceId& user, const v1::Listener& listener, absl::Status& skipped) {
  using ClientAuth = tls::ServerContext::ClientAuth;
  const v1::ListenerTls& tls = listener.tls();
  tls::ServerContext::Options options{
      .name = user.second,
      .client_auth = ClientAuth::kRequired,
      .tls13_only = tls.min_version() > v1::ListenerTls::VERSION_1_2,
      .http = listener.protocol() == v1::Listener::PROTOCOL_HTTPS,
      .alpn_protocols = {tls.alpn_protocols().begin(), tls.alpn_protocols().end()},
      .cipher_suites = {tls.cipher_suites().begin(), tls.cipher_suites().end()},
      .prefer_client_ciphers = tls.prefer_client_ciphers(),
      .tls12_only = tls.only_1_2(),
      .self_signed = tls.self_signed()};
  if (tls.client_auth() == v1::ListenerTls::CLIENT_AUTH_UNSPECIFIED)
    options.client_auth = ClientAuth::kNone;
  if (tls.client_auth() == v1::ListenerTls::CLIENT_AUTH_OPTIONAL)
    options.client_auth = ClientAuth::kOptional;

  for (const std::string& name : tls.certificates())
    options.certificates.push_back(Find(user, name, skipped));
  absl::Status missing_ca;
  for (const std::string& name : tls.client_cas())
    options.client_cas.push_back(Find(user, name, missing_ca).chain);
  if (!missing_ca.ok()) return missing_ca;
  return tls::ServerContext::Create(options, skipped);
}

absl::StatusOr<std::shared_ptr<const tls::ClientContext>> Secrets::ClientContext(
    const ResourceId& user, const v1::ClusterTls& tls) {
  tls::ClientContext::Options options{.server_name = tls.server_name(),
                                      .dns_names = {tls.dns_names().begin(), tls.dns_names().end()},
                                      .uris = {tls.uris().begin(), tls.uris().end()},
                                      .insecure = tls.insecure(),
                                      .omit_server_name = tls.omit_server_name(),
                                      .only_1_2 = tls.only_1_2(),
                                      .only_1_3 = tls.only_1_3()};
  options.cipher_suites = {tls.cipher_suites().begin(), tls.cipher_suites().end()};
  if (tls.has_max_intermediates()) options.max_intermediates = tls.max_intermediates();
  absl::Status missing;
  for (const std::string& name : tls.cas()) options.cas.push_back(Find(user, name, missing).chain);
  if (!tls.client_certificate().empty())
    options.client_certificate = Find(user, tls.client_certificate(), missing);
  if (!missing.ok()) return missing;
  return tls::ClientContext::Create(options);
}

}  // namespace cuttle::proxy
