#include "agent/translate/ingress/rewrites/rewrites.h"

namespace cuttle::translate::ingress {

OptionGroup RewriteOptions() { return {"Paths, redirects and headers"}; }

}  // namespace cuttle::translate::ingress
