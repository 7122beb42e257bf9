// Authenticates by user name and password, against the hashes of an htpasswd file.

#include <atomic>
#include <memory>
#include <string>
#include <variant>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/text.h"
#include "filters/auth/cache.h"
#include "filters/auth/gate.h"
#include "filters/basic_auth/hash_pool.h"
#include "filters/basic_auth/password_file.h"
#include "filters/common/entries.h"

namespace cuttle::filters::basic_auth {
namespace {

constexpr std::string_view kInvalid = "Invalid user name or password";
constexpr size_t kMaxCredentialBytes = 1024;

std::string Challenge(std::string_view realm) {
  return absl::StrCat("Basic realm=\"",
                      absl::StrReplaceAll(realm, {{"\\", "\\\\"}, {"\"", "\\\""}}),
                      "\", charset=\"UTF-8\"");
}

std::string_view NamespaceOfRoute(sdk::Exchange x) {
  std::string_view route = x.Get(CUTTLE_ROUTE);
  route.remove_prefix(route.find('/') + 1);
  return route.substr(0, route.find('/'));
}

// The file, or the same with a line for each of `users`.
std::string ReadLines(const ConfigReader& in) {
  if (!in.Has("users")) {
    in.Require("htpasswdCredential");
    // Hashes are ASCII, so a comment or a name in Latin-1 need not lock everyone out.
    return DecodeTextLossily(in.Credential("htpasswdCredential"));
  }
  if (in.Has("htpasswdCredential")) in.Fail("users", "cannot be set beside an htpasswd file");
  std::string lines;
  for (const ConfigReader& user : in.Objects("users")) {
    user.Require("hashCredential");
    const std::string name = user.String("name");
    const std::string hash = user.TextCredential("hashCredential");
    if (name.find_first_of(":#\n") != name.npos) user.Fail("name", "must have no ':' and no '#'");
    if (absl::StrContains(hash, '\n')) user.Fail("hashCredential", "must be one line");
    absl::StrAppend(&lines, name, ":", hash, "\n");
  }
  return lines;
}

// One request's credentials on their way through the pool.
struct Attempt {
  std::string user;
  std::string password;
  auth::Digest digest = {};
  std::atomic<bool> accepted = false;
};

// What the pool's threads use. A job may outlast the config.
struct Passwords {
  explicit Passwords(const ConfigReader& in) : accepted(in) {}

  void Check(Attempt& attempt) const {
    // A browser sends many requests at once, and only the first needs a hash.
    if (!accepted.Find(attempt.digest).has_value()) {
      if (!file.Accepts(attempt.user, attempt.password)) return;
      accepted.Insert(attempt.digest, {}, 0);
    }
    attempt.accepted = true;
  }

  PasswordFile file;
  auth::Cache<std::monostate> accepted;
};

class BasicAuth {
 public:
  static std::unique_ptr<BasicAuth> Create(sdk::Config config, std::string_view json) {
    const ConfigReader in(config, json);
    auto filter = std::make_unique<BasicAuth>(config, in);
    if (!in.Finish()) return nullptr;
    if (!config.validating()) filter->pool_ = HashPool::Shared();
    return filter;
  }

  BasicAuth(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "basic_auth", Challenge(in.HeaderValue("realm", "Restricted"))),
        passwords_(std::make_shared<Passwords>(in)) {
    const std::string_view source = in.Has("users") ? "users" : "htpasswdCredential";
    absl::StatusOr<PasswordFile> file =
        PasswordFile::Parse(ReadLines(in), in.Bool("legacyHashes", false));
    if (file.ok()) {
      passwords_->file = *std::move(file);
    } else {
      in.Fail(source, file.status().message());
    }

    // Roles may name a user whom the file no longer has.
    absl::flat_hash_map<std::string, std::vector<std::string>> roles;
    const ConfigReader given = in.Object("roles");
    for (const std::string& user : given.Keys()) roles[user] = given.Strings(user);

    for (const std::string_view user : passwords_->file.users()) {
      const auto identity = gate_.Identify({.id = std::string(user), .roles = roles[user]}, {});
      if (identity.ok()) {
        identities_.emplace(user, *identity);
      } else {
        in.Fail(source, "has a user whose name cannot stand in a header");
      }
    }
  }

  struct State {
    std::shared_ptr<Attempt> attempt;
  };

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool) const {
    if (gate_.Exempts(x)) return sdk::kContinue;
    constexpr std::string_view kScheme = "Basic ";
    const std::string_view header = x.request().Get("authorization").value_or("");
    if (!absl::StartsWithIgnoreCase(header, kScheme)) return gate_.Absent(x);
    std::string pair;
    if (header.size() > kMaxCredentialBytes ||
        !absl::Base64Unescape(header.substr(kScheme.size()), &pair) ||
        !absl::StrContains(pair, ':')) {
      return gate_.Refuse(x, kInvalid);
    }
    const std::string_view user = std::string_view(pair).substr(0, pair.find(':'));
    const auth::Digest digest = auth::DigestOf({pair});
    if (passwords_->accepted.Find(digest).has_value()) return Admit(x, user);

    std::shared_ptr<Attempt>& attempt = x.state<State>().attempt;
    attempt = std::make_shared<Attempt>(std::string(user), pair.substr(user.size() + 1), digest);
    // No hash is spent on a client that has left.
    auto job = [passwords = passwords_, waiting = std::weak_ptr(attempt), ticket = x.ticket()] {
      if (const std::shared_ptr<Attempt> held = waiting.lock()) passwords->Check(*held);
      sdk::Resume(ticket);
    };
    if (pool_->Submit(NamespaceOfRoute(x), queue_, std::move(job))) {
      x.HoldMemory(sizeof(Attempt) + pair.size());
      return sdk::kPause;
    }
    if (gate_.Tolerates(x, auth::Gate::Failure::kBadCredentials)) return sdk::kContinue;
    return ReplyError(x, gate_.error_format(),
                      {.status = 503,
                       .error = "auth_error",
                       .message = "Too many passwords are being checked",
                       .headers = {{"retry-after", "1"}}});
  }

  sdk::Verdict OnResume(sdk::Exchange x) const {
    const std::shared_ptr<Attempt> attempt = std::move(x.state<State>().attempt);
    x.HoldMemory(0);
    if (!attempt->accepted) return gate_.Refuse(x, kInvalid);
    return Admit(x, attempt->user);
  }

  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const { return gate_.CleanTrailers(x); }

 private:
  [[nodiscard]] sdk::Verdict Admit(sdk::Exchange x, std::string_view user) const {
    x.SetAttribute("var.remote_user", user);
    return gate_.Admit(x, *identities_.at(user));
  }

  auth::Gate gate_;
  std::shared_ptr<Passwords> passwords_;
  absl::flat_hash_map<std::string, auth::IdentityPtr> identities_;
  std::shared_ptr<HashPool::Queue> queue_ = std::make_shared<HashPool::Queue>();
  std::shared_ptr<HashPool> pool_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<BasicAuth>(host); }

}  // namespace cuttle::filters::basic_auth
