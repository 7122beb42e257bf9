#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "proxy/filter/chain.h"
#include "proxy/filter/withheld.h"

// The part of a Chain that is made only when a filter needs it.
namespace cuttle::filter {

struct Chain::Extras final : io::Pooled, upstream::Directory::Waiter, io::Task {
  static constexpr uint32_t kEarlierRule = UINT32_MAX;

  struct Attribute {
    std::string_view name;
    // In the arena, which frees nothing, so a new value takes the old one's room if it can.
    std::span<char> room;
    size_t size = 0;
    // The stage that set it last, or kEarlierRule.
    uint32_t stage = 0;
  };

  struct Withholding {
    uint32_t stage;
    int32_t kind;
    std::string_view name;
  };

  explicit Extras(Chain& chain)
      : chain(chain), callouts(chain.runtime_.upstream(), chain.runtime_.directory()) {}

  void OnFound(std::shared_ptr<upstream::Cluster> cluster) override {
    choices.cluster = std::move(cluster);
    chain.request_lane_.Proceed();
  }

  void Run() override {
    chain.request_lane_.PumpTaken();
    chain.response_lane_.PumpTaken();
    chain.owner_.UpdateFlowControl();
  }

  Chain& chain;
  Callouts callouts;
  absl::InlinedVector<Attribute, 4> attributes;
  Choices choices;
  Withheld withheld;
  // Those of modules, since a recheck may pass one over and must then repeat them. And those of the
  // listener's filters, which the rule's must not undo.
  std::vector<Withholding> withholdings;
  // The stages that set `choices.path` and `choices.query`.
  uint32_t path_stage = 0;
  uint32_t query_stage = 0;
  // From the first edit that a recheck would have to undo.
  std::optional<HeaderJournal> journal;
  // A backend that has yet to be looked up.
  std::optional<upstream::Directory::Target> target;
  // The names of the filters that have had the request routed again.
  absl::InlinedVector<std::string_view, 1> rerouters;
  // How often the filters have started again after a rewrite, and the target before the first.
  uint32_t restarts = 0;
  std::string_view original_path;
  std::string_view original_query;
  // With no status, the reply was malformed.
  std::optional<http::ResponseHead> reply;
  std::string reply_body;
};

}  // namespace cuttle::filter
