#include "filters/ext_proc/duplex_body.h"

#include <string>

namespace cuttle::filters::ext_proc {

void DuplexBody::OnData(sdk::Exchange x, std::string_view data, bool end) {
  source_ended_ = end;
  if (bypassed_) {
    Give(x, data, end);
  } else if (has_copy_ && unreturned_.size() + data.size() <= max_copy_) {
    unreturned_.Append(data);
  } else {
    DropCopy();
  }
}

void DuplexBody::OnTrailers(sdk::Exchange x, sdk::Fields trailers) {
  trailers_ = FieldList(trailers);
  OnData(x, {}, /*end=*/true);
}

bool DuplexBody::Return(sdk::Exchange x, std::string_view data, bool end) {
  if (has_copy_ && !end && unreturned_.StartsWith(data)) {
    unreturned_.RemovePrefix(data.size());
  } else {
    DropCopy();
  }
  return Give(x, data, end);
}

bool DuplexBody::ReturnTrailers(sdk::Exchange x, const wire::HeaderMutation& mutation) {
  // A processor may have marked its last piece as the end, and still answer for the trailers.
  return source_ended_ && (ended_ || (Mutate(mutation, trailers_) && Return(x, {}, /*end=*/true)));
}

bool DuplexBody::Bypass(sdk::Exchange x) {
  bypassed_ = true;
  if (ended_) return true;
  if (!has_copy_) return false;
  const std::string rest(unreturned_);
  DropCopy();
  return Give(x, rest, source_ended_);
}

bool DuplexBody::Give(sdk::Exchange x, std::string_view data, bool end) {
  if (ended_) return false;
  ended_ = end;
  return end ? x.GiveBody(response_, data, end, trailers_.All()) : x.GiveBody(response_, data, end);
}

void DuplexBody::DropCopy() {
  has_copy_ = false;
  unreturned_.Clear();
}

}  // namespace cuttle::filters::ext_proc
