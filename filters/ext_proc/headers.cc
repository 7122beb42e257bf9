#include "filters/ext_proc/headers.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/url.h"
#include "filters/common/client_scheme.h"
#include "filters/common/http_text.h"
#include "filters/envoy/header_edit.h"

namespace cuttle::filters::ext_proc {
namespace {

void Describe(std::string_view name, std::string_view value, envoy::HeaderMap& out) {
  envoy::HeaderValue& header = *out.add_headers();
  header.set_key(absl::AsciiStrToLower(name));
  header.set_raw_value(value);
}

std::string TargetOf(sdk::Exchange x) {
  const std::string_view query = x.Get(CUTTLE_QUERY);
  return absl::StrCat(x.Get(CUTTLE_PATH), query.empty() ? "" : "?", query);
}

// Once there is a route, the request keeps it. So the stream lasts, and sees the response too.
bool SetTarget(std::string_view target, sdk::Exchange x) {
  const auto [path, query] = std::pair<std::string_view, std::string_view>(
      absl::StrSplit(target, absl::MaxSplits('?', 1)));
  const bool routed = x.Get(CUTTLE_BEFORE_ROUTING).empty();
  return (path == x.Get(CUTTLE_PATH) || x.Set(routed ? CUTTLE_BACKEND_PATH : CUTTLE_PATH, path)) &&
         (query == x.Get(CUTTLE_QUERY) ||
          x.Set(routed ? CUTTLE_BACKEND_QUERY : CUTTLE_QUERY, query));
}

bool SetStatus(std::string_view text, sdk::Exchange x) {
  int status = 0;
  return absl::SimpleAtoi(text, &status) && (status == x.status() || x.SetStatus(status));
}

// As the host has it: they differ only in case and punctuation.
bool AreLookalikes(std::string_view a, std::string_view b) {
  const auto fold = [](char c) { return absl::ascii_isalnum(c) ? absl::ascii_tolower(c) : '-'; };
  return std::ranges::equal(a, b, {}, fold, fold);
}

// Pickers send back every header that they were sent. Setting them would keep only the last of a
// repeated one, and drop its look-alikes. But a look-alike that is not sent back must go, even if
// the client has guessed the value that the processor sets.
bool IsUnchanged(const HeaderEdit& edit, const std::vector<sdk::Header>& before,
                 const HeaderEdits& all) {
  std::vector<std::string_view> old_values;
  for (const sdk::Header& header : before) {
    if (absl::EqualsIgnoreCase(header.name, edit.name)) {
      old_values.push_back(header.value);
    } else if (AreLookalikes(header.name, edit.name) &&
               std::ranges::none_of(all, [&](const HeaderEdit& other) {
                 return absl::EqualsIgnoreCase(other.name, header.name);
               })) {
      return false;
    }
  }
  std::vector<std::string_view> new_values;
  for (const HeaderEdit& other : all) {
    if (other.name != edit.name) continue;
    if (other.action != HeaderEdit::Action::kSet) return false;
    new_values.emplace_back(other.value);
  }
  return old_values == new_values;
}

bool ApplyMutation(const wire::HeaderMutation& mutation, auto& fields) {
  // The host takes no more, and the work below grows with the square.
  constexpr int kMaxEdits = 512;
  if (mutation.set_headers_size() + mutation.remove_headers_size() > kMaxEdits) return false;
  for (const std::string& name : mutation.remove_headers()) {
    fields.Remove(absl::AsciiStrToLower(name));
  }
  HeaderEdits all;
  for (const envoy::HeaderValueOption& option : mutation.set_headers()) {
    HeaderEdit edit = HeaderEdit::From(option);
    if (edit.name.starts_with(':')) continue;
    if (!IsHeaderName(edit.name)) return false;
    if (IsEditableHeader(edit.name)) all.push_back(std::move(edit));
  }
  HeaderEdits changes;
  const std::vector<sdk::Header> before = fields.All();
  std::ranges::copy_if(all, std::back_inserter(changes),
                       [&](const HeaderEdit& edit) { return !IsUnchanged(edit, before, all); });
  bool has_set_cookie = false;
  for (HeaderEdit& edit : changes) {
    // Cookies cannot be joined into one value, so each after the first is one more.
    if (edit.name == "set-cookie" && std::exchange(has_set_cookie, true)) {
      edit.action = HeaderEdit::Action::kAdd;
    }
    if (!edit.ApplyTo(fields)) return false;
  }
  return true;
}

}  // namespace

FieldList::FieldList(sdk::Fields fields) {
  for (const auto& [name, value] : fields.All()) Add(absl::AsciiStrToLower(name), value);
}

std::optional<std::string_view> FieldList::Get(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &decltype(fields_)::value_type::first);
  if (found == fields_.end()) return std::nullopt;
  return found->second;
}

std::vector<sdk::Header> FieldList::All() const {
  std::vector<sdk::Header> all;
  all.reserve(fields_.size());
  for (const auto& [name, value] : fields_) all.push_back({name, value});
  return all;
}

bool FieldList::Add(std::string_view name, std::string_view value) {
  if (!IsHeaderValue(value)) return false;
  fields_.emplace_back(name, value);
  return true;
}

bool FieldList::Set(std::string_view name, std::string_view value) {
  Remove(name);
  return Add(name, value);
}

void FieldList::Remove(std::string_view name) {
  std::erase_if(fields_, [&](const auto& field) { return field.first == name; });
}

void DescribeHead(sdk::Exchange x, bool response, envoy::HeaderMap& out) {
  if (response) {
    Describe(":status", absl::StrCat(x.status()), out);
  } else {
    Describe(":authority", x.Get(CUTTLE_AUTHORITY), out);
    Describe(":path", TargetOf(x), out);
    Describe(":method", x.Get(CUTTLE_METHOD), out);
    Describe(":scheme", ClientScheme(x), out);
    if (const std::string_view protocol = x.Get(CUTTLE_UPGRADE); !protocol.empty()) {
      Describe("upgrade", protocol, out);
    }
  }
  if (x.content_length() >= 0) Describe("content-length", absl::StrCat(x.content_length()), out);
  DescribeFields(response ? x.response() : x.request(), out);
}

void DescribeFields(sdk::Fields fields, envoy::HeaderMap& out) {
  for (const auto& [name, value] : fields.All()) Describe(name, value, out);
}

bool MutateHead(const wire::HeaderMutation& mutation, sdk::Exchange x, bool response) {
  if (!Mutate(mutation, response ? x.response() : x.request())) return false;
  return std::ranges::all_of(mutation.set_headers(), [&](const envoy::HeaderValueOption& option) {
    if (option.header().key() != (response ? ":status" : ":path")) return true;
    const std::string value = HeaderEdit::From(option).value;
    return response ? SetStatus(value, x) : SetTarget(value, x);
  });
}

bool MutateMethod(const wire::HeaderMutation& mutation, sdk::Exchange x) {
  if (x.Get(CUTTLE_BEFORE_ROUTING).empty()) return true;
  return std::ranges::all_of(mutation.set_headers(), [&](const envoy::HeaderValueOption& option) {
    return option.header().key() != ":method" ||
           x.Set(CUTTLE_METHOD, HeaderEdit::From(option).value);
  });
}

bool Mutate(const wire::HeaderMutation& mutation, sdk::Fields fields) {
  return ApplyMutation(mutation, fields);
}

bool Mutate(const wire::HeaderMutation& mutation, FieldList& fields) {
  return ApplyMutation(mutation, fields);
}

sdk::Verdict ReplyImmediately(const wire::ImmediateResponse& reply, sdk::Exchange x) {
  FieldList headers;
  if (!reply.body().empty()) headers.Add("content-type", "text/plain");
  if (!Mutate(reply.headers(), headers)) return sdk::kFail;
  const bool grpc = x.request().Get("content-type").value_or("").starts_with("application/grpc");
  if (grpc && reply.has_grpc_status()) {
    headers.Set("content-type", "application/grpc");
    headers.Set("grpc-status", absl::StrCat(reply.grpc_status().status()));
    headers.Set("grpc-message", PercentEncode(reply.body().substr(0, 1024)));
    return x.Reply(200, headers.All(), "");
  }
  // Envoy answers 200 where the status is missing.
  const int status = reply.status().code();
  return x.Reply(status == 0 ? 200 : status, headers.All(), reply.body());
}

}  // namespace cuttle::filters::ext_proc
