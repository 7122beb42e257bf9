#include "proxy/routing/route.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "proxy/http/target.h"
#include "proxy/routing/grpc_web_head.h"
#include "proxy/routing/work_meter.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

// One of the two segments of "/service/method".
std::optional<std::string_view> GrpcPart(std::string_view path, Condition::On part) {
  const size_t slash = path.find('/', 1);
  if (slash == std::string_view::npos || slash != path.rfind('/')) return std::nullopt;
  return part == Condition::On::kGrpcService ? path.substr(1, slash - 1) : path.substr(slash + 1);
}

bool FitsSegments(std::string_view path, std::string_view pattern) {
  if (path.ends_with('/')) path.remove_suffix(1);
  while (!path.empty() && !pattern.empty()) {
    const std::string_view wanted = http::TakeSegment(pattern);
    if (wanted == "*") return true;
    if (const std::string_view segment = http::TakeSegment(path);
        wanted != ":" && wanted != segment)
      return false;
  }
  return path.empty() && pattern.empty();
}

// Whether a reading that decodes escapes would have written this byte without one.
bool IsNeedlessEscape(uint8_t byte) {
  std::array<char, 3> text;
  return byte == '/' || http::WritePathByte(byte, text.data()) == text.data() + 1;
}

std::string_view DecodePath(std::string_view path, bool is_reading, http::Arena& arena) {
  if (path.find('%') == std::string_view::npos) return path;
  char* const decoded = arena.Allocate(path.size());
  char* out = decoded;
  for (size_t i = 0; i < path.size(); ++i) {
    const int byte = path[i] == '%' ? http::Unescape(path, i) : -1;
    if (byte < 0 || (is_reading && IsNeedlessEscape(byte))) {
      *out++ = path[i];
    } else {
      *out++ = static_cast<char>(byte);
      i += 2;
    }
  }
  return {decoded, out};
}

std::optional<std::string_view> SubjectOf(const Condition& condition, const http::RequestHead& head,
                                          bool is_reading, http::Arena& arena) {
  switch (condition.on) {
    case Condition::On::kMethod:
      return head.method;
    case Condition::On::kHeader:
      return head.headers.Joined(condition.name, arena);
    case Condition::On::kAuthority:
      return head.authority;
    case Condition::On::kQuery:
      return http::FindParameter(head.query, condition.name, arena);
    case Condition::On::kPath:
      return head.path;
    case Condition::On::kGrpcService:
    case Condition::On::kGrpcMethod:
      return GrpcPart(head.path, condition.on);
    case Condition::On::kSegments:
      return head.path.substr(condition.name.size());
    case Condition::On::kDecodedPath:
      return DecodePath(head.path, is_reading, arena);
    case Condition::On::kReadPath:
      return DecodePath(head.path, /*is_reading=*/true, arena);
  }
  return std::nullopt;
}

// Roughly what it takes to find the condition's subject.
size_t StepsToFind(const Condition& condition, const http::RequestHead& head) {
  constexpr size_t kLeast = 8;
  if (condition.on == Condition::On::kQuery) return kLeast + head.query.size();
  if (condition.is_search()) return kLeast + head.path.size();
  if (condition.on != Condition::On::kHeader) return kLeast;
  return kLeast + (head.headers.size() * (1 + (condition.name.size() / 8)));
}

bool AnyValueFits(const Condition& condition, const http::RequestHead& head, http::Arena& arena) {
  const auto fits = [&](std::string_view value) { return condition.Fits(value); };
  if (condition.on == Condition::On::kQuery) {
    return std::ranges::any_of(http::FindParameters(head.query, condition.name, arena), fits);
  }
  return std::ranges::any_of(head.headers, [&](const http::Header& header) {
    return http::AreLookalikes(header.name, condition.name) && fits(header.value);
  });
}

// A preflight has only the names of its call's headers. They are enough for a rule that answers it
// and forwards nothing. Otherwise a browser could not call a rule that matches on a header.
bool AnswersPreflightFor(const Rule* rule, const Condition& condition,
                         const http::RequestHead& head) {
  return head.method == "OPTIONS" && condition.on == Condition::On::kHeader && rule != nullptr &&
         rule->grpc && rule->actions && rule->actions->cors &&
         AnnouncesGrpcWebWith(head, condition.name);
}

bool AllHold(const Match& match, const http::RequestHead& request, bool is_reading) {
  return std::ranges::all_of(match.conditions, [&](const Condition& condition) {
    if (!WorkMeter::Spend(match.rule, StepsToFind(condition, request))) return false;
    // Joining and decoding take memory, which thousands of candidates must not pile up.
    http::Arena scratch;
    if (condition.any_value && AnyValueFits(condition, request, scratch)) return true;
    const auto subject = SubjectOf(condition, request, is_reading, scratch);
    if (!subject) return AnswersPreflightFor(match.rule, condition, request);
    if (!WorkMeter::Spend(subject->size() / 8)) return false;
    return condition.on == Condition::On::kSegments ? FitsSegments(*subject, condition.pattern.text)
                                                    : condition.Fits(*subject);
  });
}

}  // namespace

bool Pattern::Fits(std::string_view value) const {
  if (regex == nullptr) return value == text;
  return WorkMeter::Spend(*regex, value) && RE2::FullMatch(value, *regex);
}

bool Condition::Fits(std::string_view value) const {
  if (is_search()) {
    return WorkMeter::Spend(*pattern.regex, value) &&
           RE2::PartialMatch(value, *pattern.regex) != negated;
  }
  if (pattern.Fits(value)) return true;
  if (!translates_grpc_web) return false;
  const std::optional<GrpcWebType> type = GrpcWebType::Parse(value);
  http::Arena arena;
  return type && pattern.Fits(type->ToGrpc(arena));
}

bool Match::Accepts(const http::RequestHead& request) const {
  return AllHold(*this, request, /*is_reading=*/false);
}

bool Match::AcceptsReading(const http::RequestHead& request) const {
  return AllHold(*this, request, /*is_reading=*/true);
}

bool Match::Excludes(std::string_view reading) const {
  return std::ranges::any_of(conditions, [&](const Condition& condition) {
    if (!condition.negated || !WorkMeter::Spend(rule, reading.size())) return false;
    http::Arena scratch;
    return !condition.Fits(DecodePath(reading, /*is_reading=*/true, scratch));
  });
}

Comparison Match::Compare(const Match& other) const {
  using enum Criterion;
  const Route& ours = *rule->route;
  const Route& theirs = *other.rule->route;
  if (ours.priority != theirs.priority) return {ours.priority > theirs.priority, kPriority};
  const Specificity& a = specificity;
  const Specificity& b = other.specificity;
  if (a.path != b.path) return {a > b, kPathKind};
  if (a.length != b.length || a.shape != b.shape) return {a > b, kPathLength};
  if (order != other.order) return {order > other.order, kPathLength};
  if (a.method != b.method) return {a > b, kMethod};
  if (a.headers != b.headers) return {a > b, kHeaders};
  if (a != b) return {a > b, kQuery};
  // Addresses follow the order in which rules and matches were written.
  if (&ours == &theirs) return {rule != other.rule ? rule < other.rule : this < &other, kPosition};
  if (ours.origin != theirs.origin) return {ours.origin < theirs.origin, kOrigin};
  if (ours.created != theirs.created) return {ours.created < theirs.created, kAge};
  return {std::tie(ours.source, ours.name) < std::tie(theirs.source, theirs.name), kName};
}

bool Rule::Forwards() const {
  return !failed && builtin == Builtin::kNone && !(actions && actions->redirect) &&
         (total_weight > 0 || !filters.empty());
}

const PathEdit* Rule::PartialRewrite(const Backend* backend) const {
  const PathEdit* edit = nullptr;
  for (const Actions* each : {actions.get(), backend ? backend->actions.get() : nullptr}) {
    if (each == nullptr) continue;
    if (each->redirect) return nullptr;
    if (each->rewrite.path.kind != PathEdit::Kind::kNone) edit = &each->rewrite.path;
  }
  return edit != nullptr && edit->kind != PathEdit::Kind::kFullPath ? edit : nullptr;
}

const Backend* Rule::PickBackend(uint64_t random) const {
  if (total_weight == 0) return nullptr;
  if (backends.size() == 1) return backends.data();
  uint64_t point = random % total_weight;
  for (const Backend& backend : backends) {
    if (point < backend.weight) return &backend;
    point -= backend.weight;
  }
  return nullptr;
}

}  // namespace cuttle::routing
