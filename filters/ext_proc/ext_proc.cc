// Lets a gRPC service inspect and edit requests and responses, by Envoy's external processing
// protocol. It also asks an InferencePool's endpoint picker.

#include <optional>

#include "filters/common/entries.h"
#include "filters/common/error_reply.h"
#include "filters/ext_proc/session.h"

namespace cuttle::filters::ext_proc {
namespace {

class ExtProc : public Configured<ExtProc> {
 public:
  ExtProc(sdk::Config config, const ConfigReader& in) : settings_(config, in) {}

  // Empty if the request was answered before it came here.
  using State = std::optional<Session>;

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool end) const {
    // The processor is told one path, and may be what guards another reading of it.
    if (!settings_.allow_ambiguous_paths && !x.Get(CUTTLE_PATH_READINGS).empty()) {
      return ReplyError(x, ErrorFormat::kJson,
                        {400, "bad_request", "The path can be read in more than one way"});
    }
    return x.state<State>().emplace(settings_).OnHead(x, end);
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool end) const {
    State& session = x.state<State>();
    if (session) return session->OnHead(x, end);
    // A listener's processor that has set the target is not asked about it again after a reroute.
    return x.Get(CUTTLE_CAUSE).empty() ? session.emplace(settings_).OnHead(x, end) : sdk::kContinue;
  }

  sdk::Verdict OnRequestBody(sdk::Exchange x, std::string_view data, bool end) const {
    State& session = x.state<State>();
    if (session) return session->OnBody(x, data, end);
    // After such a reroute it cannot judge the body any more.
    return settings_.request.body == wire::ProcessingMode::NONE ? sdk::kContinue : sdk::kFail;
  }

  sdk::Verdict OnResponseBody(sdk::Exchange x, std::string_view data, bool end) const {
    State& session = x.state<State>();
    return session ? session->OnBody(x, data, end) : sdk::kContinue;
  }

  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const { return OnResponseTrailers(x); }

  sdk::Verdict OnResponseTrailers(sdk::Exchange x) const {
    State& session = x.state<State>();
    return session ? session->OnTrailers(x) : sdk::kContinue;
  }

  sdk::Verdict OnResume(sdk::Exchange x) const { return x.state<State>()->OnResume(x); }

  sdk::Verdict OnGrpcMessage(sdk::Exchange x, uint64_t, std::string_view message) const {
    return x.state<State>()->OnMessage(x, message);
  }

  sdk::Verdict OnGrpcEnd(sdk::Exchange x, uint64_t, int32_t status, std::string_view error) const {
    return x.state<State>()->OnEnd(x, status, error);
  }

 private:
  Settings settings_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<ExtProc>(host); }

}  // namespace cuttle::filters::ext_proc
