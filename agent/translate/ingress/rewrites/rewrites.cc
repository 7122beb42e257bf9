#include "agent/translate/ingress/rewrites/rewrites.h"

namespace cuttle::translate::ingress {

std::vector<SnippetLocation> FindServerLocations(Server&, const model::Object&) { return {}; }
std::vector<SnippetLocation> ReadSnippets(Location&) { return {}; }
void AddRewrites(Location&) {}

}  // namespace cuttle::translate::ingress
