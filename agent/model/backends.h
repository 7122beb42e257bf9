#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/model/octopus.h"
#include "agent/model/ref.h"
#include "agent/model/status.h"

// The backends that are objects of their own, and the policies on backends. Each has the entries of
// its status that bear our controllerName as `recorded_ancestors`.
namespace cuttle::model {

struct SessionPersistence {
  bool operator==(const SessionPersistence&) const = default;

  // Of the cookie or the header. It may be empty.
  std::string name;
  bool header = false;
  std::string cookie_path;
  bool permanent = false;
  std::optional<Duration> lifetime;
};

// How a backend's certificate is checked.
struct TlsValidation {
  bool operator==(const TlsValidation&) const = default;

  std::string hostname;
  // With none, the system's.
  std::vector<Ref> cas;
  std::vector<std::string> dns_names;
  std::vector<std::string> uris;
};

struct BackendTlsPolicy {
  bool operator==(const BackendTlsPolicy&) const = default;

  std::vector<PolicyTarget> targets;
  TlsValidation validation;
  std::vector<ParentRef> recorded_ancestors;
};

struct RetryBudget {
  bool operator==(const RetryBudget&) const = default;

  int percent = 0;
  Duration interval{};
  int min_retries = 0;
  Duration min_interval{};
};

struct BackendTrafficPolicy {
  bool operator==(const BackendTrafficPolicy&) const = default;

  std::vector<PolicyTarget> targets;
  std::optional<RetryBudget> retry_budget;
  std::optional<SessionPersistence> session;
  std::vector<ParentRef> recorded_ancestors;
};

struct XBackend {
  bool operator==(const XBackend&) const = default;

  // One of the two is set.
  std::string hostname;
  StringMap selector;
  int port = 0;
  // Empty if unset.
  std::string protocol;
  std::optional<TlsValidation> tls;
  std::optional<Ref> client_certificate;
  std::optional<SessionPersistence> session;
  std::vector<ParentRef> recorded_ancestors;
};

// The service that chooses a pool's endpoint for each request.
struct EndpointPicker {
  bool operator==(const EndpointPicker&) const = default;

  Ref service;
  int port = 0;
  bool fail_open = false;
};

struct InferencePool {
  bool operator==(const InferencePool&) const = default;

  StringMap selector;
  std::vector<int> ports;
  bool h2c = false;
  std::optional<EndpointPicker> picker;
  std::vector<ParentRef> recorded_ancestors;
};

struct Pod {
  bool operator==(const Pod&) const = default;

  StringMap labels;
  std::string address;
  bool terminating = false;
};

// Those of a namespace that are ready. Versions of the list share the pods that are unchanged.
struct Pods {
  bool operator==(const Pods&) const = default;

  std::vector<std::shared_ptr<const Pod>> ready;
};

}  // namespace cuttle::model
