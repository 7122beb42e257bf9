#include "tests/fuzz/proxy/history.h"

#include <array>
#include <random>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "api/proto/resource_kind.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"

namespace cuttle::fuzz {
namespace {

namespace pb = google::protobuf;

constexpr std::string_view kSeparator = "\n---\n";

// Around the limits of ports, statuses, durations and the integer types.
constexpr auto kNumbers = std::to_array<std::string_view>(
    {"0", "1", "2", "3", "80", "81", "301", "503", "65535", "65536", "2147483647", "4294967295",
     "9223372036854775807", "-1", "-9223372036854775808", "0.5", "nan", "inf"});

class IgnoredErrors final : public pb::io::ErrorCollector {
  void RecordError(int /*line*/, int /*column*/, std::string_view /*message*/) override {}
};

bool Merge(std::string_view text, pb::Message& message) {
  IgnoredErrors errors;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&errors);
  return parser.MergeFromString(text, &message);
}

// Calls `visit(message, field, index)` for each value below `message`. The index is -1 unless the
// field is repeated.
template <typename Visit>
void Walk(pb::Message& message, const Visit& visit) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    const int end = field->is_repeated() ? reflection.FieldSize(message, field) : 0;
    for (int i = field->is_repeated() ? 0 : -1; i < end; ++i) {
      visit(message, *field, i);
      if (field->message_type() == nullptr) continue;
      Walk(i < 0 ? *reflection.MutableMessage(&message, field)
                 : *reflection.MutableRepeatedMessage(&message, field, i),
           visit);
    }
  }
}

class Mutator {
 public:
  Mutator(History& history, uint32_t seed) : history_(history), random_(seed) {}

  void Mutate() {
    if (history_.empty() || Below(16) == 0) history_.emplace_back();
    v1::Update& update = Any(history_);
    const v1::Update& other = Any(history_);
    if (other.resources().empty() || Below(3) != 0) return MutateField();
    const v1::Resource resource = Any(other.resources());
    if (Below(3) == 0) {
      v1::ResourceKey& key = *update.add_removed();
      key.set_kind(KindOf(resource));
      key.set_name(resource.name());
    } else {
      *update.add_resources() = resource;
    }
  }

 private:
  struct Value {
    pb::Message* message;
    const pb::FieldDescriptor* field;
    int index;
  };

  size_t Below(size_t limit) { return random_() % limit; }

  template <typename Range>
  auto Any(Range& range) -> decltype(range[0]) {
    return range[Below(range.size())];
  }

  void MutateField() {
    for (v1::Update& update : history_) {
      Walk(update, [this](pb::Message& message, const pb::FieldDescriptor& field, int index) {
        values_.push_back({&message, &field, index});
      });
    }
    if (values_.empty()) return (void)Any(history_).add_resources();
    const Value chosen = Any(values_);
    pb::Message& message = *chosen.message;
    const pb::Reflection& reflection = *message.GetReflection();
    const pb::Descriptor& type = *message.GetDescriptor();
    const pb::FieldDescriptor& field =
        Below(2) == 0 ? *chosen.field : *type.field(static_cast<int>(Below(type.field_count())));
    const std::string text = absl::StrCat(field.name(), ": ", TextFor(field));

    const bool remove = &field == chosen.field && Below(3) == 0;
    if (remove && chosen.index >= 0) {
      reflection.SwapElements(&message, &field, chosen.index,
                              reflection.FieldSize(message, &field) - 1);
      reflection.RemoveLast(&message, &field);
    } else if (remove) {
      reflection.ClearField(&message, &field);
    } else {
      Merge(text, message);
    }
  }

  // A value that this field has elsewhere, or one of its type. Names are shared between fields, so
  // that resources come to refer to each other.
  std::string TextFor(const pb::FieldDescriptor& field) {
    const bool is_string = field.cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING;
    const bool any_string = is_string && Below(3) == 0;
    std::vector<Value> alike;
    std::ranges::copy_if(values_, std::back_inserter(alike), [&](const Value& value) {
      return any_string ? value.field->type() == field.type() : value.field == &field;
    });
    const bool is_message = field.message_type() != nullptr;
    if (!alike.empty() && (is_string || Below(2) == 0)) {
      const Value value = Any(alike);
      std::string text;
      pb::TextFormat::PrintFieldValueToString(*value.message, value.field, value.index, &text);
      return is_message ? absl::StrCat("{", text, "}") : text;
    }
    if (is_message) return "{}";
    if (is_string) return "'a'";
    if (field.enum_type() != nullptr)
      return absl::StrCat(Below(field.enum_type()->value_count() + 1));
    return std::string(field.type() == pb::FieldDescriptor::TYPE_BOOL ? "true" : Any(kNumbers));
  }

  History& history_;
  std::minstd_rand random_;
  std::vector<Value> values_;
};

}  // namespace

History ParseHistory(std::string_view text) {
  History history;
  for (const std::string_view part : absl::StrSplit(text, kSeparator)) {
    // Only the wire format checks that strings are UTF-8.
    v1::Update update;
    if (Merge(part, update) && update.ParseFromString(update.SerializeAsString())) {
      history.push_back(std::move(update));
    }
  }
  return history;
}

std::string MutateHistory(std::string_view text, uint32_t seed) {
  History history = ParseHistory(text);
  Mutator(history, seed).Mutate();
  pb::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  return absl::StrJoin(history, kSeparator, [&](std::string* out, const v1::Update& update) {
    std::string line;
    if (printer.PrintToString(update, &line)) *out += line;
  });
}

std::vector<std::string> StringsOf(const History& history, std::string_view word) {
  std::vector<std::string> strings;
  for (v1::Update update : history) {
    Walk(update, [&](const pb::Message& message, const pb::FieldDescriptor& field, int index) {
      if (field.type() != pb::FieldDescriptor::TYPE_STRING) return;
      if (!absl::StrContains(field.name(), word)) return;
      const pb::Reflection& reflection = *message.GetReflection();
      strings.push_back(index < 0 ? reflection.GetString(message, &field)
                                  : reflection.GetRepeatedString(message, &field, index));
    });
  }
  return strings;
}

}  // namespace cuttle::fuzz
