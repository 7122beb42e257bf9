#include "filters/ext_proc/picker.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace cuttle::filters::ext_proc {
namespace {

constexpr std::string_view kNamespace = "envoy.lb";
constexpr std::string_view kChoice = "x-gateway-destination-endpoint";
constexpr std::string_view kServed = "x-gateway-destination-endpoint-served";
// The host takes no longer list.
constexpr size_t kMaxEndpoints = 64;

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
  const uint32_t flags = fall_back ? CUTTLE_ENDPOINTS_FALL_BACK : 0;
  if (x.SetEndpoints(list, flags)) return true;

  // The protocol asks for the first valid endpoint, and a picker may rank all of a large pool.
  std::vector<std::string_view> valid;
  size_t seen = 0;
  for (const std::string_view entry : absl::StrSplit(list, ',')) {
    if (++seen > kMaxEndpoints) break;
    if (x.SetEndpoints(entry, flags)) valid.push_back(entry);
  }
  return x.SetEndpoints(absl::StrJoin(valid, ","), flags);
}

void ReportServedEndpoint(sdk::Exchange x, wire::ProcessingRequest& message) {
  auto& metadata = (*message.mutable_metadata_context()->mutable_filter_metadata())[kNamespace];
  (*metadata.mutable_fields())[kServed].set_string_value(x.Get(CUTTLE_ENDPOINT));
}

}  // namespace cuttle::filters::ext_proc
