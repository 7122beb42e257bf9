#pragma once

#include <string_view>

#include "absl/strings/cord.h"
#include "filters/ext_proc/headers.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::ext_proc {

// A body that goes to the processor as it comes, and goes on as the processor returns it.
//
// If the processor goes away, what it has not returned is lost. So this keeps a copy of that, for
// as long as the processor returns the same bytes, and can then go on without it.
class DuplexBody {
 public:
  // `max_copy` bounds the copy.
  DuplexBody(bool response, size_t max_copy) : response_(response), max_copy_(max_copy) {}

  // What the source has sent.
  void OnData(sdk::Exchange x, std::string_view data, bool end);
  void OnTrailers(sdk::Exchange x, sdk::Fields trailers);

  // What the processor has returned. False if it cannot go on.
  [[nodiscard]] bool Return(sdk::Exchange x, std::string_view data, bool end);
  [[nodiscard]] bool ReturnTrailers(sdk::Exchange x, const wire::HeaderMutation& mutation);

  // From now on the source's bytes go on as they are. False if some have been lost.
  [[nodiscard]] bool Bypass(sdk::Exchange x);

  // Whether the processor has been sent all of it.
  [[nodiscard]] bool source_ended() const { return source_ended_; }
  // Whether its end has gone on.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] size_t held() const { return unreturned_.size(); }

 private:
  bool Give(sdk::Exchange x, std::string_view data, bool end);
  void DropCopy();

  const bool response_;
  const size_t max_copy_;
  absl::Cord unreturned_;
  bool has_copy_ = true;
  bool bypassed_ = false;
  bool source_ended_ = false;
  bool ended_ = false;
  FieldList trailers_;
};

}  // namespace cuttle::filters::ext_proc
