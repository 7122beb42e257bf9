#include "agent/translate/ingress/guards/references.h"

#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/references.h"

namespace cuttle::translate::ingress {

const model::StringMap* FetchGuardData(const OptionReader& options, std::string_view name,
                                       const model::ObjectKey& key, View& view) {
  const Referrer from = options.From(name, kPathsAnswer500);
  std::optional<Problem> problem = CheckGrant(from, key, view);
  if (!problem && view.IsAwaited(key)) {
    problem =
        from.Fail(kPending, absl::StrCat(key.ToString(), " is being read"), "That ends by itself.");
  }
  const model::Object* object = problem ? nullptr : view.Fetch(key);
  if (object != nullptr) return &object->as<model::Data>().entries;
  options.Report(problem ? *std::move(problem) : Missing(from, key, "InvalidRef", view),
                 /*closes=*/true);
  return nullptr;
}

}  // namespace cuttle::translate::ingress
