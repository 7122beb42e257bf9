#include "agent/translate/gateway_api/addresses.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "agent/model/gateway_parameters.h"

namespace cuttle::translate::gateway_api {
namespace {

using model::Address;
using model::kClusterRoutability;

constexpr std::string_view kNotAssigned = "AddressNotAssigned";
constexpr std::string_view kNotUsable = "AddressNotUsable";
// It promises nothing. Gateway API has every implementation report it back, for its tests.
constexpr std::string_view kSentinelRoutability = "testing.x-k8s.io/sentinel";

Address ToAddress(const std::string& value) {
  const std::optional<std::string> ip = model::CanonicalIp(value);
  return {ip ? "IPAddress" : "Hostname", ip.value_or(value)};
}

class AddressPlanner {
 public:
  AddressPlanner(const model::Object& gateway, const Options& options, ListenerGroup& group)
      : gateway_(gateway),
        wanted_(gateway.as<model::Gateway>().addresses),
        options_(options),
        group_(group),
        exposure_(group.settings.exposure),
        known_(exposure_.addresses) {
    if (dedicated() || (!exposure_.service.empty() && options.status_addresses.empty())) return;
    known_.clear();
    for (const std::string& value :
         options.status_addresses.empty() ? options.bind_addresses : options.status_addresses) {
      known_.push_back(ToAddress(value));
    }
  }

  void Plan() && {
    if (wanted_.empty()) {
      group_.addresses = known_;
      if (known_.empty()) group_.unassigned_addresses = exposure_.unreachable;
    }
    for (size_t i = 0; i < wanted_.size(); ++i) {
      Add({gateway_, absl::StrCat("spec.addresses[", i, "]"), "the Gateway is not served"},
          wanted_[i]);
    }
    Append(group_.unusable_addresses, group_.unassigned_addresses);

    std::vector<std::string>& bind = group_.settings.bind_addresses;
    if (dedicated()) {
      // It shares its pods with no other Gateway, so they get their listeners while the address is
      // awaited.
      const Problems awaited = std::exchange(group_.unusable_addresses, {});
      exposure_.unreachable.insert(exposure_.unreachable.begin(), awaited.begin(), awaited.end());
      return;
    }
    bind = std::move(own_binds_);
    if (binds_default_ || bind.empty()) {
      if (options_.bind_addresses.empty()) bind.clear();
      Append(options_.bind_addresses, bind);
    }
    SortDistinct(bind);
  }

 private:
  [[nodiscard]] bool dedicated() const { return !exposure_.dedicated_to.empty(); }

  void Add(const Referrer& from, Address wanted) {
    wanted.value = ToAddress(wanted.value).value;
    std::optional<Problem> problem;
    if (wanted.type != "IPAddress" && wanted.type != "Hostname") {
      group_.refused.push_back(from.Fail(
          "UnsupportedAddress", absl::StrCat("the type ", wanted.type, " is not supported"),
          "Use IPAddress or Hostname."));
      group_.unassigned_addresses.push_back(group_.refused.back());
    } else if (wanted.routability == kClusterRoutability) {
      problem = AddClusterIp(from, wanted);
    } else if (wanted.routability.empty() || wanted.routability == kSentinelRoutability) {
      problem = wanted.value.empty() ? AddAny(from, wanted) : AddNamed(from, wanted);
    } else {
      problem = from.Fail(kNotAssigned,
                          absl::StrCat("the routability ", wanted.routability, " is not supported"),
                          "Use Cluster, or remove it.");
    }
    if (problem) group_.unusable_addresses.push_back(*std::move(problem));
  }

  // Reports the first of `candidates` that fits and has not been reported. Returns whether any
  // fits: a Gateway that asks twice for the only address is still served there.
  bool Assign(const Referrer& from, const Address& wanted, std::vector<Address> candidates) {
    std::erase_if(candidates, [&](const Address& candidate) {
      return candidate.type != wanted.type ||
             (!wanted.value.empty() && candidate.value != wanted.value);
    });
    if (candidates.empty()) return false;
    binds_default_ = true;
    for (Address& candidate : candidates) {
      if (!wanted.routability.empty()) candidate.routability = wanted.routability;
      if (std::ranges::count(group_.addresses, candidate) > 0) continue;
      group_.addresses.push_back(candidate);
      return true;
    }
    group_.unassigned_addresses.push_back(
        Referrer{gateway_, from.field, "it gets none of its own"}.Fail(
            kNotAssigned, "earlier entries have all addresses that fit", "Remove it."));
    return true;
  }

  std::optional<Problem> AddAny(const Referrer& from, const Address& wanted) {
    binds_default_ = true;
    const bool hostname = wanted.type == "Hostname";
    if (Assign(from, wanted, known_) || (!hostname && exposure_.service.empty()))
      return std::nullopt;
    return from.Fail(kNotAssigned,
                     hostname ? "the proxies have no host name" : "the proxies have no IP address",
                     "Wait for their Service to get one, or remove this address.");
  }

  std::optional<Problem> AddNamed(const Referrer& from, const Address& wanted) {
    const bool bindable = std::ranges::count(options_.bind_addresses, wanted.value) > 0;
    if (!bindable && Assign(from, wanted, known_)) return std::nullopt;
    if (!exposure_.service.empty() && gateway_.origin == model::Origin::kCluster) {
      return from.Fail(kNotUsable,
                       absl::StrCat(exposure_.service, " has not been given ", wanted.value),
                       "Name an address that its load balancer grants, or remove this one.");
    }
    if (wanted.type != "IPAddress" ||
        !(gateway_.origin == model::Origin::kFile || options_.bind_addresses.empty() || bindable)) {
      return from.Fail(kNotUsable, absl::StrCat(wanted.value, " does not lead to the proxies"),
                       "Remove it, or ask the administrator for the addresses that do.");
    }
    own_binds_.push_back(wanted.value);
    group_.addresses.push_back(wanted);
    return std::nullopt;
  }

  std::optional<Problem> AddClusterIp(const Referrer& from, const Address& wanted) {
    if (wanted.type != "IPAddress") {
      return from.Fail(kNotAssigned, "the routability Cluster needs the type IPAddress",
                       "Change one of the two.");
    }
    if (exposure_.fronts.empty()) {
      return from.Fail(kNotAssigned, "no Service leads to the proxies",
                       "Wait for one, or remove the routability.");
    }
    // Whoever asks only for cluster IPs does not expect to be reached from outside.
    const FrontService& front = exposure_.fronts.front();
    if (front.external && model::WantsOnlyClusterIps(gateway_.as<model::Gateway>())) {
      return from.Fail(kNotAssigned, front.name + " is also reached from outside the cluster",
                       "Use isolation: dedicated, or add an address without a routability.");
    }
    std::vector<Address> cluster_ips;
    cluster_ips.reserve(front.cluster_ips.size());
    for (const std::string& ip : front.cluster_ips) cluster_ips.push_back({"IPAddress", ip});
    if (Assign(from, wanted, std::move(cluster_ips))) return std::nullopt;
    return from.Fail(wanted.value.empty() ? kNotAssigned : kNotUsable,
                     front.name + " has no such cluster IP",
                     "Name one that it has, or remove this address.");
  }

  const model::Object& gateway_;
  const std::vector<Address>& wanted_;
  const Options& options_;
  ListenerGroup& group_;
  Exposure& exposure_;
  // Those at which clients reach the proxies.
  std::vector<Address> known_;
  // It is served wherever Gateways that name no address are.
  bool binds_default_ = false;
  std::vector<std::string> own_binds_;
};

}  // namespace

void PlanAddresses(const model::Object& gateway, const Options& options, ListenerGroup& group) {
  AddressPlanner(gateway, options, group).Plan();
}

}  // namespace cuttle::translate::gateway_api
