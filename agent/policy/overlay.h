#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/document.h"
#include "agent/model/kind.h"
#include "agent/model/octopus.h"
#include "common/hashed_string.h"

// Lays policies over each other, as GEP-713 has it. A policy is one or two layers, a layer holds
// settings such as "jwt" or "timeouts", and a setting holds fields. Each field comes from the
// strongest layer that has it. Pure, and it copies no value.
namespace cuttle::policy {

// What is taken or left as one. It is one key of its setting, or several that mean nothing apart,
// such as a URL and the password that is sent there.
struct Field {
  bool operator==(const Field&) const = default;

  std::string name;
  // A map.
  model::Node members;

  // What its references gave.
  model::StringMap credentials;
  std::string ca_certificates;
  // It cannot be honoured, so what it governs must not be served.
  bool broken = false;
};

struct Setting {
  enum class Merge : uint8_t {
    kByField,
    // Weaker layers add nothing to it.
    kClosed,
    // Nor does it add to stronger ones.
    kWhole,
    // It has no fields, and hides the setting of weaker layers.
    kOff,
  };

  bool operator==(const Setting&) const = default;

  std::string name;
  Merge merge = Merge::kByField;
  // One more field could undo it, as `skipPaths` does a `jwt`. So where it overrides, the layers of
  // other namespaces add nothing.
  bool guard = false;
  // The source has no field of this name: it follows from others.
  bool implied = false;
  // If set: where the source has it, for messages.
  std::string field;
  // If set, it names the setting's filter in place of the layer's id, unless another layer adds to
  // it. Rules with the same id share the filter, so their settings must be equal.
  std::string id;
  // Its filter has no state and no secret, and serves all sources that give the same `id`.
  bool shared = false;
  std::vector<Field> fields;
  // The fields, serialized once for all routes to compare. See Layer::Seal.
  HashedString content;
};

struct Layer {
  bool operator==(const Layer&) const = default;

  // "TrafficPolicy/shop/base", and a "!" if it overrides.
  [[nodiscard]] std::string Id() const;
  // Call it once the fields are final.
  void Seal();

  model::ObjectKey source;
  // Where the source has its settings, for messages.
  std::string_view field = "spec";
  // Tells apart the layers that a route has for its rules.
  std::string part;
  bool overrides = false;
  bool from_cluster = false;
  // Its rate limit has separate buckets for each virtual gateway.
  bool limit_per_virtual_gateway = false;
  // It holds something that we cannot read, which could be anything.
  bool broken = false;
  std::vector<Setting> settings;
};

// A setting as it takes effect. It points into the layers.
struct Merged {
  struct Part {
    const Layer* layer;
    const Setting* setting;
    std::vector<const Field*> fields;
  };

  [[nodiscard]] const std::string& name() const { return parts.front().setting->name; }
  [[nodiscard]] const Layer& strongest() const { return *parts.front().layer; }
  // The layer that is closest to the route. If the parts do not fit together, it is at fault.
  [[nodiscard]] const Layer& narrowest() const;
  // The first with a broken field, or null.
  [[nodiscard]] const Layer* FindBroken() const;

  // All members of all fields, as one map.
  [[nodiscard]] model::Node Value() const;
  // Names the layers that it comes from, and so stays the same when they are edited. At one time,
  // settings with the same name and id are equal.
  [[nodiscard]] std::string Id() const;
  // Equal only if the parts' settings are. It holds credentials.
  [[nodiscard]] std::vector<HashedString> Content() const;

  // The strongest first. Only that one can be without fields.
  std::vector<Part> parts;
};

// A value that gave way to another.
struct Loss {
  const Layer* loser;
  const Layer* winner;
  // "rateLimit.requests".
  std::string field;
};

struct Effective {
  // Null if no layer has it, or if it is off.
  [[nodiscard]] const Merged* Find(std::string_view name) const;
  // Whether the layers leave it open, so that a default of the config file may hold.
  [[nodiscard]] bool IsUnset(std::string_view name) const;

  // Those that layers impose come first, and then the others, each from the widest layer to the
  // narrowest. That is the order in which a baseline's filters and a route's should run.
  std::vector<Merged> settings;
  std::vector<std::string_view> off;
  std::vector<Loss> losses;
};

// `layers` has the strongest first, and so the overriding ones.
Effective Overlay(std::span<const Layer* const> layers);

}  // namespace cuttle::policy
