#pragma once

#include "agent/model/static_config.h"
#include "agent/source/config_key.h"

// Each reads some sections of the config's root, over the defaults that are in `config`.
namespace cuttle::source {

// gateway, kubernetes, observability, admin, and those of features that we do not have.
void ReadProcessSections(const Key& root, model::StaticConfig& config);
// auth_providers, auth.
void ReadAuthSections(const Key& root, model::StaticConfig& config);
// upstreams, cors, routes, plugins. The two above come first.
void ReadRoutingSections(const Key& root, model::StaticConfig& config);

// Reads the CA certificates of the file that `key` names.
void ReadCaFile(const Key& key, std::string& out, bool follow = true);

// Reads the name of one of `items`, which are the config's `section`.
template <typename Map>
void ReadNameIn(const Key& key, std::string_view section, const Map& items, std::string& out) {
  if (key.Read(out, Form::kNonEmpty) && !items.contains(out)) {
    key.Fail(std::string(section) + " has no " + out + ". Add it there, or correct this name.");
  }
}
void ReadIngress(const Key& kubernetes, model::IngressConfig& config);

}  // namespace cuttle::source
