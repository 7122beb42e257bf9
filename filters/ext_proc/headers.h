#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "filters/ext_proc/settings.h"
#include "filters/sdk/cuttle_sdk.h"

// Headers and trailers as a processor sees them, and its mutations of them.
namespace cuttle::filters::ext_proc {

// Fields that the filter holds itself, with the methods of sdk::Fields. Names are in lower case.
class FieldList {
 public:
  FieldList() = default;
  explicit FieldList(sdk::Fields fields);

  [[nodiscard]] std::optional<std::string_view> Get(std::string_view name) const;
  // Valid until the next edit.
  [[nodiscard]] std::vector<sdk::Header> All() const;
  bool Add(std::string_view name, std::string_view value);
  bool Set(std::string_view name, std::string_view value);
  void Remove(std::string_view name);

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

// With its pseudo-headers and its length.
void DescribeHead(sdk::Exchange x, bool response, envoy::HeaderMap& out);
void DescribeFields(sdk::Fields fields, envoy::HeaderMap& out);

// These return false for a mutation that HTTP does not allow. As in Envoy, they pass over those of
// :authority, :method, :scheme and the headers that describe a hop.
[[nodiscard]] bool MutateHead(const wire::HeaderMutation& mutation, sdk::Exchange x, bool response);
[[nodiscard]] bool Mutate(const wire::HeaderMutation& mutation, sdk::Fields fields);
[[nodiscard]] bool Mutate(const wire::HeaderMutation& mutation, FieldList& fields);

// With CONTINUE_AND_REPLACE, Envoy lets :method be set. Here that holds only before routing: a
// rule's guards have judged the method that the client sent.
[[nodiscard]] bool MutateMethod(const wire::HeaderMutation& mutation, sdk::Exchange x);

// Answers the request as the processor says.
sdk::Verdict ReplyImmediately(const wire::ImmediateResponse& reply, sdk::Exchange x);

}  // namespace cuttle::filters::ext_proc
