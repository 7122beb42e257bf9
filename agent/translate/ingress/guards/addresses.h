#pragma once

#include <optional>
#include <string_view>

#include "agent/model/document.h"
#include "agent/translate/ingress/common/location.h"

namespace cuttle::translate::ingress {

// An option's addresses and CIDR blocks, as a list. A mistake in it is Broken.
model::Node ReadAddressList(const OptionReader& options, std::string_view name);

// The `ipRules` for the location's source ranges and snippets. Nothing if it has none.
std::optional<model::Node> ReadAddressRules(Location& location);

// The ConfigMap's `block-cidrs`, which no Ingress can lift.
void AddBlockedAddresses(Location& location);

}  // namespace cuttle::translate::ingress
