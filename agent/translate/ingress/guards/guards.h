#pragma once

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/ingress/common/location.h"

// Who may pass: addresses, authentication, client certificates and limits.
namespace cuttle::translate::ingress {

OptionGroup GuardOptions();

// For the host's HTTPS listener.
void AskForClientCertificates(Server& server, PlannedListener& listener);

void AddGuards(Location& location);

}  // namespace cuttle::translate::ingress
