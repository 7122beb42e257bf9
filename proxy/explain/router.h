#pragma once

#include <memory>
#include <string>

#include "proxy/explain/trace.h"

namespace cuttle::explain {

// Routes many requests through one snapshot, with the proxy's own parser, tables and steps. Unlike
// TraceThrough it compiles everything once, and gives only the outcome. For one thread.
class Router {
 public:
  // It is empty if no request is read: nothing listens, the handshake fails, or bytes are relayed.
  struct Decision {
    Answer answer;
    // As filters see it: the client's spelling, less dot segments.
    std::string path;
    // Null if none is chosen. With a rule, `answer` is that of its actions, which follow its
    // filters.
    const v1::Resource* route = nullptr;
    const v1::Rule* rule = nullptr;
  };

  // They must outlive it. Only the shared proxies' listeners for every address count.
  explicit Router(Resources resources);
  ~Router();

  [[nodiscard]] Decision Route(const Question& question) const;

 private:
  struct Compiled;

  std::unique_ptr<Compiled> compiled_;
};

}  // namespace cuttle::explain
