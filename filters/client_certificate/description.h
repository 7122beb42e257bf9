#pragma once

#include <string>
#include <string_view>

namespace cuttle::filters::client_certificate {

// A certificate, spelt as in nginx's $ssl_client_* variables.
struct Description {
  // Of the first in `pem`, verified or not. All is empty if there is none.
  static Description Of(std::string_view pem);

  // As in RFC 2253, with all but printable ASCII escaped.
  std::string subject;
  std::string issuer;
  std::string serial;
  // SHA-1, in hex.
  std::string fingerprint;
  std::string not_before;
  std::string not_after;
  std::string pem;
  std::string escaped_pem;
};

}  // namespace cuttle::filters::client_certificate
