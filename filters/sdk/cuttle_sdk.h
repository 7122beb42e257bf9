#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cuttle_filter.h"

// The filter ABI for C++20. It adds types and nothing else: cuttle_filter.h says what each call
// does, on which thread, and for how long a view lasts.
//
//   class Hello {
//    public:
//     // Null refuses the config, after config.Report.
//     static std::unique_ptr<Hello> Create(sdk::Config config, std::string_view json);
//
//     struct State { int pieces = 0; };  // Optional: x.state<State>(), made on first use.
//
//     sdk::Verdict OnRequestHead(sdk::Exchange x, bool end) const {
//       x.request().Set("x-hello", "world");
//       return sdk::kContinue;
//     }
//   };
//   CUTTLE_EXPORT_FILTER(Hello)
//
// Define only the hooks that you need; Describe lists their names. Workers share the object, so
// what a hook changes needs a lock. An exception from a hook fails that request.
namespace cuttle::sdk {

// Set by Describe.
[[gnu::visibility("hidden")]] inline const cuttle_host* host = nullptr;

using Verdict = cuttle_verdict;
inline constexpr Verdict kContinue = CUTTLE_CONTINUE;
inline constexpr Verdict kPause = CUTTLE_PAUSE;
inline constexpr Verdict kFail = CUTTLE_FAIL;

inline cuttle_str ToC(std::string_view text) {
  return {text.data() == nullptr ? "" : text.data(), text.size()};
}
inline std::string_view View(cuttle_str text) { return {text.data, text.size}; }
inline std::optional<std::string_view> Maybe(cuttle_str text) {
  return text.data == nullptr ? std::nullopt : std::optional(View(text));
}

inline void Log(int32_t level, std::string_view message) { host->log(level, ToC(message)); }
inline void Resume(cuttle_ticket ticket) { host->resume(ticket); }

struct Header {
  std::string_view name;
  std::string_view value;
};

namespace internal {

inline std::vector<cuttle_header> ToC(std::span<const Header> headers) {
  std::vector<cuttle_header> converted;
  converted.reserve(headers.size());
  for (const auto& [name, value] : headers) converted.push_back({sdk::ToC(name), sdk::ToC(value)});
  return converted;
}

inline std::vector<Header> FromC(std::span<const cuttle_header> headers) {
  std::vector<Header> converted;
  converted.reserve(headers.size());
  for (const auto& [name, value] : headers) converted.push_back({View(name), View(value)});
  return converted;
}

inline uint32_t Milliseconds(std::chrono::milliseconds duration) {
  if (duration.count() < 0) return 0;
  return duration.count() > UINT32_MAX ? UINT32_MAX : static_cast<uint32_t>(duration.count());
}

// A filter's State, which is made when it is first asked for.
template <typename State>
struct Lazy {
  static_assert(alignof(State) <= 16);
  alignas(State) unsigned char bytes[sizeof(State)];  // NOLINT(modernize-avoid-c-arrays)
  State* made;
};

}  // namespace internal

struct Call {
  // `start` gets the call as the ABI spells it.
  template <typename Start>
  [[nodiscard]] bool With(Start start) const {
    const std::vector<cuttle_header> list = internal::ToC(headers);
    const cuttle_call call{sizeof call,   flags,       ToC(method), ToC(url),
                           list.data(),   list.size(), ToC(body),   internal::Milliseconds(timeout),
                           max_body_bytes};
    return start(&call);
  }

  std::string_view method = "GET";
  std::string_view url = {};
  std::vector<Header> headers = {};
  std::string_view body = {};
  std::chrono::milliseconds timeout = {};
  uint32_t max_body_bytes = 0;
  uint32_t flags = 0;
};

struct CallResult {
  explicit CallResult(const cuttle_call_result& result)
      : status(result.status),
        error(View(result.error)),
        headers(internal::FromC({result.headers, result.header_count})),
        body(View(result.body)) {}

  int status;
  std::string_view error;
  std::vector<Header> headers;
  std::string_view body;
};

struct ResolveResult {
  explicit ResolveResult(const cuttle_resolve_result& result) : error(View(result.error)) {
    for (const cuttle_str address : std::span(result.addresses, result.address_count)) {
      addresses.push_back(View(address));
    }
  }

  std::string_view error;
  std::vector<std::string_view> addresses;
};

struct Metric {
  void Add(int64_t amount = 1) const { host->add_to_metric(handle, amount); }

  cuttle_metric* handle = nullptr;
};

class Config {
 public:
  explicit Config(cuttle_config* handle) : handle_(handle) {}

  template <typename Filter>
  [[nodiscard]] const Filter* previous() const {
    return static_cast<const Filter*>(host->previous(handle_));
  }
  [[nodiscard]] bool validating() const { return host->validating(handle_); }
  [[nodiscard]] std::optional<std::string_view> Credential(std::string_view name) const {
    return Maybe(host->credential(handle_, ToC(name)));
  }
  [[nodiscard]] bool MayConnect(std::string_view ip) const {
    return host->may_connect(handle_, ToC(ip));
  }
  void Report(std::string_view message) const { host->report(handle_, ToC(message)); }

  [[nodiscard]] Metric Counter(std::string_view name, std::string_view help) const {
    return {host->metric(handle_, CUTTLE_COUNTER, ToC(name), ToC(help))};
  }
  [[nodiscard]] Metric Gauge(std::string_view name, std::string_view help) const {
    return {host->metric(handle_, CUTTLE_GAUGE, ToC(name), ToC(help))};
  }

  [[nodiscard]] bool Start(const Call& call, uint64_t tag = 0) const {
    return call.With([&](const cuttle_call* c) { return host->config_call(handle_, c, tag); });
  }
  void SetTimer(std::chrono::milliseconds delay, uint64_t tag = 0) const {
    host->config_timer(handle_, internal::Milliseconds(delay), tag);
  }

  void Wake() const { host->wake(handle_); }
  // The rest is for [io] hooks.
  void SetIoTimer(std::chrono::milliseconds delay, uint64_t tag = 0) const {
    host->io_timer(handle_, internal::Milliseconds(delay), tag);
  }
  void Resolve(std::string_view name, uint64_t tag = 0) const {
    host->resolve(handle_, ToC(name), tag);
  }
  [[nodiscard]] bool Connect(std::string_view ip, uint16_t port, uint64_t tag = 0) const {
    return host->connect(handle_, ToC(ip), port, tag);
  }
  void Send(std::string_view data, uint64_t tag = 0) const { host->send(handle_, ToC(data), tag); }
  void Disconnect(uint64_t tag = 0) const { host->disconnect(handle_, tag); }

 private:
  cuttle_config* handle_;
};

// NOLINTBEGIN(modernize-use-nodiscard): an edit with text that is known to be good cannot fail.

class Fields {
 public:
  Fields(cuttle_exchange* x, cuttle_fields which) : x_(x), which_(which) {}

  [[nodiscard]] std::optional<std::string_view> Get(std::string_view name) const {
    return Maybe(host->header(x_, which_, ToC(name)));
  }
  [[nodiscard]] std::vector<Header> All() const {
    std::vector<cuttle_header> list(host->headers(x_, which_, nullptr, 0));
    host->headers(x_, which_, list.data(), list.size());
    return internal::FromC(list);
  }
  bool Add(std::string_view name, std::string_view value) const {
    return host->add_header(x_, which_, ToC(name), ToC(value));
  }
  bool Set(std::string_view name, std::string_view value) const {
    return host->set_header(x_, which_, ToC(name), ToC(value));
  }
  bool Remove(std::string_view name) const { return host->remove_header(x_, which_, ToC(name)); }

 private:
  cuttle_exchange* x_;
  cuttle_fields which_;
};

class Exchange {
 public:
  struct Body {
    std::string_view data;
    bool whole = false;
  };

  explicit Exchange(cuttle_exchange* x) : x_(x) {}

  // `State` must be the filter's own nested type of that name.
  template <typename State>
  [[nodiscard]] State& state() const {
    auto* const lazy = static_cast<internal::Lazy<State>*>(host->state(x_));
    if (lazy->made == nullptr) lazy->made = new (lazy->bytes) State();
    return *lazy->made;
  }

  // Empty if it is absent.
  [[nodiscard]] std::string_view Get(cuttle_property property) const {
    return View(host->get(x_, property));
  }
  bool Set(cuttle_property property, std::string_view value) const {
    return host->set(x_, property, ToC(value));
  }
  [[nodiscard]] int status() const { return host->status(x_); }
  bool SetStatus(int status) const { return host->set_status(x_, status); }

  [[nodiscard]] Fields request() const { return {x_, CUTTLE_REQUEST_HEADERS}; }
  [[nodiscard]] Fields request_trailers() const { return {x_, CUTTLE_REQUEST_TRAILERS}; }
  [[nodiscard]] Fields response() const { return {x_, CUTTLE_RESPONSE_HEADERS}; }
  [[nodiscard]] Fields response_trailers() const { return {x_, CUTTLE_RESPONSE_TRAILERS}; }

  bool Withhold(int32_t kind, std::string_view name) const {
    return host->withhold(x_, kind, ToC(name));
  }
  bool RestoreWithheld() const { return host->restore_withheld(x_); }

  [[nodiscard]] bool at_response() const { return host->at_response(x_); }
  [[nodiscard]] bool has_trailers() const { return host->has_trailers(x_); }
  [[nodiscard]] int64_t content_length() const { return host->content_length(x_); }
  bool ForgetLength() const { return host->forget_length(x_); }
  // Return this from a head hook.
  [[nodiscard]] Verdict CollectBody(size_t max_bytes) const {
    return host->collect_body(x_, max_bytes) ? kPause : kFail;
  }
  [[nodiscard]] Body body() const {
    Body body;
    body.data = View(host->body(x_, &body.whole));
    return body;
  }
  bool SetBody(std::string_view data) const { return host->set_body(x_, ToC(data)); }

  // Returns a verdict, so that a hook can end with `return x.Reply(...)`.
  Verdict Reply(int status, std::span<const Header> headers, std::string_view body) const {
    const std::vector<cuttle_header> list = internal::ToC(headers);
    host->reply(x_, status, list.data(), list.size(), ToC(body));
    return kFail;
  }
  Verdict Reply(int status, std::initializer_list<Header> headers, std::string_view body) const {
    return Reply(status, std::span(headers), body);
  }
  bool SetBackend(std::string_view name, uint16_t port, uint32_t flags = 0) const {
    return host->set_backend(x_, ToC(name), port, flags);
  }

  [[nodiscard]] cuttle_ticket ticket() const { return host->ticket(x_); }
  [[nodiscard]] bool Start(const Call& call, uint64_t tag = 0) const {
    return call.With([&](const cuttle_call* c) { return host->call(x_, c, tag); });
  }
  void SetTimer(std::chrono::milliseconds delay, uint64_t tag = 0) const {
    host->timer(x_, internal::Milliseconds(delay), tag);
  }

  void Cancel(uint64_t tag = 0) const { host->cancel(x_, tag); }

  [[nodiscard]] std::optional<std::string_view> Attribute(std::string_view name) const {
    return Maybe(host->attribute(x_, ToC(name)));
  }
  void SetAttribute(std::string_view name, std::string_view value) const {
    host->set_attribute(x_, ToC(name), ToC(value));
  }

  [[nodiscard]] bool ShouldYield() const { return host->should_yield(x_); }
  [[nodiscard]] std::chrono::microseconds CpuBudget(uint32_t extra_us = 0) const {
    return std::chrono::microseconds(host->cpu_budget(x_, extra_us));
  }
  void HoldMemory(size_t bytes) const { host->hold_memory(x_, bytes); }
  [[nodiscard]] bool MemoryIsShort() const { return host->memory_is_short(x_); }

  [[nodiscard]] bool GrpcOpen(Call call, uint64_t tag = 0) const {
    call.method = {};
    return call.With([&](const cuttle_call* c) { return host->grpc_open(x_, c, tag); });
  }
  bool GrpcSend(std::string_view message, uint64_t tag = 0) const {
    return host->grpc_send(x_, tag, ToC(message));
  }
  void GrpcClose(uint64_t tag = 0) const { host->grpc_close(x_, tag); }
  void GrpcDeadline(std::chrono::milliseconds delay, uint64_t tag = 0) const {
    host->grpc_deadline(x_, tag, internal::Milliseconds(delay));
  }

  [[nodiscard]] bool TakeBody() const { return host->take_body(x_); }
  bool GiveBody(bool response, std::string_view data, bool end,
                std::span<const Header> trailers = {}) const {
    const std::vector<cuttle_header> list = internal::ToC(trailers);
    return host->give_body(x_, response, ToC(data), end, list.data(), list.size());
  }

  bool SetEndpoints(std::string_view list, uint32_t flags = 0) const {
    return host->set_endpoints(x_, ToC(list), flags);
  }

  bool Rewrite(std::string_view path, std::optional<std::string_view> query,
               uint32_t flags = 0) const {
    return host->rewrite(x_, ToC(path), query ? ToC(*query) : cuttle_str{}, flags);
  }
  Verdict Drop() const {
    host->drop(x_);
    return kFail;
  }

 private:
  cuttle_exchange* x_;
};

// NOLINTEND(modernize-use-nodiscard)

namespace internal {

// No exception may cross the ABI.
template <typename Function>
Verdict Guard(Function function) noexcept {
  try {
    return function();
  } catch (const std::exception& error) {
    Log(CUTTLE_LOG_ERROR, error.what());
  } catch (...) {
    Log(CUTTLE_LOG_ERROR, "a filter threw an exception");
  }
  return kFail;
}

inline Exchange Adapt(cuttle_exchange* x) { return Exchange(x); }
inline std::string_view Adapt(cuttle_str text) { return View(text); }
inline CallResult Adapt(const cuttle_call_result* result) { return CallResult(*result); }
inline ResolveResult Adapt(const cuttle_resolve_result* result) { return ResolveResult(*result); }
inline bool Adapt(bool flag) { return flag; }
inline int32_t Adapt(int32_t status) { return status; }
inline uint64_t Adapt(uint64_t tag) { return tag; }

// Points `hook` at a function that calls `kMethod`.
template <typename Filter, auto kMethod, typename Result, typename... Arguments>
void Bind(Result (*&hook)(void*, Arguments...)) {
  hook = [](void* self, Arguments... arguments) {
    return static_cast<Result>(Guard([&] {
      const auto call = [&] { return (static_cast<Filter*>(self)->*kMethod)(Adapt(arguments)...); };
      if constexpr (std::is_void_v<Result>) {
        call();
        return kContinue;
      } else {
        return call();
      }
    }));
  };
}

template <typename Filter>
void End(void* self, cuttle_exchange* x) {
  if constexpr (requires { &Filter::OnEnd; }) {
    Guard([&] {
      static_cast<Filter*>(self)->OnEnd(Exchange(x));
      return kContinue;
    });
  }
  if constexpr (requires { typename Filter::State; }) {
    auto* const state = static_cast<Lazy<typename Filter::State>*>(host->state(x))->made;
    if (state != nullptr) std::destroy_at(state);
  }
}

template <typename Filter>
bool Configure(cuttle_config* config, cuttle_str json, void** self) {
  return Guard([&] {
           *self = Filter::Create(Config(config), View(json)).release();
           return *self == nullptr ? kFail : kContinue;
         }) == kContinue;
}

}  // namespace internal

// The entry point for the class `Filter`.
template <typename Filter>
[[gnu::visibility("hidden")]] const cuttle_filter* Describe(const cuttle_host* given) {
  if (given->size < sizeof(cuttle_host)) return nullptr;
  // Workers may be reading it for another filter of the same program.
  if (host != given) host = given;

  static cuttle_filter table = {};
  table.size = sizeof table;
  table.version = CUTTLE_ABI_VERSION;
  table.on_config = internal::Configure<Filter>;
  table.on_destroy = [](void* self) { delete static_cast<Filter*>(self); };
  if constexpr (requires { typename Filter::State; }) {
    table.state_size = sizeof(internal::Lazy<typename Filter::State>);
    table.on_end = internal::End<Filter>;
  }
  if constexpr (requires { &Filter::OnEnd; }) table.on_end = internal::End<Filter>;

#define CUTTLE_BIND(hook, Method) \
  if constexpr (requires { &Filter::Method; }) internal::Bind<Filter, &Filter::Method>(table.hook)
  CUTTLE_BIND(on_config_call_done, OnConfigCallDone);
  CUTTLE_BIND(on_config_timer, OnConfigTimer);
  CUTTLE_BIND(on_request_head, OnRequestHead);
  CUTTLE_BIND(on_request_body, OnRequestBody);
  CUTTLE_BIND(on_request_trailers, OnRequestTrailers);
  CUTTLE_BIND(on_response_head, OnResponseHead);
  CUTTLE_BIND(on_response_body, OnResponseBody);
  CUTTLE_BIND(on_response_trailers, OnResponseTrailers);
  CUTTLE_BIND(on_resume, OnResume);
  CUTTLE_BIND(on_call_done, OnCallDone);
  CUTTLE_BIND(on_timer, OnTimer);
  CUTTLE_BIND(on_io_start, OnIoStart);
  CUTTLE_BIND(on_wake, OnWake);
  CUTTLE_BIND(on_io_timer, OnIoTimer);
  CUTTLE_BIND(on_resolved, OnResolved);
  CUTTLE_BIND(on_data, OnData);
  CUTTLE_BIND(on_disconnect, OnDisconnect);
  CUTTLE_BIND(on_grpc_message, OnGrpcMessage);
  CUTTLE_BIND(on_grpc_end, OnGrpcEnd);
#undef CUTTLE_BIND
  return &table;
}

}  // namespace cuttle::sdk

// Makes a module of the class `Filter`. Use it once, outside any namespace.
#define CUTTLE_EXPORT_FILTER(Filter)                                             \
  extern "C" const cuttle_filter* cuttle_filter_entry(const cuttle_host* host) { \
    return ::cuttle::sdk::Describe<Filter>(host);                                \
  }
