#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "agent/policy/overlay.h"
#include "google/protobuf/message.h"

// The way back from what a front end has made to the settings of a TrafficPolicy. It goes by the
// schema, so a new field needs nothing here. Pure.
namespace cuttle::translate::ingress {

// That of a twin such as "headers.ingress".
std::string_view PublicNameOf(std::string_view setting);

// Whether it is the config of a filter that may refuse a request.
bool IsGuard(const policy::Merged& setting);

// Turns the setting's `value` into what a policy in `ns` would write, with references in place of
// credentials. An error is a clause that names what no policy can set.
absl::Status MakePublic(const policy::Merged& setting, std::string_view ns, model::Node& value);

// Undoes the plain copies of policy::ApplyToRule and its like: it clears the fields of `message`
// that the setting has, and returns those. Null if none is set.
model::Node TakeSetting(std::string_view setting, google::protobuf::Message& message);

// The names of the fields that are set, leaving out empty messages.
std::vector<std::string> FieldsLeftIn(const google::protobuf::Message& message);

}  // namespace cuttle::translate::ingress
