#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/options.h"

namespace cuttle::model {
struct StaticConfig;
}

namespace cuttle::translate {

struct BackendTls;
struct Parent;

// Something that only one route can have, such as a match on a listener, as a hash.
using Claim = uint64_t;

// All that a translation can know. The store notes every lookup, misses included, and runs the
// translation again when an answer changes. What is returned lives until the translation ends.
class View {
 public:
  using Objects = std::span<const model::ObjectPtr>;

  virtual ~View() = default;

  [[nodiscard]] virtual const Options& options() const = 0;

  // The config file. Without one, its defaults.
  virtual const model::StaticConfig& config() = 0;

  // Null if there is no such object.
  virtual const model::Object* Get(const model::ObjectKey& key) = 0;

  // The same for a Secret or ConfigMap, which the cluster is asked for if need be. If the answer is
  // not there yet, the store discards this translation.
  virtual const model::Object* Fetch(const model::ObjectKey& key) = 0;

  // Why the object could not be read, if that is why it is missing.
  virtual std::string_view Refusal(const model::ObjectKey& key) = 0;

  // Each of these lists is in the order of precedence.
  virtual Objects GrantsIn(const std::string& ns) = 0;
  virtual Objects SlicesOf(const model::ObjectKey& service) = 0;
  virtual Objects PoliciesOf(const model::ObjectKey& service) = 0;

  // Null unless this Gateway or ListenerSet is ours. For the config file's listener, see edge.h.
  virtual const Parent* FindParent(const model::ObjectKey& key) = 0;

  // For a policy of PoliciesOf. Null while its CAs are awaited, which discards this translation.
  virtual const BackendTls* FindBackendTls(const model::ObjectKey& policy) = 0;

  // Of the routes that make this claim, the one with precedence.
  virtual const model::Object* FirstClaimant(Claim claim) = 0;
};

}  // namespace cuttle::translate
