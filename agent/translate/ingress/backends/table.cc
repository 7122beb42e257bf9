#include "agent/translate/ingress/backends/backends.h"

namespace cuttle::translate::ingress {

OptionGroup BackendOptions() { return {"Backends"}; }

}  // namespace cuttle::translate::ingress
