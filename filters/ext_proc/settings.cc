#include "filters/ext_proc/settings.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/url.h"

namespace cuttle::filters::ext_proc {
namespace {

using namespace std::chrono_literals;

Mode ReadMode(const ConfigReader& in) {
  using wire::ProcessingMode;
  return {
      .headers = in.Bool("headers", true),
      .body = in.Enum<Mode::Body>("body", {{"none", ProcessingMode::NONE},
                                           {"streamed", ProcessingMode::STREAMED},
                                           {"buffered", ProcessingMode::BUFFERED},
                                           {"bufferedPartial", ProcessingMode::BUFFERED_PARTIAL},
                                           {"fullDuplex", ProcessingMode::FULL_DUPLEX_STREAMED}}),
      .trailers = in.Bool("trailers", false)};
}

std::string ReadUrl(const ConfigReader& in) {
  in.Require("url");
  const std::string url = in.Url("url");
  const std::string_view origin = absl::StripSuffix(url, "/");
  if (!Url::Split(origin).target.empty()) in.Fail("url", "must have no path, as gRPC has its own");
  return absl::StrCat(origin, "/envoy.service.ext_proc.v3.ExternalProcessor/Process");
}

}  // namespace

Settings::Settings(sdk::Config config, const ConfigReader& in)
    : endpoint_picker(in.Bool("endpointPicker", false)),
      url(ReadUrl(in)),
      request(ReadMode(in.Object("request"))),
      response(ReadMode(in.Object("response"))),
      timeout(in.Duration("timeout", 5s, 1ms, 10min)),
      max_body_bytes(in.Int("maxBodyBytes", 1 << 20, 1, 64 << 20)),
      fail_open(in.Bool("failOpen", false)),
      allow_mode_override(in.Bool("allowModeOverride", false)),
      allow_ambiguous_paths(in.Bool("allowAmbiguousPaths", false)),
      health(config, endpoint_picker ? "the endpoint picker" : "the external processor") {}

}  // namespace cuttle::filters::ext_proc
