#pragma once

#include <vector>

#include "agent/translate/ingress/rewrites/block.h"
#include "agent/translate/ingress/rewrites/variables.h"

// The headers that options ask for, and those that every Ingress gets.
namespace cuttle::translate::ingress {

// What the ConfigMap says of responses, as the `http` block has it before its snippet.
Block ReadResponseOptions(Server& server, const KnownVariables& variables);

// proxy-set-headers.
std::vector<Assignment> ReadGlobalRequestHeaders(Server& server, const KnownVariables& variables);

// custom-headers.
Nodes CustomHeaderEdits(const OptionReader& annotations, Server& server);

// Those that nginx keeps from clients, and HSTS. They come before all other edits of a response.
Nodes BaseResponseEdits(const Location& location, const Block& block);

// The edits for the backend: `input`, the defaults, what the other folders ask for, and `extra`.
Nodes RequestEdits(const Location& location, Nodes input, const std::vector<Assignment>& extra,
                   const KnownVariables& variables);

}  // namespace cuttle::translate::ingress
