#include "proxy/filter/config.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "common/defaults.h"
#include "common/text.h"
#include "cuttle/v1/filter.pb.h"
#include "filters/builtin.h"
#include "proxy/filter/config_io.h"
#include "proxy/filter/module.h"
#include "proxy/filter/validate.h"
#include "proxy/io/duration.h"
#include "proxy/tls/validate.h"

namespace cuttle::filter {
namespace {

// The config whose on_config is running on this thread, and the last thing that it reported.
struct Configuring {
  const Config* config = nullptr;
  std::string message;
};
thread_local Configuring* configuring = nullptr;

}  // namespace

absl::StatusOr<std::shared_ptr<Config>> Config::Create(const v1::Filter& filter, Options options) {
  const absl::StatusOr<const cuttle_filter*> hooks = LoadModule(filter.id(), options.folders);
  if (!hooks.ok()) return hooks.status();
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat("filter '", filter.id(), "': ", why));
  };
  if (!filter.ca_certificates().empty()) {
    const absl::Status status = tls::ValidateCaBundle(filter.ca_certificates());
    if (!status.ok()) return refuse(absl::StrCat("the CAs for its call-outs: ", status.message()));
  }

  std::shared_ptr<Config> config(new Config(filter, **hooks, std::move(options)));
  const std::string json = filter.config().empty() ? "{}" : filter.config();
  if (config->hooks_.on_config == nullptr) {
    if (json != "{}") return refuse("it takes no config");
    return config;
  }
  Configuring current{config.get()};
  configuring = &current;
  config->configured_ =
      config->hooks_.on_config(config.get(), {json.data(), json.size()}, &config->self_);
  configuring = nullptr;
  config->previous_ = nullptr;
  if (!config->configured_) {
    return refuse(current.message.empty() ? "it refused its config" : current.message);
  }
  config->trouble_ = std::move(current.message);
  return config;
}

Config::Config(const v1::Filter& filter, const cuttle_filter& hooks, Options options)
    : name_(std::move(options.name)),
      id_(filter.id()),
      label_(filter.has_source()
                 ? absl::StrCat(id_, " of ", telemetry::Label::Of(filter.source()).text)
                 : id_),
      is_module_(!filters::Builtins().contains(id_)),
      runs_once_(filter.role() == v1::Filter::ROLE_GUARD_ONCE ||
                 filter.role() == v1::Filter::ROLE_EDITOR),
      hooks_(hooks),
      control_(options.control),
      callout_policy_{.refuse_local = filter.refuse_local(), .backend = std::move(options.backend)},
      pause_timeout_(io::DurationOr(filter.pause_timeout(), defaults::kPauseTimeout)) {
  if (!filter.ca_certificates().empty()) {
    callout_policy_.cas = std::make_shared<const std::string>(filter.ca_certificates());
  }
  for (const v1::Filter::Credential& credential : filter.credentials()) {
    credentials_[credential.name()] = credential.value();
  }
  if (options.previous && &options.previous->hooks_ == &hooks) previous_ = options.previous->self_;
  if (control_ != nullptr) callouts_.emplace(control_->upstream, control_->directory);
  if (hooks.on_io_start != nullptr) config_io_ = std::make_shared<ConfigIo>(hooks);
}

Config::~Config() {
  if (config_io_ != nullptr) config_io_->Detach();
  if (configured_ && hooks_.on_destroy != nullptr) hooks_.on_destroy(self_);
}

void Config::Retire() { callouts_.reset(); }

std::optional<std::string_view> Config::Credential(std::string_view name) const {
  const auto found = credentials_.find(name);
  if (found == credentials_.end()) return std::nullopt;
  return found->second;
}

void Config::Post(absl::AnyInvocable<void()> work) {
  if (control_ == nullptr) return;
  control_->upstream.loop().Post([weak = weak_from_this(), work = std::move(work)]() mutable {
    if (const std::shared_ptr<Config> config = weak.lock(); config && config->callouts_) work();
  });
}

void Config::Report(std::string_view message) {
  std::string line = Printable(message);
  if (configuring != nullptr && configuring->config == this) {
    configuring->message = std::move(line);
    return;
  }
  Post([this, line = std::move(line)] {
    if (std::exchange(trouble_, line) != line) control_->on_report(*this);
  });
}

void Config::Call(CalloutRequest callout, uint64_t tag) {
  Post([this, callout = std::move(callout), tag]() mutable {
    callouts_->Call({this, tag}, std::move(callout), [this, tag](const cuttle_call_result& result) {
      if (hooks_.on_config_call_done != nullptr) hooks_.on_config_call_done(self_, tag, &result);
    });
  });
}

void Config::SetTimer(io::Duration delay, uint64_t tag) {
  Post([this, delay, tag] {
    callouts_->SetTimer({this, tag}, delay, [this, tag] {
      if (hooks_.on_config_timer != nullptr) hooks_.on_config_timer(self_, tag);
    });
  });
}

absl::Status Validate(const v1::Filter& filter, const std::vector<std::string>& folders) {
  return Config::Create(filter, {folders}).status();
}

}  // namespace cuttle::filter
