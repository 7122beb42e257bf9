#include "agent/translate/ingress/guards/guards.h"

namespace cuttle::translate::ingress {

OptionGroup GuardOptions() { return {"Guards"}; }

}  // namespace cuttle::translate::ingress
