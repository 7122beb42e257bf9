#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// What routes see of listeners. It holds only what they depend on, since all of them are translated
// again when it changes.
namespace cuttle::translate {

struct ParentListener {
  bool operator==(const ParentListener&) const = default;

  // The object that has it.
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
  bool clients_overruled = false;
  bool https = false;
  // It is HTTP or HTTPS.
  bool carries_requests = false;
  bool has_filters = false;
  // The rest is for a listener that is `implicit`: see ListenerGroup.
  std::optional<Problem> conflict;
  std::vector<Note> notes;
  // The Gateway whose wider listener it takes hosts from. Its routes get the policies of that.
  std::optional<model::ObjectKey> within;
};

// The listeners of one object.
struct Parent {
  bool operator==(const Parent&) const = default;

  model::ObjectKey gateway;
  std::optional<model::ObjectKey> client_certificate;
  bool client_certificate_broken = false;
  // Its proxies run in its namespace, whose tenant can read all that they are sent.
  bool dedicated = false;
  // Some listener is HTTPS. For a Gateway, those of its ListenerSets count.
  bool has_https = false;
  std::vector<ParentListener> listeners;
};

// Under this key View::FindParent gives every listener on the socket of the config file's
// `gateway.listen`, or null without one.
const model::ObjectKey& EdgeKey();

// Whether a listener's allowedRoutes let the route in. The edge's own listener has none: see
// MayUseEdge.
bool Admits(const ParentListener& listener, const model::Object& route, View& view);

// Those of a route's hostnames that overlap with the listener's. A route without hostnames has one
// that is empty, and stands for every host.
std::vector<std::string> Intersect(const std::vector<std::string>& hostnames,
                                   const ParentListener& listener);

// Whether every host that `name` fits also fits `pattern`. Either may be a wildcard, or empty for
// any host.
bool Covers(std::string_view pattern, std::string_view name);

// The hostnames that cover this one, from the most specific wildcard down to the empty one.
std::vector<std::string> WiderHostnames(const std::string& hostname);

}  // namespace cuttle::translate
