#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/translate/core/routes/form.h"
#include "agent/translate/ingress/common/server.h"
#include "agent/translate/ingress/common/snippet.h"

namespace cuttle::translate::ingress {

// A name and a text with nginx's variables.
struct Assignment {
  std::string name;
  std::string value;
};

// An `allow` or a `deny` of a snippet. The first that fits a request decides.
struct AddressRule {
  bool allow = false;
  // An address, a CIDR block, or "all".
  std::string range;
};

// A `limit_except`: for all other methods, its rules replace the location's.
struct MethodLimit {
  std::vector<std::string> except;
  std::vector<AddressRule> rules;
};

// A `location` block of a snippet.
struct SnippetLocation {
  v1::Match match;
  Directive directive;
  // Of the Ingress or the ConfigMap that has the snippet, and the option's name there.
  OptionReader source;
  std::string_view option;
};

// One `location` of nginx on its way to being a rule. The folders beside this one each add their
// part, in the order that rules.cc gives. It lives within one translation.
class Location {
 public:
  enum class Role : uint8_t {
    // A path of the Ingress.
    kPath,
    // The "/" of a host that has none. It gets the Ingress's annotations too.
    kDefault,
    // The rest have no backend. Of the annotations they get only those of the whole host.
    // It redirects "/a" to the path "/a/".
    kAddSlash,
    kSnippet,
    // It redirects every request to the `target` of its host.
    kWwwRedirect,
  };

  Location(Server& server, const model::Object& ingress, Role role);

  [[nodiscard]] bool forwards() const { return role == Role::kPath || role == Role::kDefault; }
  // The annotations if they have this option, and otherwise the ConfigMap.
  [[nodiscard]] OptionReader Inherited(std::string_view name) const {
    return annotations.Or(server.config, name);
  }

  // Gives the rule a setting of the schema. References and call-outs in it are checked with the
  // rights of the reader's source, or without one the Ingress's. Faults are reported at `option`.
  // Rules that get equal values from one source share one filter, and so its counts.
  void Set(std::string_view setting, model::Node value, const OptionReader& from,
           std::string_view option);
  // For a filter with no state, reference or secret. All rules with an equal value share it.
  void SetShared(std::string_view setting, model::Node value);

  // Resolves the settings into `rule`. What is wrong with them is added to the server's notes.
  void ResolveSettings();

  Server& server;
  View& view;
  const model::Object& ingress;
  const Role role;
  // The Ingress's, if it forwards.
  const OptionReader annotations;

  // As written, and where.
  std::string path = "/";
  std::string field = "spec";
  // Null for the controller's default backend.
  const model::IngressBackend* backend = nullptr;
  // For kPath.
  std::optional<model::IngressHost::Path> place;
  // For kSnippet.
  const SnippetLocation* block = nullptr;

  RuleForm rule;

  // From the snippets, for the guards.
  std::vector<AddressRule> address_rules;
  std::optional<MethodLimit> method_limit;
  // A snippet has `auth_request_set`, which reads the answer of the auth service.
  bool reads_auth_response = false;

  // From the other folders, for the filter that edits headers. They are evaluated once the guards
  // have passed a request. An empty value removes a header.
  std::vector<Assignment> variables;
  std::vector<Assignment> request_headers;

 private:
  struct Source {
    const model::Object* object;
    policy::Layer layer;
  };

  policy::Setting& Add(const model::Object& source, std::string_view setting, model::Node value);

  // The Ingress is the first.
  std::vector<Source> sources_;
};

}  // namespace cuttle::translate::ingress
