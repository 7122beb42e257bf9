#include "filters/auth/service.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::filters::auth {

std::chrono::milliseconds ReadTimeout(const ConfigReader& in, std::chrono::milliseconds fallback) {
  return in.Duration("timeout", fallback, std::chrono::milliseconds(1), std::chrono::seconds(60));
}

absl::Status CallFault(const sdk::CallResult& result) {
  if (result.status == 0) return absl::UnavailableError(result.error);
  return absl::UnavailableError(absl::StrCat("it answered ", result.status));
}

absl::StatusOr<json::Node> JsonAnswer(const sdk::CallResult& result) {
  if (result.status / 100 != 2) return CallFault(result);
  absl::StatusOr<json::Node> json = json::Parse(result.body);
  if (!json.ok() || !json->is_map()) {
    return absl::UnavailableError("its answer is not a JSON object");
  }
  return json;
}

sdk::Metric ErrorCounter(sdk::Config config) {
  return config.Counter("errors_total", "Calls to a service that failed.");
}

ServiceHealth::ServiceHealth(sdk::Config config, std::string name)
    : config_(config), name_(std::move(name)), errors_(ErrorCounter(config)) {}

void ServiceHealth::Failed(std::string_view cause) const {
  errors_.Add();
  const std::scoped_lock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  if (now < quiet_until_ || failing_.exchange(true)) return;
  quiet_until_ = now + std::chrono::seconds(10);
  const std::string message = absl::StrCat(name_, " is failing: ", cause);
  sdk::Log(CUTTLE_LOG_WARNING, message);
  config_.Report(message);
}

void ServiceHealth::Worked() const {
  if (!failing_.load(std::memory_order_relaxed)) return;
  const std::scoped_lock lock(mutex_);
  if (failing_.exchange(false)) config_.Report("");
}

}  // namespace cuttle::filters::auth
