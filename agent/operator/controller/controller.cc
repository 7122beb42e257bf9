#include "agent/operator/controller/controller.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "agent/operator/render/status.h"
#include "agent/operator/render/variant.h"
#include "common/backoff.h"

namespace cuttle::lifecycle {
namespace {

using namespace std::chrono_literals;

constexpr auto kStandbyInterval = 250ms;
constexpr absl::Duration kIdleInterval = absl::Hours(1);

const Node& LiveOf(const Objects& objects, const Node& object) {
  return objects.Get(object["kind"].text, NamespaceOf(object), NameOf(object));
}

}  // namespace

struct Controller::Pass {
  Applier& applier;
  const Inputs& inputs;
  Plan plan;
  std::set<std::string> failures;
  bool retry = false;
};

Controller::Controller(Component component, const Settings& settings, kube::Cluster& cluster,
                       Cache& cache, std::function<bool()> leading)
    : component_(std::move(component)),
      settings_(settings),
      cluster_(cluster),
      cache_(cache),
      leading_(std::move(leading)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

Kinds Controller::KindsOf(const Component& component) {
  Kinds kinds = {kInstallation.name, kCuttleStatus.name};
  kinds.insert(component.reads.begin(), component.reads.end());
  kinds.insert(component.writes.begin(), component.writes.end());
  return kinds;
}

void Controller::Run(const std::stop_token& stop) {
  Applier applier(cluster_, stop, leading_);
  const Kinds kinds = KindsOf(component_);
  Backoff backoff(200ms, 10s);
  uint64_t seen = 0;
  absl::Time next = absl::Now();
  while (const std::optional<Objects> objects = cache_.Await(kinds, seen, next, stop)) {
    const absl::Time now = absl::Now();
    if (!leading_()) {
      SleepFor(kStandbyInterval, stop);
      next = now;
      continue;
    }
    next = now + kIdleInterval;
    const Node& installation = objects->Get(kInstallation.name, "", "default");
    if (installation.is_null()) {
      LOG_EVERY_N_SEC(WARNING, 60) << "doing nothing until there is an Installation named default";
      continue;
    }
    if (!installation["metadata"]["deletionTimestamp"].is_null()) continue;

    const Inputs inputs{settings_, *objects, installation, VariantOf(installation), now};
    Pass pass{applier, inputs, component_.render(inputs)};
    for (Unit& unit : pass.plan.units) Apply(pass, unit);
    Prune(pass);
    Report(pass);

    applier.Sweep();
    failures_ = std::move(pass.failures);
    next = std::min(next, pass.plan.next);
    if (pass.retry) {
      next = std::min(next, absl::Now() + absl::FromChrono(backoff.Next()));
    } else {
      backoff.Reset();
    }
  }
}

void Controller::Apply(Pass& pass, Unit& unit) {
  const Objects& objects = pass.inputs.objects;
  for (Node& object : unit.objects) {
    Own(*unit.owner, component_.name, settings_, object);
    const absl::Status status = pass.applier.Apply(object, LiveOf(objects, object), unit.guarded);
    if (Check(pass, status, object, &unit)) continue;
    unit.partial = true;
    // A clash leaves an object of ours in place. After any other failure the next ones might run
    // with an account or a bundle that is not.
    if (unit.guarded || !absl::IsFailedPrecondition(status)) break;
  }
  for (const Node& fields : unit.contributions) {
    Check(pass, pass.applier.Contribute(fields, LiveOf(objects, fields)), fields, &unit);
  }
}

void Controller::Prune(Pass& pass) {
  std::map<std::string_view, Unit*> by_owner;
  for (Unit& unit : pass.plan.units) by_owner[UidOf(*unit.owner)] = &unit;
  for (const std::string_view kind : component_.writes) {
    for (const auto& [id, document] : pass.inputs.objects.All(kind)) {
      const Node& object = *document;
      const Node& metadata = object["metadata"];
      if (metadata["labels"][kOperatorLabel].text != settings_.ns ||
          metadata["labels"][kComponentLabel].text != component_.name ||
          ControllerOf(object).is_null() || !metadata["deletionTimestamp"].is_null()) {
        continue;
      }
      const auto found = by_owner.find(ControllerOf(object)["uid"].text);
      Unit* const unit = found == by_owner.end() ? nullptr : found->second;
      absl::StatusOr<bool> unwanted = false;
      if (unit == nullptr) {
        // One watch may be behind another.
        unwanted = pass.applier.IsOrphan(object);
      } else if (!unit->partial) {
        unwanted = std::ranges::none_of(unit->objects, [&](const Node& wanted) {
          return wanted["kind"].text == kind && NameOf(wanted) == NameOf(object);
        });
      }
      if (Check(pass, unwanted.status(), object, unit) && *unwanted) {
        Check(pass, pass.applier.Delete(object), object, unit);
      }
    }
  }
}

void Controller::Report(Pass& pass) {
  const Inputs& inputs = pass.inputs;
  for (const Unit& unit : pass.plan.units) {
    if (unit.owner == &inputs.installation) continue;
    if (std::optional<Node> conditions = RenderOwnerConditions(unit, inputs.now)) {
      Check(pass, pass.applier.PatchStatus(*unit.owner, Map({{"conditions", *conditions}})),
            *unit.owner, nullptr);
    }
  }

  Node object = NewObject(kCuttleStatus, "", component_.name);
  Own(inputs.installation, component_.name, settings_, object);
  const Node& live = LiveOf(inputs.objects, object);
  const bool ours = IsOwnedBy(live, inputs.installation);
  absl::Status status;
  if (!pass.plan.enabled) {
    if (ours) status = pass.applier.Delete(live);
  } else if (!ours) {
    // Its arrival brings another pass, which fills it in.
    status = pass.applier.Apply(object, live, /*guarded=*/false);
  } else if (Node wanted = RenderStatus(pass.plan, live["status"], inputs.now);
             !model::Equivalent(wanted, live["status"])) {
    status = pass.applier.PatchStatus(live, std::move(wanted));
  }
  Check(pass, status, object, nullptr);
}

bool Controller::Check(Pass& pass, const absl::Status& status, const Node& object, Unit* unit) {
  if (status.ok()) return true;
  pass.retry = true;
  if (absl::IsAborted(status) || absl::IsNotFound(status)) return false;
  const std::string& failure =
      *pass.failures.insert(absl::StrCat(Describe(object), ": ", status.message())).first;
  LOG_IF(WARNING, !failures_.contains(failure)) << "cannot write " << failure;
  if (unit == nullptr) return false;
  if (absl::IsUnavailable(status)) {
    unit->waits.emplace_back("Waiting for the API server.");
  } else {
    unit->faults.push_back(Advice(object, status));
  }
  return false;
}

}  // namespace cuttle::lifecycle
