#include "filters/common/error_reply.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::filters {

ErrorFormat ReadErrorFormat(const ConfigReader& in) {
  return in.Enum<ErrorFormat>("errorFormat",
                              {{"json", ErrorFormat::kJson}, {"text", ErrorFormat::kText}});
}

sdk::Verdict ReplyError(sdk::Exchange x, ErrorFormat format, ErrorReply reply) {
  if (format == ErrorFormat::kText) {
    reply.headers.push_back({"content-type", "text/plain; charset=utf-8"});
    return x.Reply(reply.status, reply.headers, reply.message);
  }
  json::Node body =
      json::Map({{"error", json::String(reply.error)}, {"message", json::String(reply.message)}});
  for (json::Node& member : reply.details.children) body.children.push_back(std::move(member));
  reply.headers.push_back({"content-type", "application/json"});
  return x.Reply(reply.status, reply.headers, json::Dump(body));
}

sdk::Verdict ReplyUnauthorized(sdk::Exchange x, ErrorFormat format, std::string_view provider,
                               std::string_view challenge, std::string_view message) {
  ErrorReply reply{401, "unauthorized", message, json::Map({{"provider", json::String(provider)}})};
  if (!challenge.empty()) reply.headers.push_back({"www-authenticate", challenge});
  return ReplyError(x, format, std::move(reply));
}

sdk::Verdict ReplyForbidden(sdk::Exchange x, ErrorFormat format, const Principal& principal,
                            std::string_view challenge, std::string_view message) {
  ErrorReply reply{
      .status = 403,
      .error = "forbidden",
      .message = message,
      .details = json::Map({{"provider", json::String(principal.provider)},
                            {"principal_roles", json::StringList(principal.roles)},
                            {"principal_scopes", json::StringList(principal.scopes)}})};
  if (!challenge.empty()) reply.headers.push_back({"www-authenticate", challenge});
  return ReplyError(x, format, std::move(reply));
}

sdk::Verdict ReplyRateLimited(sdk::Exchange x, ErrorFormat format, int64_t limit,
                              int64_t retry_after_seconds) {
  const std::string wait = absl::StrCat(retry_after_seconds);
  const std::string requests = absl::StrCat(limit);
  return ReplyError(x, format,
                    {.status = 429,
                     .error = "rate_limit_exceeded",
                     .message = "Rate limit exceeded",
                     .details = json::Map({{"retry_after", json::Integer(retry_after_seconds)}}),
                     .headers = {{"retry-after", wait},
                                 {"x-ratelimit-limit", requests},
                                 {"x-ratelimit-remaining", "0"},
                                 {"x-ratelimit-reset", wait}}});
}

}  // namespace cuttle::filters
