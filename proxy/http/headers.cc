#include "proxy/http/headers.h"

#include <algorithm>

namespace cuttle::http {
namespace {

// `name` is a token, and `known` has only lower-case letters, digits and dashes. Among token
// characters, setting bit 5 turns nothing else into one of those.
template <size_t kSize>
bool Is(std::string_view name, const char (&known)[kSize]) {  // NOLINT(modernize-avoid-c-arrays)
  if (name.size() != kSize - 1) return false;
  int difference = 0;
  for (size_t i = 0; i < kSize - 1; ++i) difference |= (name[i] | 0x20) ^ known[i];
  return difference == 0;
}

// `field` if the name is `known`, `lookalike` if it is a look-alike of that, and otherwise kOther.
template <size_t kSize>
Field As(std::string_view name, const char (&known)[kSize],  // NOLINT(modernize-avoid-c-arrays)
         Field field, Field lookalike) {
  if (name.size() != kSize - 1) return Field::kOther;
  if (Is(name, known)) return field;
  return AreLookalikes(name, {known, kSize - 1}) ? lookalike : Field::kOther;
}

template <size_t kSize>
Field AsPerHop(std::string_view name,
               const char (&known)[kSize],  // NOLINT(modernize-avoid-c-arrays)
               Field field) {
  return As(name, known, field, Field::kPerHopLookalike);
}

Field FirstKnown(std::initializer_list<Field> fields, Field otherwise = Field::kOther) {
  for (const Field field : fields) {
    if (field != Field::kOther) return field;
  }
  return otherwise;
}

Field ClassifyExtension(std::string_view name) {
  constexpr Field kLookalike = Field::kForwardedLookalike;
  if (AreLookalikes(name.substr(0, 12), "x-forwarded-")) {
    return FirstKnown({As(name, "x-forwarded-for", Field::kXForwardedFor, kLookalike),
                       As(name, "x-forwarded-host", Field::kXForwardedHost, kLookalike),
                       As(name, "x-forwarded-port", Field::kXForwardedPort, kLookalike),
                       As(name, "x-forwarded-proto", Field::kXForwardedProto, kLookalike)},
                      Field::kOtherForwarded);
  }
  if (AreLookalikes(name.substr(0, 7), "x-auth-")) {
    const std::string_view rest = name.substr(7);
    const bool identity = Is(rest, "principal") || Is(rest, "subject") || Is(rest, "role") ||
                          Is(rest, "roles") || Is(rest, "scopes");
    return identity ? Field::kIdentity : Field::kOther;
  }
  constexpr Field kOtherForwarded = Field::kOtherForwarded;
  return FirstKnown({As(name, "x-real-ip", Field::kXRealIp, kLookalike),
                     As(name, "x-original-url", kOtherForwarded, kOtherForwarded),
                     As(name, "x-rewrite-url", kOtherForwarded, kOtherForwarded)});
}

}  // namespace

bool AreLookalikes(std::string_view a, std::string_view b) {
  static constexpr CharSet kAlphanumeric = CharSet::AlphanumericAnd("");
  const auto fold = [](char c) { return kAlphanumeric.Has(c) ? ToLower(c) : '-'; };
  return std::ranges::equal(a, b, {}, fold, fold);
}

Field Classify(std::string_view name) {
  switch (name.empty() ? 0 : name[0] | 0x20) {
    case 'a':
      return Is(name, "authorization") ? Field::kAuthorization : Field::kOther;
    case 'c':
      if (Is(name, "connection")) return Field::kConnection;
      if (Is(name, "content-type")) return Field::kContentType;
      if (Is(name, "cookie")) return Field::kCookie;
      if (Is(name, "cdn-loop")) return Field::kCdnLoop;
      return AsPerHop(name, "content-length", Field::kContentLength);
    case 'd':
      return Is(name, "date") ? Field::kDate : Field::kOther;
    case 'e':
      return Is(name, "expect") ? Field::kExpect : Field::kOther;
    case 'f':
      return Is(name, "forwarded") ? Field::kOtherForwarded : Field::kOther;
    case 'g':
      return Is(name, "grpc-timeout") ? Field::kGrpcTimeout : Field::kOther;
    case 'h':
      if (Is(name, "host")) return Field::kHost;
      return AsPerHop(name, "http2-settings", Field::kHttp2Settings);
    case 'k':
      return AsPerHop(name, "keep-alive", Field::kKeepAlive);
    case 'p':
      return FirstKnown({AsPerHop(name, "proxy-authenticate", Field::kProxyAuthenticate),
                         AsPerHop(name, "proxy-authorization", Field::kProxyAuthorization),
                         AsPerHop(name, "proxy-connection", Field::kProxyConnection)});
    case 't':
      if (Is(name, "te")) return Field::kTe;
      return AsPerHop(name, "transfer-encoding", Field::kTransferEncoding);
    case 'u':
      return Is(name, "upgrade") ? Field::kUpgrade : Field::kOther;
    case 'x':
      return ClassifyExtension(name);
    default:
      return Field::kOther;
  }
}

void Headers::AddCopies(const Headers& others, Arena& arena) {
  for (const Header& header : others)
    Add(arena.Copy(header.name), arena.Copy(header.value), header.field, header.sensitive);
}

std::optional<std::string_view> Headers::Get(Field field) const {
  if (!Has(field)) return std::nullopt;
  return std::ranges::find(list_, field, &Header::field)->value;
}

std::optional<std::string_view> Headers::Get(std::string_view name) const {
  for (const Header& header : list_) {
    if (EqualsIgnoringCase(header.name, name)) return header.value;
  }
  return std::nullopt;
}

std::optional<std::string_view> Headers::Joined(std::string_view name, Arena& arena,
                                                std::string_view separator) const {
  absl::InlinedVector<std::string_view, 16> values;
  size_t size = 0;
  for (const Header& header : list_) {
    if (!EqualsIgnoringCase(header.name, name)) continue;
    size += header.value.size() + (values.empty() ? 0 : separator.size());
    values.push_back(header.value);
  }
  if (values.empty()) return std::nullopt;
  if (values.size() == 1) return values[0];
  char* const joined = arena.Allocate(size);
  char* out = std::ranges::copy(values[0], joined).out;
  for (size_t i = 1; i < values.size(); ++i) {
    out = std::ranges::copy(separator, out).out;
    out = std::ranges::copy(values[i], out).out;
  }
  return std::string_view(joined, size);
}

bool Headers::HasToken(Field field, std::string_view token) const {
  if (!Has(field)) return false;
  for (const Header& header : list_) {
    if (header.field != field) continue;
    for (std::string_view rest = header.value; !rest.empty();) {
      if (EqualsIgnoringCase(NextItem(rest), token)) return true;
    }
  }
  return false;
}

template <typename Predicate>
void Headers::RemoveIf(Predicate predicate) {
  list_.erase(std::ranges::remove_if(list_, predicate).begin(), list_.end());
  present_ = 0;
  for (const Header& header : list_) present_ |= Bit(header.field);
}

void Headers::Remove(Field field) {
  if (Has(field)) RemoveIf([field](const Header& header) { return header.field == field; });
}

void Headers::Remove(std::string_view name) {
  RemoveIf([name](const Header& header) { return EqualsIgnoringCase(header.name, name); });
}

void Headers::RemoveLookalikes(std::string_view name) {
  RemoveIf([name](const Header& header) {
    return header.field != Field::kCdnLoop && AreLookalikes(header.name, name);
  });
}

std::optional<std::string_view> FindCookie(const Headers& headers, std::string_view name) {
  for (const Header& header : headers) {
    if (header.field != Field::kCookie) continue;
    for (std::string_view rest = header.value; !rest.empty();) {
      std::string_view cookie = NextItem(rest, ';');
      if (NextItem(cookie, '=') == name) return cookie;
    }
  }
  return std::nullopt;
}

}  // namespace cuttle::http
