#include "agent/translate/ingress/listeners/listeners.h"

namespace cuttle::translate::ingress {

OptionGroup ListenerOptions() { return {"Listeners and telemetry"}; }

}  // namespace cuttle::translate::ingress
