#pragma once

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/ingress/common/server.h"

namespace cuttle::translate::ingress {

// Versions, cipher suites and ALPN, for a listener that terminates TLS.
void AddTlsOptions(Server& server, PlannedListener& listener);

// Says why a host that asks for `ssl-passthrough` does not get it.
void ReportUnusedPassthrough(Server& server);

}  // namespace cuttle::translate::ingress
