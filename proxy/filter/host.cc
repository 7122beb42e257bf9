#include "proxy/filter/host.h"

#include <algorithm>
#include <chrono>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "proxy/filter/chain.h"
#include "proxy/filter/config_io.h"
#include "proxy/filter/text.h"
#include "proxy/telemetry/filter_metrics.h"

// Each entry unwraps its handle and passes on. What it promises is in cuttle_filter.h.
namespace cuttle::filter {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMaxMessage = 2048;

Config& Of(cuttle_config* config) { return *static_cast<Config*>(config); }
ConfigIo& IoOf(cuttle_config* config) { return *Of(config).config_io(); }
Stage& Of(cuttle_exchange* x) { return *static_cast<Stage*>(x); }
Chain& ChainOf(cuttle_exchange* x) { return *Of(x).chain; }
Lane& LaneOf(cuttle_exchange* x) { return ChainOf(x).focus(); }
GrpcStream* StreamOf(cuttle_exchange* x, uint64_t tag) { return ChainOf(x).FindStream(Of(x), tag); }

std::string_view Bounded(cuttle_str message) { return View(message).substr(0, kMaxMessage); }

void Log(int32_t level, cuttle_str message) {
  if (level <= CUTTLE_LOG_DEBUG) {
    VLOG(1) << Bounded(message);
  } else {
    LOG(LEVEL(std::min<int>(level, CUTTLE_LOG_ERROR) - CUTTLE_LOG_INFO)) << Bounded(message);
  }
}

cuttle_metric* Metric(cuttle_config* config, int32_t kind, cuttle_str name, cuttle_str help) {
  if (View(name).empty() || (kind != CUTTLE_COUNTER && kind != CUTTLE_GAUGE)) return nullptr;
  const std::string id = absl::StrReplaceAll(Of(config).id(), {{"-", "_"}});
  return reinterpret_cast<cuttle_metric*>(
      telemetry::FilterMetric::Define(absl::StrCat("cuttle_filter_", id, "_", View(name)),
                                      Printable(Bounded(help)), kind == CUTTLE_GAUGE));
}

bool MayConnect(cuttle_config* config, cuttle_str ip) {
  const std::optional<io::Address> address = io::Address::ParseIp(View(ip));
  return address && !(Of(config).callout_policy().refuse_local && address->is_local());
}

bool Connect(cuttle_config* config, cuttle_str ip, uint16_t port, uint64_t tag) {
  const std::optional<io::Address> address = io::Address::ParseIp(View(ip), port);
  if (!address || port == 0 || !MayConnect(config, ip)) return false;
  IoOf(config).Connect(*address, tag);
  return true;
}

bool ConfigCall(cuttle_config* config, const cuttle_call* call, uint64_t tag) {
  std::optional<CalloutRequest> callout = CalloutRequest::From(*call, Of(config).callout_policy());
  if (!callout) return false;
  Of(config).Call(*std::move(callout), tag);
  return true;
}

bool SetStatus(cuttle_exchange* x, int32_t status) {
  http::ResponseHead* const head = ChainOf(x).response_lane().response();
  if (head == nullptr || head->status == 101 || status < 200 || status > 599) return false;
  if (std::exchange(head->status, status) != status) head->reason = {};
  return true;
}

cuttle_str Header(cuttle_exchange* x, cuttle_fields fields, cuttle_str name) {
  const http::Headers* const headers = ChainOf(x).Fields(Of(x), fields);
  if (headers == nullptr || http::IsPerHop(http::Classify(View(name)))) return {};
  const auto named = [&](const http::Header& header) {
    return http::EqualsIgnoringCase(header.name, View(name));
  };
  const auto first = std::ranges::find_if(*headers, named);
  if (first == headers->end()) return {};
  if (std::none_of(first + 1, headers->end(), named)) return ToC(first->value);
  return ToC(headers->Joined(View(name), ChainOf(x).scratch(),
                             first->field == http::Field::kCookie ? "; " : ","));
}

size_t Headers(cuttle_exchange* x, cuttle_fields fields, cuttle_header* out, size_t capacity) {
  const http::Headers* const headers = ChainOf(x).Fields(Of(x), fields);
  if (headers == nullptr) return 0;
  size_t count = 0;
  for (const auto& [name, value, field, sensitive] : *headers) {
    if (http::IsPerHop(field)) continue;
    if (count < capacity) out[count] = {ToC(name), ToC(value)};
    ++count;
  }
  return count;
}

template <bool kReplace>
bool WriteHeader(cuttle_exchange* x, cuttle_fields fields, cuttle_str name, cuttle_str value) {
  return IsWritable(View(name), View(value)) &&
         ChainOf(x).Edit(Of(x), fields, {View(name), kReplace, View(value)});
}

bool RemoveHeader(cuttle_exchange* x, cuttle_fields fields, cuttle_str name) {
  return IsWritable(View(name)) &&
         ChainOf(x).Edit(Of(x), fields, {.name = View(name), .removes = true});
}

cuttle_str Body(cuttle_exchange* x, bool* whole) {
  bool ignored = false;
  return ToC(LaneOf(x).Body(Of(x), whole != nullptr ? *whole : ignored));
}

uint64_t CpuBudget(cuttle_exchange* x, uint32_t extra) {
  using std::chrono::microseconds;
  return std::chrono::ceil<microseconds>(ChainOf(x).CpuBudget(microseconds(extra))).count();
}

}  // namespace

const cuttle_host kHost = {
    .size = sizeof(cuttle_host),
    .version = CUTTLE_ABI_VERSION,

    .log = Log,
    .resume = Runtime::Resume,
    .add_to_metric =
        [](cuttle_metric* metric, int64_t amount) {
          if (metric != nullptr) reinterpret_cast<telemetry::FilterMetric*>(metric)->Add(amount);
        },

    .previous = [](cuttle_config* config) { return Of(config).previous(); },
    .validating = [](cuttle_config* config) { return Of(config).validating(); },
    .credential = [](cuttle_config* config,
                     cuttle_str name) { return ToC(Of(config).Credential(View(name))); },
    .may_connect = MayConnect,
    .report = [](cuttle_config* config,
                 cuttle_str message) { Of(config).Report(Bounded(message)); },
    .metric = Metric,
    .config_call = ConfigCall,
    .config_timer = [](cuttle_config* config, uint32_t delay,
                       uint64_t tag) { Of(config).SetTimer(milliseconds(delay), tag); },

    .state = [](cuttle_exchange* x) { return Of(x).state; },
    .get = [](cuttle_exchange* x,
              cuttle_property property) { return ToC(ChainOf(x).Get(property)); },
    .set = [](cuttle_exchange* x, cuttle_property property,
              cuttle_str value) { return ChainOf(x).Set(Of(x), property, View(value)); },
    .status = [](cuttle_exchange* x) { return ChainOf(x).status(); },
    .set_status = SetStatus,

    .header = Header,
    .headers = Headers,
    .add_header = WriteHeader<false>,
    .set_header = WriteHeader<true>,
    .remove_header = RemoveHeader,

    .content_length = [](cuttle_exchange* x) { return LaneOf(x).content_length(); },
    .forget_length = [](cuttle_exchange* x) { return LaneOf(x).ForgetLength(Of(x)); },
    .collect_body = [](cuttle_exchange* x,
                       size_t max_bytes) { return LaneOf(x).Collect(Of(x), max_bytes); },
    .body = Body,
    .set_body = [](cuttle_exchange* x,
                   cuttle_str data) { return LaneOf(x).SetBody(Of(x), View(data)); },

    .reply = [](cuttle_exchange* x, int32_t status, const cuttle_header* headers, size_t count,
                cuttle_str body) { ChainOf(x).Reply(status, {headers, count}, View(body)); },
    .set_backend =
        [](cuttle_exchange* x, cuttle_str host, uint16_t port, uint32_t flags) {
          return ChainOf(x).SetBackend(Of(x), View(host), port, flags);
        },

    .ticket = [](cuttle_exchange* x) { return LaneOf(x).Ticket(Of(x)); },
    .call = [](cuttle_exchange* x, const cuttle_call* call,
               uint64_t tag) { return ChainOf(x).Call(Of(x), *call, tag); },
    .timer = [](cuttle_exchange* x, uint32_t delay,
                uint64_t tag) { ChainOf(x).SetTimer(Of(x), milliseconds(delay), tag); },

    .attribute = [](cuttle_exchange* x,
                    cuttle_str name) { return ToC(ChainOf(x).Attribute(View(name))); },
    .set_attribute =
        [](cuttle_exchange* x, cuttle_str name, cuttle_str value) {
          ChainOf(x).SetAttribute(Of(x), View(name), View(value));
        },

    .cancel = [](cuttle_exchange* x, uint64_t tag) { ChainOf(x).Cancel(Of(x), tag); },
    .at_response = [](cuttle_exchange* x) { return LaneOf(x).side() == Lane::Side::kResponse; },
    .has_trailers = [](cuttle_exchange* x) { return LaneOf(x).has_trailers(); },

    .withhold = [](cuttle_exchange* x, int32_t kind,
                   cuttle_str name) { return ChainOf(x).Withhold(Of(x), kind, View(name)); },
    .restore_withheld = [](cuttle_exchange* x) { return ChainOf(x).RestoreWithheld(Of(x)); },

    .wake =
        [](cuttle_config* config) {
          if (ConfigIo* const config_io = Of(config).config_io()) config_io->Wake();
        },
    .io_timer = [](cuttle_config* config, uint32_t delay,
                   uint64_t tag) { IoOf(config).SetTimer(milliseconds(delay), tag); },
    .resolve = [](cuttle_config* config, cuttle_str name,
                  uint64_t tag) { IoOf(config).Resolve(std::string(View(name)), tag); },
    .connect = Connect,
    .send = [](cuttle_config* config, cuttle_str data,
               uint64_t tag) { IoOf(config).Send(View(data), tag); },
    .disconnect = [](cuttle_config* config, uint64_t tag) { IoOf(config).Disconnect(tag); },

    .should_yield = [](cuttle_exchange* x) { return ChainOf(x).ShouldYield(Of(x)); },
    .cpu_budget = CpuBudget,
    .hold_memory = [](cuttle_exchange* x, size_t bytes) { Chain::HoldMemory(Of(x), bytes); },
    .memory_is_short = [](cuttle_exchange* x) { return ChainOf(x).MemoryIsShort(Of(x)); },

    .grpc_open = [](cuttle_exchange* x, const cuttle_call* call,
                    uint64_t tag) { return ChainOf(x).OpenStream(Of(x), *call, tag); },
    .grpc_send =
        [](cuttle_exchange* x, uint64_t tag, cuttle_str message) {
          GrpcStream* const stream = StreamOf(x, tag);
          return stream != nullptr && stream->Send(View(message));
        },
    .grpc_close =
        [](cuttle_exchange* x, uint64_t tag) {
          if (GrpcStream* const stream = StreamOf(x, tag)) stream->CloseSend();
        },
    .grpc_deadline =
        [](cuttle_exchange* x, uint64_t tag, uint32_t delay) {
          if (GrpcStream* const stream = StreamOf(x, tag)) stream->SetDeadline(milliseconds(delay));
        },

    .take_body = [](cuttle_exchange* x) { return ChainOf(x).TakeBody(Of(x)); },
    .give_body =
        [](cuttle_exchange* x, bool response, cuttle_str data, bool end,
           const cuttle_header* trailers, size_t count) {
          return ChainOf(x).GiveBody(Of(x), response ? Lane::Side::kResponse : Lane::Side::kRequest,
                                     View(data), end, {trailers, count});
        },

    .set_endpoints =
        [](cuttle_exchange* x, cuttle_str list, uint32_t flags) {
          return ChainOf(x).SetEndpoints(Of(x), View(list), flags);
        },

    .rewrite =
        [](cuttle_exchange* x, cuttle_str path, cuttle_str query, uint32_t flags) {
          return ChainOf(x).Rewrite(
              Of(x), View(path), query.data == nullptr ? std::nullopt : std::optional(View(query)),
              flags);
        },
    .drop = [](cuttle_exchange* x) { ChainOf(x).Drop(); },
};

}  // namespace cuttle::filter
