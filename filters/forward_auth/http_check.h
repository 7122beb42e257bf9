#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "filters/auth/readings.h"
#include "filters/forward_auth/decision.h"
#include "filters/forward_auth/question.h"
#include "filters/sdk/cuttle_sdk.h"

// The two ways of asking a service in plain HTTP.
namespace cuttle::filters::forward_auth {

// The request's target and its URL, with this path.
std::string TargetOf(sdk::Exchange x, std::string_view path);
std::string UrlOf(sdk::Exchange x, std::string_view path);

// The request's headers of these names, or all for no names or "*", with X-Forwarded-For, -Host and
// -Proto as the backend will get them.
auth::HeaderList ChosenHeaders(sdk::Exchange x, const std::vector<std::string>& names);

// A GET that describes the request in headers, as nginx and Traefik send.
Question Subrequest(sdk::Exchange x, auth::Reading reading, std::string_view url,
                    auth::HeaderList headers);
// The request itself, for the filter's backend.
Question CopyOfRequest(sdk::Exchange x, auth::Reading reading, std::string_view path_prefix,
                       auth::HeaderList headers, std::string_view body);

// An error means that the service has failed, and has decided nothing.
absl::StatusOr<Decision> ReadHttpAnswer(const sdk::CallResult& result, bool only_200_allows);

// The attributes for $auth_status and $auth_http_NAME.
auth::HeaderList VariablesOf(const sdk::CallResult& result);

}  // namespace cuttle::filters::forward_auth
