#include "agent/translate/ingress/guards/guards.h"

namespace cuttle::translate::ingress {

void AskForClientCertificates(Server&, PlannedListener&) {}
void AddGuards(Location&) {}

}  // namespace cuttle::translate::ingress
