#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/decode.h"
#include "agent/model/document.h"
#include "agent/model/object.h"

namespace cuttle::model {

// What a string must look like.
enum class Format : uint8_t {
  kAny,
  kName,
  kDnsLabel,
  kDnsName,
  kWildcardName,
  kGroup,
  kKind,
  kController,
  kProtocol,
  kAddressType,
  kLabelKey,
  kLabelValue,
  kDataKey,
  kHeaderName,
  kHeaderValue,
  kPath,
  kOrigin,
  kUri,
  kDuration,
  kGrpcService,
  kGrpcMethod,
};

// What is wrong with the object that is being decoded.
struct Findings {
  Origin origin = Origin::kFile;
  // Only for files: the API server has checked the rest, by the rules of its own version.
  std::vector<Fault> faults;
  std::vector<Unsupported> unsupported;
};

// A cursor into a document that checks values as it reads them. A bad value is recorded and reads
// as the default, so that decoding goes on and finds every fault. The document and the findings
// must outlive it.
class Field {
 public:
  using Names = std::initializer_list<std::string_view>;
  static constexpr size_t kNoLimit = std::numeric_limits<size_t>::max();

  Field(const Node& document, Findings& findings);

  // A member of this map. One that is null counts as absent, as it does for the API server.
  Field operator[](std::string_view name) const;
  [[nodiscard]] Field Required(std::string_view name) const;

  [[nodiscard]] bool present() const { return !node_->is_null(); }
  [[nodiscard]] const Node& node() const { return *node_; }

  // Checks that this, if present, has the type. Returns whether it is there and has.
  bool Is(Node::Type type) const;

  // Checks that this, if present, is a map with no members but these. Returns whether it is a map.
  bool Members(Names known) const { return Members(std::span(known)); }
  bool Members(std::span<const std::string_view> known) const;

  [[nodiscard]] std::vector<Field> Items(size_t max = kNoLimit) const;
  [[nodiscard]] std::vector<Field> NonEmptyItems(size_t max) const;
  // The members of a map whose keys the user chooses.
  [[nodiscard]] std::vector<Field> Entries(Format keys, size_t max = kNoLimit) const;

  // Reading a value is also how it is checked, so the result may be dropped.
  std::string String(Format format = Format::kAny, std::string_view fallback = "") const;
  std::string Text(size_t min_length, size_t max_length, std::string_view fallback = "") const;
  std::string Enum(Names values, std::string_view fallback = "") const {
    return Enum(std::span(values), fallback);
  }
  std::string Enum(std::span<const std::string_view> values, std::string_view fallback = "") const;
  int Int(int min, int max, int fallback = 0) const;
  int PortNumber() const { return Int(1, 65535); }
  bool Bool(bool fallback = false) const;
  std::optional<Duration> Time() const;
  StringMap Strings(Format keys, Format values, size_t max = kNoLimit) const;

  // Checks that the items of this list differ in their member `key`, or with none in themselves.
  void Distinct(std::string_view key = "") const;

  // Checks that this member of a document is within kMaxNesting, and so was parsed whole.
  void CheckNesting() const;

  // The API server would refuse it.
  void Invalid(std::string_view message) const;
  // The same, but a newer API server may have let it through, and then it cannot be ignored.
  void Unknown(std::string_view message) const;
  // It is valid, and we cannot honour it.
  void NotSupported(std::string_view message) const;

 private:
  Field(const Node& node, std::string path, int line, Findings& findings);

  [[nodiscard]] Field Child(const Node& member) const;
  void Check(std::string_view text, Format format) const;

  const Node* node_;
  std::string path_;
  // Of the nearest ancestor, if this is absent.
  int line_;
  Findings* findings_;
};

// In quotes, and cut short if it is long.
std::string Quote(std::string_view text);

}  // namespace cuttle::model
