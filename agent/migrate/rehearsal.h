#pragma once

#include <map>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "agent/migrate/estate.h"
#include "agent/migrate/plan.h"
#include "agent/store/state.h"

namespace cuttle::migrate {

// What an agent that was installed with a plan would make of an estate. It is the agent's own
// translation, run once.
class Rehearsal {
 public:
  Rehearsal(Estate& estate, const Plan& plan);

  [[nodiscard]] const std::map<model::ObjectKey, model::StatusPtr>& statuses() const {
    return statuses_;
  }
  [[nodiscard]] const std::vector<store::ResourcePtr>& resources() const { return resources_; }
  // Those of the plan's classes, by namespace and name.
  [[nodiscard]] std::vector<model::ObjectPtr> Ingresses() const;
  // What is wrong with the objects that the plan names.
  [[nodiscard]] std::vector<translate::Note> ControllerNotes();

  void Read(absl::FunctionRef<void(translate::View&)> reader) { state_.Read(reader); }

 private:
  store::State state_;
  std::map<model::ObjectKey, model::StatusPtr> statuses_;
  std::vector<store::ResourcePtr> resources_;
};

// Adds to `plan` the grants and switches that problems ask for, and rehearses that. `counts`
// picks the problems, by object and message.
std::unique_ptr<Rehearsal> RehearseWithPermissions(
    Estate& estate, Plan& plan,
    absl::FunctionRef<bool(const model::ObjectKey&, std::string_view)> counts);

}  // namespace cuttle::migrate
