#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "proxy/io/address.h"
#include "proxy/io/resolver.h"

namespace cuttle::upstream {

// Keeps the addresses of the DNS names that endpoints use, on the control thread. A name is looked
// up again when its TTL ends. If a lookup fails, the last answer stands.
class Names {
 public:
  // `changed` gets each user of a name that has its first answer, or a different one.
  Names(io::EventLoop& loop, std::function<void(const std::string& user)> changed)
      : loop_(loop), resolver_(loop), changed_(std::move(changed)) {}

  absl::Status SetServers(const std::vector<std::string>& servers) {
    return resolver_.SetServers(servers);
  }

  void Watch(const std::string& name, const std::string& user);
  void Unwatch(const std::string& name, const std::string& user);

  [[nodiscard]] const std::vector<io::Address>& AddressesOf(const std::string& name) const {
    return names_.at(name)->addresses;
  }

  // Whether some name is waiting for its first answer.
  [[nodiscard]] bool warming() const { return !unanswered_.empty(); }
  void StopWarming() { unanswered_.clear(); }

 private:
  struct Name {
    std::set<std::string> users;
    std::vector<io::Address> addresses;
    std::unique_ptr<io::Timer> refresh;
  };

  void Resolve(const std::string& name);
  void OnAnswer(const std::string& name, Name& entry, io::Resolver::Answer answer);

  io::EventLoop& loop_;
  io::Resolver resolver_;
  const std::function<void(const std::string&)> changed_;
  std::map<std::string, std::shared_ptr<Name>> names_;
  std::set<std::string> unanswered_;
};

}  // namespace cuttle::upstream
