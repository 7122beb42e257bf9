#include "agent/translate/ingress/guards/basic_auth.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/translate/ingress/guards/references.h"

namespace cuttle::translate::ingress {
namespace {

using model::Node;

// As the schema has it for basicAuth.users.
constexpr size_t kMaxUsers = 1024;

Node EntryRef(const model::ObjectKey& secret, std::string_view entry) {
  return model::Map({{"namespace", model::String(secret.ns)},
                     {"name", model::String(secret.name)},
                     {"key", model::String(entry)}});
}

}  // namespace

std::optional<Node> ReadBasicAuth(Location& location) {
  const OptionReader options = location.annotations.Strict();
  if (!options.Has("auth-type") && options.Has("auth-secret")) {
    options.NotUnderstood("auth-secret", "it does nothing without auth-type",
                          "Set auth-type to basic, or remove it.");
  }
  const std::string_view type = options.Word("auth-type", {"basic", "digest"});
  if (type == "digest") {
    options.NotUnderstood("auth-type", "digest authentication is not supported",
                          "Use basic, over HTTPS.", "digest");
  }
  if (type != "basic") return std::nullopt;
  if (!options.Has("auth-secret")) {
    options.Broken("auth-type", "auth-secret is not set", "Name the Secret with the passwords.");
  }
  const std::optional<model::ObjectKey> secret = options.Key("auth-secret", model::Kind::kSecret);
  const model::StringMap* entries =
      secret ? FetchGuardData(options, "auth-secret", *secret, location.view) : nullptr;
  if (entries == nullptr) return std::nullopt;

  Node config = model::Map({{"realm", model::String(options.Text("auth-realm"))},
                            {"legacyHashes", model::Bool(true)},
                            {"principal", model::Bool(false)},
                            // The front end removes Authorization itself.
                            {"forwardCredentials", model::Bool(true)},
                            {"errorFormat", model::String("text")}});
  if (options.Word("auth-secret-type", {"auth-file", "auth-map"}) != "auth-map") {
    model::Set(config, "htpasswdRef", EntryRef(*secret, "auth"));
    return config;
  }
  if (entries->size() > kMaxUsers) {
    options.Broken("auth-secret", absl::StrCat("it has more than ", kMaxUsers, " users"),
                   "Use the auth-secret-type auth-file.");
    return std::nullopt;
  }
  std::vector<Node> users;
  for (const auto& [user, hash] : *entries) {
    users.push_back(
        model::Map({{"name", model::String(user)}, {"hashRef", EntryRef(*secret, user)}}));
  }
  model::Set(config, "users", model::List(std::move(users)));
  return config;
}

}  // namespace cuttle::translate::ingress
