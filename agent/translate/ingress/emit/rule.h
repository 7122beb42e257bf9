#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/view.h"
#include "agent/translate/ingress/emit/documents.h"

namespace cuttle::translate::ingress {

struct RuleToEmit {
  const model::Object& ingress;
  const RuleForm& form;
  // Of the route that gets it.
  std::string ns;
  // What messages call it.
  std::string label;
  // If set, a clause that says why it must be closed.
  absl::Status fault;
  // The Secret with the CAs of its host's clients.
  std::optional<model::ObjectKey> client_ca;
};

// All that its layers set. The result points into `form`.
policy::Effective SettingsOf(const RuleForm& form);

// A rule of an HTTPRoute, without its matches. It names its policies by ExtensionRef filters, so it
// answers 500 while one is missing. If it has a guard that cannot be expressed, it gets no backend,
// and so answers 500 too.
Emitted EmitRule(const RuleToEmit& rule, const EmitOptions& options, View& view,
                 Documents& documents);

}  // namespace cuttle::translate::ingress
