#pragma once

#include "proxy/tls/library.h"

namespace cuttle::tls {

// Has `context` seal session tickets with keys that belong to the process, so that a session
// resumes on any worker and after any swap. The keys never leave memory. Each is used for six
// hours and accepted for six more.
void UseSharedTicketKeys(SSL_CTX* context);

}  // namespace cuttle::tls
