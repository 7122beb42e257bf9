#include "agent/kube/outage_log.h"

#include "absl/log/log.h"

namespace cuttle::kube {
namespace {

// A message may name a port or a time, and so be new at each attempt.
constexpr size_t kMaxCauses = 100;

}  // namespace

void OutageLog::Down(const std::string& subject, std::string_view cause) {
  const std::lock_guard lock(mutex_);
  down_.insert(subject);
  if (causes_.size() == kMaxCauses) causes_.clear();
  LOG_IF(WARNING, causes_.emplace(cause).second)
      << "cannot watch " << subject << ", and will keep trying: " << cause;
}

void OutageLog::Up(const std::string& subject) {
  const std::lock_guard lock(mutex_);
  if (down_.erase(subject) == 0 || !down_.empty()) return;
  causes_.clear();
  LOG(INFO) << "every watch is back";
}

}  // namespace cuttle::kube
