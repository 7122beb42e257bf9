#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "common/json.h"
#include "filters/auth/path_patterns.h"
#include "filters/common/config_reader.h"
#include "filters/common/error_reply.h"
#include "filters/common/principal.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::auth {

using HeaderList = std::vector<std::pair<std::string, std::string>>;

// "true" from a sufficient filter that admits the request, to the end of its group.
inline constexpr std::string_view kSettledAttribute = "auth.settled";

// A principal in the forms in which a request carries it, so that admitting one formats nothing.
struct Identity {
  [[nodiscard]] size_t bytes() const;

  std::string id;
  std::string principal;
  std::string claims;
  std::string authenticated_by;
  // An empty value stands for no header.
  HeaderList headers;
};
using IdentityPtr = std::shared_ptr<const Identity>;

// Counts what a filter decides.
struct Tally {
  explicit Tally(sdk::Config config);

  sdk::Metric allowed;
  sdk::Metric refused;
};

// What all authentication filters do alike: the keys that they share, and every way out of the
// filter. A filter judges the credentials, and never continues a request except through this:
//
//   if (gate_.Exempts(x)) return sdk::kContinue;
//   if (key.empty()) return gate_.Absent(x);
//   return good ? gate_.Admit(x, *identity) : gate_.Refuse(x, "Invalid API key");
class Gate {
 public:
  enum class Failure { kNoCredentials, kBadCredentials };

  // `challenge` is for WWW-Authenticate, and may be empty.
  Gate(sdk::Config config, const ConfigReader& in, std::string_view id, std::string challenge);

  // While the config is read: this header is the filter's to set, and no client's.
  void Own(std::string header);
  // The same for one that carries the client's credentials. It goes even if an earlier filter has
  // removed the client's copy, since that may have been withheld from it.
  void Consume(std::string header) { consumed_.push_back(std::move(header)); }

  [[nodiscard]] ErrorFormat error_format() const { return error_format_; }
  // If not, the filter only admits or refuses: Admit introduces nobody.
  [[nodiscard]] bool finds_principal() const { return finds_principal_; }
  [[nodiscard]] const std::string& provider() const { return provider_; }
  [[nodiscard]] const std::string& authenticated_by() const { return authenticated_by_; }

  // The provider and the attributes are filled in here. The error is fit for the client. `tenant`
  // is the namespace whose own service has named the principal, if any.
  [[nodiscard]] absl::StatusOr<IdentityPtr> Identify(Principal principal, const json::Node& claims,
                                                     std::string_view tenant = "") const;

  // Whether the request goes on unchecked: for its path, or as a sufficient filter has admitted it.
  [[nodiscard]] bool Exempts(sdk::Exchange x) const;
  // Whether it goes on in spite of the failure. If not, the caller must reply.
  [[nodiscard]] bool Tolerates(sdk::Exchange x, Failure failure) const;

  [[nodiscard]] sdk::Verdict Admit(sdk::Exchange x, const Identity& identity) const;
  // The two halves of Admit, for a filter that sets headers of its own in between.
  void Accept(sdk::Exchange x) const;
  [[nodiscard]] static sdk::Verdict Introduce(sdk::Exchange x, const Identity& identity);

  [[nodiscard]] sdk::Verdict Absent(sdk::Exchange x) const;
  [[nodiscard]] sdk::Verdict Refuse(sdk::Exchange x, std::string_view message) const;
  [[nodiscard]] sdk::Verdict ServiceFailed(sdk::Exchange x) const;

  [[nodiscard]] sdk::Verdict CleanTrailers(sdk::Exchange x) const;

 private:
  enum class Mode { kRequired, kOptional, kSufficient };

  void RemoveClientCopies(sdk::Exchange x) const;

  std::string provider_;
  std::string authenticated_by_;
  std::string challenge_;
  Mode mode_;
  bool finds_principal_;
  ErrorFormat error_format_;
  PathPatterns skip_paths_;
  std::string principal_header_;
  std::string roles_header_;
  std::string scopes_header_;
  HeaderList claim_headers_;  // Each with its claim's name.
  std::vector<std::string> owned_;
  std::string owned_list_;  // The same, joined by commas.
  std::vector<std::string> consumed_;
  Tally tally_;
};

}  // namespace cuttle::filters::auth
