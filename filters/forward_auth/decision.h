#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "filters/auth/gate.h"
#include "filters/envoy/header_edit.h"
#include "filters/sdk/cuttle_sdk.h"

namespace cuttle::filters::forward_auth {

// What the service has said, in whichever protocol.
struct Decision {
  // The values of that name among the headers, joined, or "".
  [[nodiscard]] std::string Header(std::string_view name, char separator = ',') const;
  [[nodiscard]] size_t bytes() const;

  bool allowed = false;
  // For the backend if it is allowed, and otherwise of the refusal.
  HeaderEdits headers;
  // For the response that the client gets in the end.
  HeaderEdits response_headers;

  // Of an answer in HTTP: its status, and for how long it says that it may be kept.
  int answer_status = 0;
  std::chrono::seconds max_age = std::chrono::seconds::max();
  // The request's attributes that describe that answer, if the config asks for them.
  auth::HeaderList variables;

  // If it is allowed. The identity may be null.
  auth::IdentityPtr identity;
  auth::HeaderList query_to_set;
  std::vector<std::string> query_to_remove;

  // If it is not.
  int status = 403;
  std::string body;
};

// False if a header could not be set.
bool Apply(const HeaderEdits& edits, sdk::Fields fields);

// `query` with the decision's edits.
std::string EditQuery(std::string_view query, const Decision& decision);

}  // namespace cuttle::filters::forward_auth
