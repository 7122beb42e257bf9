#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/document.h"
#include "agent/model/kind.h"

// Turns documents into objects. Pure, so any thread may call it.
namespace cuttle::model {

struct Object;
// Objects never change, so threads share them.
using ObjectPtr = std::shared_ptr<const Object>;

// Something wrong with a manifest.
struct Fault {
  // "routes.yaml:12: HTTPRoute shop/web: spec.rules[0].name: what is wrong".
  [[nodiscard]] std::string ToString() const;

  std::string file;
  // Zero if the fault is the whole file's.
  int line = 0;
  std::string object;
  std::string field;
  std::string message;
};

// The key that a document's metadata gives.
ObjectKey KeyOf(Kind kind, const Node& document);

// Decodes an object that the API server has checked, at any of the kind's versions. It never
// fails: what we cannot honour is kept in the object, and ends up in its status.
ObjectPtr Decode(Kind kind, const Node& document);

struct Manifest {
  ObjectPtr object;
  // What it was decoded from, to find a field's line.
  Node document;
};

struct ManifestFile {
  // Those without a fault.
  std::vector<Manifest> manifests;
  std::vector<Fault> faults;

  // What the faults leave out: these objects,
  std::vector<ObjectKey> refused;
  // a document that seems meant for one of our API groups, but whose kind is not known,
  bool unidentified = false;
  // or everything, because the file could not be read or parsed.
  bool unparsed = false;

  // How many documents were skipped as not ours, by kind.
  std::map<std::string, int> skipped;
  // Of those, the Secrets and ConfigMaps that SOPS has encrypted,
  std::vector<ObjectKey> encrypted;
  // and the ones that name targets, as Gateway API's policies do.
  std::vector<Node> foreign_policies;
};

// Decodes a file's content with the defaults and checks that the API server would apply. `file`
// only labels the faults.
ManifestFile DecodeManifests(std::string_view text, std::string_view file);

}  // namespace cuttle::model
