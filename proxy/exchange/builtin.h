#pragma once

#include <functional>
#include <string>

#include "proxy/http/message.h"
#include "proxy/routing/route.h"

// Probes and metrics on a traffic port.
namespace cuttle::exchange {

// What a worker may ask about the whole proxy.
struct Vitals {
  std::function<bool()> draining;
  std::function<std::string()> metrics;
};

// Fills in `head`, which comes with the status 200, and returns the body.
std::string AnswerBuiltin(routing::Rule::Builtin builtin, const Vitals& vitals,
                          http::ResponseHead& head);

}  // namespace cuttle::exchange
