#include "proxy/server/update_assembler.h"

#include <utility>

#include "absl/strings/substitute.h"

namespace cuttle::proxy {

absl::Status UpdateAssembler::CheckFollows(const v1::Update& update) const {
  if (update.epoch().empty() || update.version() <= update.base_version()) {
    return absl::InvalidArgumentError("an update needs an epoch, and a version above its base");
  }
  if (update.base_version() != 0 &&
      (update.epoch() != epoch_ || update.base_version() != version_)) {
    return absl::FailedPreconditionError(absl::Substitute(
        "the delta is on version $0 of epoch '$1', but this proxy holds version $2 of '$3'",
        update.base_version(), update.epoch(), version_, epoch_));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<v1::Update>> UpdateAssembler::Add(v1::Update message) {
  const bool more = message.more();
  const bool continues = partial_ && message.epoch() == partial_->epoch() &&
                         message.version() == partial_->version() &&
                         message.base_version() == partial_->base_version();
  absl::Status fault;
  if (!continues) {
    fault = partial_ && !refused_
                ? absl::InvalidArgumentError("an update began before the last had ended")
                : CheckFollows(message);
    refused_ = !fault.ok();
    partial_ = std::move(message);
  } else if (!refused_) {
    for (v1::Resource& resource : *message.mutable_resources())
      *partial_->add_resources() = std::move(resource);
    partial_->mutable_removed()->MergeFrom(message.removed());
  }

  std::optional<v1::Update> whole = more ? std::nullopt : std::exchange(partial_, std::nullopt);
  if (!fault.ok()) return fault;
  if (!whole || refused_) return std::nullopt;
  epoch_ = whole->epoch();
  version_ = whole->version();
  return whole;
}

}  // namespace cuttle::proxy
