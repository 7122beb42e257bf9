#include "proxy/exchange/edits.h"

#include <algorithm>
#include <string>

#include "proxy/http/path_readings.h"
#include "proxy/routing/work_meter.h"
#include "re2/re2.h"

namespace cuttle::exchange {
namespace {

std::optional<std::string_view> Substitute(const routing::PathEdit& edit, http::SpeltPath path,
                                           http::Arena& arena) {
  if (!routing::WorkMeter::Spend(*edit.regex, path.normal)) return std::nullopt;
  std::string edited(path.normal);
  if (!RE2::Replace(&edited, *edit.regex, edit.value)) return path.raw;
  const std::string_view rooted = arena.Join({"/", edited});
  const std::optional<std::string_view> normal = http::NormalizePath(rooted, arena);
  // With "/a(.*)" to "/public/\1", the path "/a../secret" would climb out of /public.
  if (!normal || http::AscentOf(rooted) != http::Ascent::kNone) return std::nullopt;
  const size_t literal = std::min(edit.value.find('\\'), edit.value.size());
  // The slash before the first group may be the client's.
  return SpellEditedPath(*normal, literal == 0 ? 0 : literal - 1, path, arena);
}

}  // namespace

void ApplyEdits(const routing::HeaderEdits& edits, http::Headers& headers) {
  for (const std::string& name : edits.remove) headers.RemoveLookalikes(name);
  for (const auto& header : edits.add) headers.Add(header.name, header.value, header.field);
}

std::optional<std::string_view> EditPath(const routing::PathEdit& edit, http::SpeltPath path,
                                         size_t matched, http::Arena& arena) {
  switch (edit.kind) {
    case routing::PathEdit::Kind::kNone:
      return path.raw;
    case routing::PathEdit::Kind::kFullPath:
      return edit.value;
    case routing::PathEdit::Kind::kRegex:
      return Substitute(edit, path, arena);
    case routing::PathEdit::Kind::kAffixes:
      matched = http::StartsWithSegments(path.normal, edit.strip) ? edit.strip.size() : 0;
      break;
    case routing::PathEdit::Kind::kPrefix:
      break;
  }
  // Neither prefix ends with a slash, so the rest is empty or brings the one that is needed.
  const std::string_view joined = arena.Join({edit.value, path.normal.substr(matched)});
  if (joined.empty()) return "/";
  const std::string_view spelt = http::RestoreSpelling(joined, edit.value.size(), path, arena);
  // With "/a" to "/public", nginx would serve "/a/..%2Fsecret" from outside /public.
  if (http::AscentOf(spelt.substr(edit.value.size())) == http::Ascent::kAbove) return std::nullopt;
  return spelt;
}

std::optional<std::string_view> SpellEditedPath(std::string_view edited, size_t fixed,
                                                http::SpeltPath before, http::Arena& arena) {
  const std::string_view spelt = http::RestoreSpelling(edited, fixed, before, arena);
  if (edited != before.normal && http::AscentOf(spelt) != http::Ascent::kNone) return std::nullopt;
  return spelt;
}

std::string_view RedirectLocation(const routing::Redirect& redirect, const Peer& peer,
                                  std::string_view path, http::Request& request) {
  const std::string_view scheme = redirect.scheme.empty() ? peer.scheme : redirect.scheme;
  const uint32_t usual_port = scheme == "https" ? 443 : 80;
  uint32_t port = redirect.port;
  if (port == 0) port = redirect.scheme.empty() ? peer.port : usual_port;
  const std::string_view authority =
      redirect.hostname.empty() ? request.head.authority : redirect.hostname;
  return request.arena.Join({scheme, "://", http::HostOf(authority).value_or(""),
                             port == usual_port ? "" : ":" + std::to_string(port), path,
                             request.head.query});
}

}  // namespace cuttle::exchange
