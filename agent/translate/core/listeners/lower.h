#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/translate/core/listeners/form.h"
#include "agent/translate/core/listeners/merge.h"
#include "agent/translate/core/output.h"

// The outcome for a Gateway or a ListenerSet: its resources, what routes see of it, and its status.
namespace cuttle::translate {

struct ParentListener {
  bool operator==(const ParentListener&) const = default;

  // The Gateway or the ListenerSet that has it.
  model::ObjectKey owner;
  std::string name;
  // The name of its resource: "Gateway/infra/edge/https".
  std::string resource;
  // Whether that resource is in the snapshot and takes routes. They are counted either way.
  bool published = false;
  int port = 0;
  std::string hostname;
  bool terminates_tls = false;
  std::vector<model::Kind> kinds;
  model::AllowedNamespaces namespaces;
  // See ListenerClients.
  bool guest = false;
};

// No more than routes depend on, since all of them are translated again when it changes.
struct Parent {
  bool operator==(const Parent&) const = default;

  model::ObjectKey gateway;
  std::optional<model::ObjectKey> client_certificate;
  bool client_certificate_broken = false;
  // Its proxies run in its namespace, whose tenant can read all that they are sent.
  bool dedicated = false;
  std::vector<ParentListener> listeners;
};

struct GroupResult {
  Parent parent;
  Output output;
};

// What the rest of the agent knows about one listener.
struct ListenerState {
  enum class Proxy : uint8_t {
    kPending,
    kServing,
    kPortUnavailable,
    kAddressUnavailable,
    kInvalid
  };

  int attached_routes = 0;
  Proxy proxy = Proxy::kPending;
  // The proxy's words for a failure.
  std::string message;
};

GroupResult TranslateGroup(const ListenerGroup& group, const Merged& merged,
                           const Options& options);

// `states` has one for each of the group's listeners.
model::Status GroupStatus(const ListenerGroup& group, const Merged& merged,
                          const std::vector<ListenerState>& states);

// The status of a dedicated OctopusGateway, from that of its defaults and that of its group.
model::Status WithProxies(model::Status defaults, const model::Status& group);

}  // namespace cuttle::translate
