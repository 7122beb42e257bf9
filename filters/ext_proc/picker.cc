#include "filters/ext_proc/picker.h"

#include <string>

namespace cuttle::filters::ext_proc {
namespace {

constexpr std::string_view kNamespace = "envoy.lb";
constexpr std::string_view kChoice = "x-gateway-destination-endpoint";
constexpr std::string_view kServed = "x-gateway-destination-endpoint-served";

const google::protobuf::Value& MemberOf(const google::protobuf::Struct& object,
                                        std::string_view name) {
  const auto found = object.fields().find(name);
  return found == object.fields().end() ? google::protobuf::Value::default_instance()
                                        : found->second;
}

}  // namespace

void RemoveClientsChoice(sdk::Exchange x) { x.request().Remove(kChoice); }

bool FollowChoice(const wire::ProcessingResponse& answer, bool fall_back, sdk::Exchange x) {
  std::string_view list =
      MemberOf(MemberOf(answer.dynamic_metadata(), kNamespace).struct_value(), kChoice)
          .string_value();
  if (list.empty()) list = x.request().Get(kChoice).value_or("");
  return x.SetEndpoints(list, fall_back ? CUTTLE_ENDPOINTS_FALL_BACK : 0);
}

void ReportServedEndpoint(sdk::Exchange x, wire::ProcessingRequest& message) {
  auto& metadata = (*message.mutable_metadata_context()->mutable_filter_metadata())[kNamespace];
  (*metadata.mutable_fields())[kServed].set_string_value(x.Get(CUTTLE_ENDPOINT));
}

}  // namespace cuttle::filters::ext_proc
