#include "agent/translate/ingress/listeners/controller_route.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/translate/core/routes/lower.h"

namespace cuttle::translate::ingress {

RouteResult LowerControllerRoute(RouteForm form, const Parent& parent,
                                 const std::vector<const ParentListener*>& listeners,
                                 const std::vector<Note>& notes, View& view) {
  RouteResult result;
  form.origin = v1::Route::ORIGIN_INGRESS;
  std::vector<Attachment>& attachments = form.attachments.emplace_back();
  for (const ParentListener* listener : listeners) {
    attachments.push_back({&parent, listener});
    result.links.AddListener(*listener);
  }
  const Findings findings = LowerRoute(form, view, result).front();
  result.status = StatusWith(form.object, notes);
  for (const Problems* problems : {&findings.invalid, &findings.unresolved, &findings.degraded}) {
    for (const Problem& problem : *problems) {
      if (std::ranges::count(notes, problem, &Note::problem) > 0) continue;
      result.status->notes.push_back(problem.message);
    }
  }
  return result;
}

model::Status StatusWith(const model::Object& route, const std::vector<Note>& notes) {
  model::Status status = route.EmptyStatus();
  for (const Note& note : notes) {
    status.notes.push_back(absl::StrCat("In ", note.about.ToString(), ", ", note.problem.message));
  }
  return status;
}

}  // namespace cuttle::translate::ingress
