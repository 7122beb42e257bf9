#include "filters/variables/scope.h"

#include <algorithm>
#include <cstring>

#include "absl/container/fixed_array.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "re2/re2.h"

namespace cuttle::filters::variables {
namespace {

using Assigned = std::pair<std::string, std::string>;

// No variable has this name.
constexpr std::string_view kGroupsAttribute = "var.1-9";
constexpr int kGroups = 9;

// Of all values that one hook reads, or "$a$a" could double a value with every step. Reading an
// empty one is work too.
constexpr size_t kMaxBytes = 1 << 20;
constexpr size_t kBytesPerRead = 128;

// A step is one instruction of a regex on one byte, and these are routing::WorkMeter's bounds. A
// usual request stays within the first, and so never reads the processor's clock.
constexpr size_t kStepsPerCheck = 16'384;
constexpr size_t kMaxStepsPerSearch = 1 << 22;

}  // namespace

std::string Scope::Expand(const Text& text) {
  std::string buffer;
  return std::string(Expand(text, buffer));
}

std::string_view Scope::Join(const Text& text, std::string& buffer) {
  if (text.parts().size() == 1) return ValueOf(text.parts().front(), buffer);
  buffer.clear();
  std::string piece;
  for (const Text::Part& part : text.parts()) buffer += ValueOf(part, piece);
  return buffer;
}

std::string_view Scope::ValueOf(const Text::Part& part, std::string& buffer) {
  if (interrupted()) return "";
  const std::string_view value = Read(part, buffer);
  CountBytes(kBytesPerRead + value.size());
  return value;
}

// What the scope itself holds is copied, since the next step may change it.
std::string_view Scope::Read(const Text::Part& part, std::string& buffer) {
  switch (part.kind) {
    case Text::Part::Kind::kLiteral:
      return part.name;
    case Text::Part::Kind::kGroup:
      return buffer = Group(part.name[0] - '0');
    case Text::Part::Kind::kBuiltIn:
      return ReadBuiltIn(part, buffer);
    case Text::Part::Kind::kAttribute:
      break;
  }
  const auto own = std::ranges::find(assigned_, part.key, &Assigned::first);
  if (own != assigned_.end()) return buffer = own->second;
  return x_.Attribute(part.key).value_or("");
}

std::string_view Scope::Group(int number) const {
  std::string_view rest = groups_ ? *groups_ : x_.Attribute(kGroupsAttribute).value_or("");
  for (uint32_t size = 0; rest.size() >= sizeof size; rest.remove_prefix(size)) {
    std::memcpy(&size, rest.data(), sizeof size);
    rest.remove_prefix(sizeof size);
    size = std::min<size_t>(size, rest.size());
    if (--number == 0) return rest.substr(0, size);
  }
  return "";
}

bool Scope::Search(const RE2& regex, std::string_view subject) {
  if (!MayWork(regex.ProgramSize() * (subject.size() + 1))) return false;
  const int count = regex.NumberOfCapturingGroups();
  absl::FixedArray<std::string_view, 1 + kGroups> found(count == 0 ? 0 : 1 + count);
  const bool matches =
      regex.Match(subject, 0, subject.size(), RE2::UNANCHORED, found.data(), found.size());
  groups_.emplace();
  if (!matches || count == 0) return matches;
  for (int i = 1; i <= std::min(count, kGroups); ++i) {
    const uint32_t size = found[i].size();
    groups_->append(reinterpret_cast<const char*>(&size), sizeof size).append(found[i]);
  }
  for (const auto& [name, i] : regex.NamedCapturingGroups()) {
    CountBytes(kBytesPerRead + found[i].size());
    if (interrupted()) return false;
    Set(absl::StrCat(kAttributePrefix, absl::AsciiStrToLower(name)), found[i]);
  }
  return true;
}

void Scope::Set(std::string_view attribute, std::string_view value) {
  const auto own = std::ranges::find(assigned_, attribute, &Assigned::first);
  if (own == assigned_.end()) {
    // Finding it again takes longer with each one.
    CountBytes(assigned_.size());
    assigned_.emplace_back(attribute, value);
  } else {
    own->second = value;
  }
}

void Scope::Commit() {
  for (const auto& [attribute, value] : assigned_) x_.SetAttribute(attribute, value);
  if (groups_ && (!groups_->empty() || x_.Attribute(kGroupsAttribute))) {
    x_.SetAttribute(kGroupsAttribute, *groups_);
  }
}

DecodedPath& Scope::uri() {
  if (uri_) return *uri_;
  const std::string_view chosen = x_.Get(CUTTLE_BACKEND_PATH);
  return uri_.emplace(DecodePath(chosen.empty() ? x_.Get(CUTTLE_PATH) : chosen));
}

std::string& Scope::args() { return args_ ? *args_ : args_.emplace(x_.Get(CUTTLE_CURRENT_QUERY)); }

void Scope::CountBytes(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMaxBytes && !interrupted()) state_ = State::kOverflowed;
}

bool Scope::MayWork(size_t steps) {
  steps_ += steps;
  if (interrupted() || steps_ < kStepsPerCheck) return !interrupted();
  steps_ = 0;
  if (steps > kMaxStepsPerSearch) {
    state_ = State::kTooCostly;
  } else if (!std::exchange(has_turn_, true) && x_.ShouldYield()) {
    state_ = State::kYielded;
  } else if (x_.CpuBudget().count() == 0) {
    state_ = State::kTooCostly;
  }
  return !interrupted();
}

sdk::Verdict Scope::Interruption() const {
  if (state_ == State::kYielded) return sdk::kPause;
  if (state_ != State::kTooCostly) return sdk::kFail;
  return x_.Reply(503, {}, "The request needs more processor time than it may use.\n");
}

}  // namespace cuttle::filters::variables
