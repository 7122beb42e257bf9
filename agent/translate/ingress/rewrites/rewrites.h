#pragma once

#include <vector>

#include "agent/translate/ingress/common/location.h"

// What nginx does to a request's path and headers: snippets, rewrites, redirects and CORS.
namespace cuttle::translate::ingress {

OptionGroup RewriteOptions();

// The `location` blocks of the host's server-snippet if `ingress` is the one that sets it, and
// those of the ConfigMap's if it is the host's oldest.
std::vector<SnippetLocation> FindServerLocations(Server& server, const model::Object& ingress);

// The first step. It tells the guards what the snippets ask of them, and returns the `location`
// blocks that are nested in this one.
std::vector<SnippetLocation> ReadSnippets(Location& location);

// The last step, since the others may ask for headers and variables.
void AddRewrites(Location& location);

}  // namespace cuttle::translate::ingress
