#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "cuttle/v1/discovery.pb.h"

namespace cuttle::proxy {

// Puts an update's messages back together, and checks that it follows from what is held.
class UpdateAssembler {
 public:
  // A whole update, to be applied; or nothing yet; or an error to be sent as a Nack, once for each
  // bad update however many messages it has.
  absl::StatusOr<std::optional<v1::Update>> Add(v1::Update message);

  // Forgets an unfinished update.
  void Reset() { partial_.reset(); }

 private:
  [[nodiscard]] absl::Status CheckFollows(const v1::Update& update) const;

  std::string epoch_;
  uint64_t version_ = 0;
  std::optional<v1::Update> partial_;
  bool refused_ = false;
};

}  // namespace cuttle::proxy
