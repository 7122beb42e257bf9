#pragma once

#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "agent/kube/config.h"

namespace cuttle::kube {

// PEM, but for the token. Any may be empty.
struct Credentials {
  bool operator==(const Credentials&) const = default;

  std::string ca;
  std::string token;
  std::string certificate;
  std::string key;
};

// Follows credentials as they rotate: files are read again each minute, and a plugin is run again
// when its answer expires. Any thread may call it. The config must outlive it.
class CredentialCache {
 public:
  explicit CredentialCache(const Config& config) : config_(config) {}

  absl::StatusOr<std::shared_ptr<const Credentials>> Get(absl::Time now,
                                                         const std::stop_token& stop);

  // The server refused these, or we refused the server: look for new ones.
  void Distrust(const std::shared_ptr<const Credentials>& credentials);

 private:
  absl::Status Refresh(absl::Time now, const std::stop_token& stop);

  const Config& config_;

  std::mutex mutex_;
  std::shared_ptr<const Credentials> current_;
  absl::Time read_at_ = absl::InfinitePast();
  // What the plugin last printed, or why it failed.
  absl::StatusOr<Credentials> issued_;
  absl::Time issued_at_ = absl::InfinitePast();
  absl::Time issued_until_ = absl::InfinitePast();
};

}  // namespace cuttle::kube
