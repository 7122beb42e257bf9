#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/ingress/common/options.h"

namespace cuttle::translate::ingress {

// The annotations that hold for every path of a host. Each comes from the oldest Ingress that sets
// it, and so do those that qualify it, as auth-tls-verify-depth does auth-tls-secret.
inline constexpr std::string_view kHostWideAnnotations[] = {
    "app-root",         "auth-tls-secret", "from-to-www-redirect",
    "proxy-ssl-secret", "server-alias",    "server-snippet",
    "ssl-ciphers",      "ssl-passthrough", "ssl-prefer-server-ciphers"};

// Whether the Ingress is of a class that we serve.
bool IsServed(const model::Object& ingress, View& view);

// ingress-nginx's order: by age, and then the greater "namespace/name" first.
bool IsOlder(const model::Object& a, const model::Object& b);

// ingress-nginx's ConfigMap. If it is named and cannot be read, a note closes all paths, since it
// may hold guards.
OptionReader ReadControllerConfig(View& view, std::vector<Note>& notes);

// One host, as a `server` block of nginx. It lives within one translation.
struct Server {
  // `object` is an IngressHost.
  Server(const model::Object& object, View& view);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  [[nodiscard]] OptionReader AnnotationsOf(const model::Object* ingress) {
    return {ingress, view, notes};
  }
  // Those of the Ingress that sets this one of kHostWideAnnotations. Empty if none does.
  [[nodiscard]] OptionReader HostWide(std::string_view annotation);

  // Some Ingress of the host has a `tls` section, usable or not.
  [[nodiscard]] bool has_tls() const { return !host.certificates.empty(); }

  View& view;
  // Exact, a wildcard, or model::kDefaultHost.
  const std::string& hostname;
  const model::IngressHost& host;
  // What all of its readers have found.
  std::vector<Note> notes;
  const OptionReader config;
};

}  // namespace cuttle::translate::ingress
