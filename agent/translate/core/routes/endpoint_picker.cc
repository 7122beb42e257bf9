#include "agent/translate/core/routes/endpoint_picker.h"

#include <chrono>

#include "agent/model/compose.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/policies/filters.h"

namespace cuttle::translate {
namespace {

using namespace std::chrono_literals;

// A picker queues requests while its pool is saturated, which takes as long as a model needs to
// finish others. One that may be bypassed is waited for only briefly.
constexpr model::Duration kTimeout = 5min;
constexpr model::Duration kFailOpenTimeout = 10s;

// What is kept of a body to send on if the picker fails. Prompts with images are this large.
constexpr int kReplayBytes = 16 << 20;

}  // namespace

const SharedFilters& PickerFilter(const ResolvedBackend::Picker& picker, View& view) {
  const model::Duration timeout = picker.fail_open ? kFailOpenTimeout : kTimeout;
  const model::Node duplex = model::Map({{"body", model::String("fullDuplex")}});
  v1::Filter filter =
      MakeFilter("ext_proc", model::Map({{"url", model::String("http://" + picker.authority)},
                                         {"endpointPicker", model::Bool(true)},
                                         {"request", duplex},
                                         {"response", duplex},
                                         {"timeout", model::Time(timeout)},
                                         {"maxBodyBytes", model::Integer(kReplayBytes)},
                                         {"failOpen", model::Bool(picker.fail_open)},
                                         {"allowAmbiguousPaths", model::Bool(true)}}));
  policy::SetDuration(timeout + 1s, *filter.mutable_pause_timeout());
  return CalloutFilter(picker.pool, "picker", filter, picker.cluster, view);
}

}  // namespace cuttle::translate
