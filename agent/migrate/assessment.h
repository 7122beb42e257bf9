#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agent/migrate/estate.h"
#include "agent/migrate/plan.h"
#include "agent/migrate/rehearsal.h"

// Compares what Cuttle would do with each Ingress to what ingress-nginx does.
namespace cuttle::migrate {

// From the best to the worst.
enum class Verdict : uint8_t { kSame, kDifferent, kBlocked };

std::string_view NameOf(Verdict verdict);

struct Finding {
  bool operator==(const Finding&) const = default;

  // kSame for a problem that ingress-nginx has too, and for what could not be checked.
  Verdict verdict = Verdict::kSame;
  std::string message;
};

struct Judgement {
  [[nodiscard]] Verdict verdict() const;

  std::vector<Finding> findings;
};

struct Assessment {
  struct Ingress {
    model::ObjectKey key;
    // With only the controller's own settings, and with the whole plan.
    Judgement as_is;
    Judgement planned;
  };

  std::vector<Ingress> ingresses;
  // Of the controller's ConfigMaps, certificate and default backend.
  Judgement controller;
  // How many Ingresses are left out, by class.
  std::map<std::string, int> other_classes;
  // What the verdicts take for granted.
  std::set<model::ObjectKey> unseen;

  Plan plan;
  std::unique_ptr<Rehearsal> rehearsal;
};

// Completes the first plan. That never waives anything.
Assessment Assess(Estate& estate, Plan plan);

// The object whose absence is all that a problem's message complains of, if that is unseen.
std::optional<model::ObjectKey> UnseenIn(std::string_view message, const Estate& estate);

}  // namespace cuttle::migrate
