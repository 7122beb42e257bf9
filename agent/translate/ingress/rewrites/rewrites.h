#pragma once

#include <vector>

#include "agent/translate/ingress/common/location.h"
#include "agent/translate/ingress/rewrites/block.h"
#include "agent/translate/ingress/rewrites/variables.h"

// What nginx does to a request's path and headers: snippets, rewrites, redirects and CORS.
namespace cuttle::translate::ingress {

OptionGroup RewriteOptions();

// For the locations of one host, one after the other. It lives within one translation.
class Rewriter {
 public:
  // Reads what holds for the whole host. The notes about that concern each of its rules.
  explicit Rewriter(Server& server);

  // The `location` blocks of the host's server-snippet if `ingress` is the one that sets it, and
  // those of the ConfigMap's if it is the host's oldest.
  [[nodiscard]] std::vector<SnippetLocation> FindServerLocations(
      const model::Object& ingress) const;

  // The first step for a location. It tells the guards what the snippets ask of them, and returns
  // the `location` blocks that are nested in this one. Those must be the next to be read.
  std::vector<SnippetLocation> ReadSnippets(Location& location);

  // Those that the location which was read last may use.
  [[nodiscard]] const KnownVariables& variables() const { return variables_; }

  // The last step, since the others may ask for headers and variables.
  void AddRewrites(Location& location);

 private:
  void ReadServer();
  void ReadPath(const Location& location, const OptionReader& annotations);
  void ReadBlock(const SnippetLocation& block);
  // The values of those settings, or null.
  model::Node Headers(const Location& location);
  model::Node Transform(const Location& location, const model::Node& headers);

  Server& server_;
  // With what it inherits from `http`.
  Block server_block_;
  KnownVariables server_variables_;
  std::vector<Assignment> global_request_headers_;

  // Of the location that is being built.
  Block block_;
  KnownVariables variables_;
  // Of the last that forwards, for the blocks in it.
  Block path_block_;
  KnownVariables path_variables_;
};

// Notes what is wrong with the keys of the ConfigMap that hold for every host.
void CheckConfigSnippets(Server& server);

}  // namespace cuttle::translate::ingress
