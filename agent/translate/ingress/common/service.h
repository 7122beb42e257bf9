#pragma once

#include <string_view>

#include "agent/translate/core/routes/form.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate::ingress {

// A backend of weight 1 for a port of a Service. As in ingress-nginx, `port` is that port's number,
// its name or its targetPort, and an empty one is the first. Without such a Service or port, the
// backend has no endpoints and `unresolved` says why. The same holds without a grant.
// `from.object` must outlive the backend.
BackendForm ServiceBackend(const Referrer& from, const model::ObjectKey& service,
                           std::string_view port, View& view, Problems& unresolved,
                           std::string_view protocol = "TCP");

// The same for a Service that the administrator has named, which needs no grant.
BackendForm TrustedServiceBackend(const Referrer& from, const model::ObjectKey& service,
                                  std::string_view port, View& view, Problems& unresolved,
                                  std::string_view protocol = "TCP");

}  // namespace cuttle::translate::ingress
