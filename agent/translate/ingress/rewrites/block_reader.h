#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "agent/translate/ingress/rewrites/block.h"
#include "agent/translate/ingress/rewrites/variables.h"

namespace cuttle::translate::ingress {

inline constexpr size_t kMaxSnippetBytes = 64 << 10;
inline constexpr size_t kMaxSnippetDirectives = 1000;

// The directives of one annotation or key.
struct Snippet {
  // Without the option it is empty. So it is if that cannot be parsed, which is then reported.
  static Snippet Of(const OptionReader& source, std::string_view option);

  OptionReader source;
  std::string_view option;
  std::vector<Directive> directives;
};

// Adds the directives of a snippet to a block, and reports those that it cannot.
class BlockReader {
 public:
  enum Context : uint8_t {
    kHttp = 1,
    kServer = 2,
    kServerIf = 4,
    // The location of an Ingress's path, and one that a snippet has.
    kPath = 8,
    kLocation = 16,
    kLocationIf = 32,
    kLimitExcept = 64,
  };

  // `grpc` is for kPath, and says what its backend speaks.
  BlockReader(const Snippet& snippet, const KnownVariables& variables, bool grpc, Block& block)
      : snippet_(snippet), variables_(variables), grpc_(grpc), block_(block) {}

  void Read(Context context) { Read(snippet_.directives, context); }

 private:
  struct Handler;
  static const Handler* FindHandler(std::string_view name);

  void Read(const std::vector<Directive>& directives, Context context);
  absl::Status Read(const Directive& directive);
  // For a block within this one.
  [[nodiscard]] Block ReadInner(const Directive& directive, Context context) const;
  // `cause` is a clause.
  absl::Status Ignore(const Directive& directive, std::string_view cause) const;

  // An error of these is a clause.

  // In control_directives.cc.
  absl::Status Break(const Directive& directive);
  absl::Status If(const Directive& directive);
  absl::Status Internal(const Directive& directive);
  absl::Status NestedLocation(const Directive& directive);
  absl::Status Return(const Directive& directive);
  absl::Status Rewrite(const Directive& directive);
  absl::Status Set(const Directive& directive);
  absl::StatusOr<Nodes> ReadCondition(std::vector<std::string> words);

  // In access_directives.cc.
  absl::Status AllowOrDeny(const Directive& directive);
  absl::Status AuthRequestSet(const Directive& directive);
  absl::Status LimitExcept(const Directive& directive);

  // In header_directives.cc.
  absl::Status AddHeader(const Directive& directive);
  absl::Status DefaultType(const Directive& directive);
  absl::Status Expires(const Directive& directive);
  absl::Status HideOrPassHeader(const Directive& directive);
  absl::Status MoreHeaders(const Directive& directive);
  absl::Status ProxySetHeader(const Directive& directive);

  const Snippet& snippet_;
  const KnownVariables& variables_;
  const bool grpc_;
  Block& block_;
  Context context_ = kHttp;
};

// A header's value with its line breaks, and the space around them, as one space.
std::string OnOneLine(std::string_view value);

}  // namespace cuttle::translate::ingress
