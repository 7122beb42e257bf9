#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "agent/model/document.h"

namespace cuttle::migrate {

// An ingress-nginx controller, as its workload describes it.
struct Controller {
  [[nodiscard]] std::string_view Argument(std::string_view flag,
                                          std::string_view fallback = "") const;

  // "Deployment ingress-nginx/ingress-nginx-controller".
  std::string name;
  // Without dashes, and with $(VARIABLES) expanded. A switch has "true".
  std::map<std::string, std::string, std::less<>> arguments;
};

// Nothing if the Deployment or DaemonSet runs something else.
std::optional<Controller> ReadController(std::string_view kind, const model::Node& workload);

}  // namespace cuttle::migrate
