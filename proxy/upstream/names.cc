#include "proxy/upstream/names.h"

#include <utility>

#include "absl/log/log.h"
#include "proxy/upstream/renewal.h"

namespace cuttle::upstream {

void Names::Watch(const std::string& name, const std::string& user) {
  std::shared_ptr<Name>& entry = names_[name];
  if (entry == nullptr) {
    entry = std::make_shared<Name>();
    entry->refresh = std::make_unique<io::Timer>(loop_, [this, name] { Resolve(name); });
    entry->refresh->SetIn({});
    unanswered_.insert(name);
  }
  entry->users.insert(user);
}

void Names::Unwatch(const std::string& name, const std::string& user) {
  std::set<std::string>& users = names_.at(name)->users;
  users.erase(user);
  if (!users.empty()) return;
  names_.erase(name);
  unanswered_.erase(name);
}

void Names::Resolve(const std::string& name) {
  resolver_.Resolve(
      name, [this, name, weak = std::weak_ptr(names_.at(name))](io::Resolver::Answer answer) {
        if (const std::shared_ptr<Name> entry = weak.lock())
          OnAnswer(name, *entry, std::move(answer));
      });
}

void Names::OnAnswer(const std::string& name, Name& entry, io::Resolver::Answer answer) {
  if (!answer.status.ok()) {
    LOG_EVERY_N_SEC(WARNING, 30) << "cannot resolve backend " << name << ": "
                                 << answer.status.message();
  }
  Renewal renewal = Renew(std::move(answer), entry.addresses);
  entry.refresh->SetIn(renewal.ttl);
  const bool first = unanswered_.erase(name) > 0;
  if (!first && renewal.addresses == entry.addresses) return;
  entry.addresses = std::move(renewal.addresses);
  for (const std::string& user : entry.users) changed_(user);
}

}  // namespace cuttle::upstream
