#pragma once

#include "proxy/exchange/pin.h"
#include "proxy/upstream/pool.h"

namespace cuttle::exchange {

// What the requests of one worker share.
struct Context {
  upstream::Context& upstream;
  Pins pins;
  int mirrors_in_flight = 0;
};

}  // namespace cuttle::exchange
