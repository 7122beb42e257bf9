#include "tests/fuzz/proxy/forwarded.h"

#include <algorithm>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "proxy/http/target.h"
#include "tests/fuzz/proxy/gateway.h"

namespace cuttle::fuzz {

void CheckForwardedHead(const Message& request, std::string_view client_ip) {
  http::Arena arena;
  http::RequestHead head;
  head.SetTarget(request.target);
  const std::optional<std::string_view> normal = http::NormalizePath(head.path, arena);
  CHECK(normal && http::RemoveDotSegments(head.path, arena) == head.path) << request;
  head.path = *normal;
  CHECK(std::ranges::none_of(request.target, [](uint8_t c) { return c <= ' ' || c == '#'; }))
      << request;
  CHECK(!absl::StrCat(head.path, "/").starts_with(absl::StrCat(Gateway::kPrivatePath, "/")))
      << request;
  CHECK(!request.authority.empty() && http::HostOf(request.authority)) << request;

  // A service that a filter asks may edit the headers.
  if (!absl::StrContains(head.path, "check")) {
    // A request that was smuggled inside another would lack this.
    CHECK(request.Values("x-forwarded-for") == std::vector{client_ip}) << request;
    for (const Fields* fields : {&request.headers, &request.trailers}) {
      for (const auto& field : *fields) {
        const http::Field kind = http::Classify(field.first);
        CHECK(kind != http::Field::kIdentity && kind != http::Field::kOtherForwarded &&
              kind != http::Field::kForwardedLookalike)
            << request;
      }
    }
  }
}

}  // namespace cuttle::fuzz
