#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cuttle_filter.h"
#include "proxy/filter/callouts.h"

namespace cuttle::v1 {
class Filter;
}

// To a filter, a Config.
struct cuttle_config {};

namespace cuttle::filter {

class ConfigIo;

// One version of one Filter resource, with what its filter made of it. Workers share it. It is made
// and destroyed on the control thread, which also runs its call-outs and timers.
class Config final : public cuttle_config, public std::enable_shared_from_this<Config> {
 public:
  // What the control thread offers.
  struct ControlThread {
    upstream::Context& upstream;
    upstream::Directory& directory;
    // A config's trouble() has changed.
    std::function<void(const Config&)> on_report;
  };

  struct Options {
    const std::vector<std::string>& folders;
    std::string name;
    // Null to validate only.
    ControlThread* control = nullptr;
    const Config* previous = nullptr;
    std::shared_ptr<upstream::Cluster> backend;
  };

  static absl::StatusOr<std::shared_ptr<Config>> Create(const v1::Filter& filter, Options options);
  ~Config();

  // It has been replaced or removed. Requests may go on using it, but it gets no more callbacks.
  void Retire();
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

  // Any thread may call the rest.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& id() const { return id_; }
  // "ID of Kind/namespace/name".
  [[nodiscard]] const std::string& label() const { return label_; }
  // Whether it was loaded from a file, as opposed to built in.
  [[nodiscard]] bool is_module() const { return is_module_; }
  // See Role in filter.proto.
  [[nodiscard]] bool runs_once() const { return runs_once_; }
  [[nodiscard]] const cuttle_filter& hooks() const { return hooks_; }
  [[nodiscard]] void* self() const { return self_; }
  [[nodiscard]] void* previous() const { return previous_; }
  [[nodiscard]] bool validating() const { return control_ == nullptr; }
  [[nodiscard]] const CalloutPolicy& callout_policy() const { return callout_policy_; }
  // Null unless the filter has on_io_start.
  [[nodiscard]] ConfigIo* config_io() const { return config_io_.get(); }
  [[nodiscard]] io::Duration pause_timeout() const { return pause_timeout_; }
  [[nodiscard]] std::optional<std::string_view> Credential(std::string_view name) const;

  void Report(std::string_view message);
  void Call(CalloutRequest callout, uint64_t tag);
  void SetTimer(io::Duration delay, uint64_t tag);

 private:
  Config(const v1::Filter& filter, const cuttle_filter& hooks, Options options);

  // Runs `work` on the control thread, unless this has retired by then.
  void Post(absl::AnyInvocable<void()> work);

  const std::string name_;
  const std::string id_;
  const std::string label_;
  const bool is_module_;
  const bool runs_once_;
  const cuttle_filter& hooks_;
  ControlThread* const control_;
  CalloutPolicy callout_policy_;
  const io::Duration pause_timeout_;
  std::map<std::string, std::string, std::less<>> credentials_;
  std::shared_ptr<ConfigIo> config_io_;
  void* previous_ = nullptr;
  void* self_ = nullptr;

  // These are the control thread's. The callouts go when it retires.
  bool configured_ = false;
  std::optional<Callouts> callouts_;
  std::string trouble_;
};

}  // namespace cuttle::filter
