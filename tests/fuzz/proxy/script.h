#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/fuzz/proxy/gateway.h"

// An input as a script for a client and for the backends that its requests reach.
//
// "@@" and a letter begin each step. In lower case the client acts. In upper case the backend does
// that connected last, or that was last awaited.
//
//   w BYTES                    writes them
//   f TYPE FLAGS STREAM BYTES  writes an HTTP/2 frame. The first three are a byte each
//   h FLAGS STREAM LINES       writes a HEADERS frame, with a field for each line "NAME VALUE"
//   x COUNT STREAM             writes 4 KiB so many times; in DATA frames unless STREAM is 0
//   a TEXT                     awaits it. Only a seed that is being replayed fails without it
//   p                          stops or starts reading
//   e                          half-closes
//   r                          closes, a backend with a reset
//   N                          goes to the next backend
//   d, s                       drains the connection; swaps the table
//   &                          stops or starts the gateway, so that it meets several steps at once
namespace cuttle::fuzz {

// What passed on one connection, from the script's side.
struct Conversation {
  std::string sent;
  std::string received;
  bool half_closed = false;
  // It leads to a service of a filter's, and not to a route's backend.
  bool service = false;
};

struct Outcome {
  Conversation client;
  std::vector<Conversation> backends;
};

// Afterwards every socket is closed, and the gateway must become idle.
Outcome Play(std::string_view script, Gateway& gateway);

}  // namespace cuttle::fuzz
