#include "agent/translate/ingress/status.h"

#include "agent/translate/ingress/ingress.h"

namespace cuttle::translate::ingress {

std::vector<model::Address> PublishedAddresses(View&) { return {}; }

model::Status HostStatus(const ListenerGroup& group, model::Status) {
  return group.object->EmptyStatus();
}

}  // namespace cuttle::translate::ingress
