#include "filters/envoy/header_edit.h"

#include "absl/strings/ascii.h"
#include "filters/envoy/envoy_core.pb.h"

namespace cuttle::filters {
namespace {

HeaderEdit::Action ActionOf(const envoy::HeaderValueOption& option) {
  if (option.append().value()) return HeaderEdit::Action::kAdd;
  switch (option.append_action()) {
    case envoy::HeaderValueOption::ADD_IF_ABSENT:
      return HeaderEdit::Action::kAddIfAbsent;
    case envoy::HeaderValueOption::OVERWRITE_IF_EXISTS:
      return HeaderEdit::Action::kSetIfPresent;
    default:
      // The default means "append" elsewhere in Envoy, but here it would keep a client's forgery.
      return HeaderEdit::Action::kSet;
  }
}

}  // namespace

HeaderEdit HeaderEdit::From(const envoy::HeaderValueOption& option) {
  const envoy::HeaderValue& header = option.header();
  return {absl::AsciiStrToLower(header.key()),
          header.has_raw_value() ? header.raw_value() : header.value(), ActionOf(option)};
}

}  // namespace cuttle::filters
