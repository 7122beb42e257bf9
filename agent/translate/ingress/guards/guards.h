#pragma once

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/ingress/common/location.h"
#include "agent/translate/ingress/rewrites/variables.h"

// Who may pass: addresses, authentication, client certificates and limits.
namespace cuttle::translate::ingress {

OptionGroup GuardOptions();

// For the host's HTTPS listener.
void AskForClientCertificates(Server& server, PlannedListener& listener);

// `variables` are those that the location's snippets set.
void AddGuards(Location& location, const KnownVariables& variables);

}  // namespace cuttle::translate::ingress
