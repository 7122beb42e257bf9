#include "agent/kube/config.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"
#include "agent/kube/connection.h"
#include "agent/model/compose.h"
#include "agent/model/document.h"
#include "common/file.h"
#include "common/text.h"
#include "common/url.h"

namespace cuttle::kube {
namespace {

namespace fs = std::filesystem;
using model::Node;

constexpr char kServiceAccount[] = "/var/run/secrets/kubernetes.io/serviceaccount";

struct Kubeconfig {
  fs::path path;
  Node root;
};

// A cluster, user or context, and the file that holds it.
struct Entry {
  const Node& body;
  const fs::path& path;

  [[nodiscard]] absl::Status Fault(std::string_view field, std::string_view message) const {
    return absl::InvalidArgumentError(
        absl::StrCat(path.native(), ":", body.LineOf(field), ": ", field, ": ", message));
  }

  [[nodiscard]] fs::path Resolve(const std::string& relative) const {
    return fs::absolute(path).parent_path() / relative;
  }
};

std::string_view Environment(const char* name) {
  return absl::NullSafeStringView(std::getenv(name));
}

// Read as it comes, `token: 0123` would be "83", and `as-groups: ops` no group at all.
absl::Status CheckTypes(const Entry& entry) {
  absl::Status status;
  const auto check = [&](Node::Type type, std::string_view fault,
                         std::initializer_list<std::string_view> fields) {
    for (const std::string_view field : fields) {
      const Node* value = &entry.body;
      for (const std::string_view step : absl::StrSplit(field, '.')) value = &(*value)[step];
      if (!value->is_null() && value->type != type) status.Update(entry.Fault(field, fault));
    }
  };
  check(Node::Type::kString, "must be text. Put it in quotes.",
        {"namespace", "server", "tls-server-name", "proxy-url", "token", "tokenFile", "username",
         "password", "as", "as-uid"});
  check(Node::Type::kBool, "must be true or false, without quotes.",
        {"insecure-skip-tls-verify", "exec.provideClusterInfo"});
  check(Node::Type::kList, "must be a list.", {"as-groups", "exec.args", "exec.env"});
  return status;
}

absl::StatusOr<Entry> FindEntry(const std::vector<Kubeconfig>& files, const std::string& kind,
                                const std::string& name) {
  std::vector<std::string_view> names;
  for (const Kubeconfig& file : files) {
    const Node* found = nullptr;
    for (const Node& item : file.root[kind + "s"].children) {
      names.push_back(item["name"].text);
      if (names.back() != name) continue;
      if (found != nullptr) {
        return Entry{item, file.path}.Fault(
            "name", absl::StrCat("the ", kind, " '", name, "' is already on line ", found->line,
                                 ". Remove one of them."));
      }
      found = &item;
    }
    if (found == nullptr) continue;
    const Entry entry{(*found)[kind], file.path};
    ABSL_RETURN_IF_ERROR(CheckTypes(entry));
    return entry;
  }
  return absl::InvalidArgumentError(
      absl::StrCat(files.front().path.native(), ": there is no ", kind, " '", name,
                   "'. Defined: ", names.empty() ? "none" : absl::StrJoin(names, ", "), "."));
}

absl::Status ReadMaterial(const Entry& entry, const std::string& field, Material& material) {
  if (const std::string& encoded = entry.body[field + "-data"].text; !encoded.empty()) {
    std::string bytes;
    if (!absl::Base64Unescape(encoded, &bytes))
      return entry.Fault(field + "-data", "is not base64");
    const absl::StatusOr<std::string> text = DecodeText(bytes);
    if (!text.ok())
      return entry.Fault(field + "-data", absl::StrCat("line ", text.status().message()));
    material.data = *text;
  } else if (const std::string& file = entry.body[field].text; !file.empty()) {
    material.file = entry.Resolve(file);
  }
  return absl::OkStatus();
}

absl::Status ReadCluster(const Entry& cluster, Config& config) {
  config.server = cluster.body["server"].text;
  while (config.server.ends_with('/')) config.server.pop_back();
  if (config.server.empty()) return cluster.Fault("server", "is required");
  if (!absl::StrContains(config.server, "://")) config.server.insert(0, "https://");
  config.tls_server_name = cluster.body["tls-server-name"].text;
  config.proxy_url = cluster.body["proxy-url"].text;
  // To kubectl this scheme has the proxy resolve names, and curl has another for that.
  if (config.proxy_url.starts_with("socks5://")) config.proxy_url.replace(0, 6, "socks5h");
  config.skip_verify = cluster.body["insecure-skip-tls-verify"].is_true();
  return ReadMaterial(cluster, "certificate-authority", config.ca);
}

// What a plugin finds in $KUBERNETES_EXEC_INFO.
std::string ExecInfo(const Node& exec, const Entry& cluster, const Config& config) {
  Node spec = model::Map({{"interactive", model::Bool(false)}});
  if (exec["provideClusterInfo"].is_true()) {
    Node info = model::Map({{"server", model::String(config.server)}});
    for (const char* field : {"tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
      if (const Node* value = cluster.body.Find(field)) model::Set(info, field, *value);
    }
    const std::string ca =
        config.ca.file.empty() ? config.ca.data : ReadFile(config.ca.file).value_or("");
    if (!ca.empty())
      model::Set(info, "certificate-authority-data", model::String(absl::Base64Escape(ca)));
    for (const Node& extension : cluster.body["extensions"].children) {
      if (extension["name"].text == "client.authentication.k8s.io/exec") {
        model::Set(info, "config", extension["extension"]);
      }
    }
    model::Set(spec, "cluster", std::move(info));
  }
  return model::ToJson(model::Map({{"apiVersion", exec["apiVersion"]},
                                   {"kind", model::String("ExecCredential")},
                                   {"spec", spec}}));
}

absl::Status ReadExec(const Entry& user, const Entry& cluster, Config& config) {
  const Node& exec = user.body["exec"];
  const std::string& command = exec["command"].text;
  if (command.empty()) return user.Fault("exec.command", "is required");
  if (exec["interactiveMode"].text == "Always") {
    return user.Fault("exec.interactiveMode", "Cuttle has no terminal to offer. Use IfAvailable.");
  }
  ExecPlugin& plugin = config.exec.emplace();
  plugin.arguments.push_back(absl::StrContains(command, '/') ? user.Resolve(command).native()
                                                             : command);
  for (const Node& argument : exec["args"].children) plugin.arguments.push_back(argument.text);
  for (const Node& variable : exec["env"].children) {
    plugin.environment.push_back(absl::StrCat(variable["name"].text, "=", variable["value"].text));
  }
  plugin.environment.push_back("KUBERNETES_EXEC_INFO=" + ExecInfo(exec, cluster, config));
  plugin.install_hint = exec["installHint"].text;
  return absl::OkStatus();
}

absl::Status ReadImpersonation(const Entry& user, Config& config) {
  absl::Status status;
  const auto add = [&](std::string_view field, std::string_view header, const Node& value) {
    // curl sends a header's line as it is given.
    if (std::ranges::any_of(value.text, absl::ascii_iscntrl)) {
      status.Update(user.Fault(field, "must be one line, with no line end."));
    } else if (!value.text.empty()) {
      config.headers.push_back(absl::StrCat("Impersonate-", header, ": ", value.text));
    }
  };
  add("as", "User", user.body["as"]);
  add("as-uid", "Uid", user.body["as-uid"]);
  for (const Node& group : user.body["as-groups"].children) add("as-groups", "Group", group);
  for (const Node& extra : user.body["as-user-extra"].children) {
    for (const Node& value : extra.children)
      add("as-user-extra", "Extra-" + PercentEncode(extra.key), value);
  }
  return status;
}

absl::Status ReadCredentials(const Entry& user, const Entry& cluster, Config& config) {
  const Node& body = user.body;
  if (!body["auth-provider"].is_null()) {
    return user.Fault("auth-provider", "is not supported. Use your provider's exec plugin.");
  }
  config.token.data = body["token"].text;
  if (!body["tokenFile"].text.empty()) config.token.file = user.Resolve(body["tokenFile"].text);
  if (!body["username"].text.empty()) {
    config.headers.push_back(
        "Authorization: Basic " +
        absl::Base64Escape(absl::StrCat(body["username"].text, ":", body["password"].text)));
  }
  absl::Status status = ReadMaterial(user, "client-certificate", config.certificate);
  status.Update(ReadMaterial(user, "client-key", config.key));
  if (!body["exec"].is_null()) status.Update(ReadExec(user, cluster, config));
  return status;
}

}  // namespace

absl::StatusOr<Config> LoadKubeconfig(const std::vector<fs::path>& files,
                                      const std::string& context) {
  std::vector<Kubeconfig> loaded;
  std::string name = context;
  for (const fs::path& path : files) {
    ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
    absl::StatusOr<std::vector<Node>> documents = model::ParseDocuments(text);
    if (!documents.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat(path.native(), ":", documents.status().message()));
    }
    loaded.push_back({path, documents->empty() ? Node() : std::move(documents->front())});
    if (name.empty()) name = loaded.back().root["current-context"].text;
  }
  if (name.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        files.front().native(),
        ": there is no current-context. Set one, or kubernetes.context in the config file."));
  }

  ABSL_ASSIGN_OR_RETURN(const Entry chosen, FindEntry(loaded, "context", name));
  ABSL_ASSIGN_OR_RETURN(const Entry cluster,
                        FindEntry(loaded, "cluster", chosen.body["cluster"].text));

  Config config;
  if (const std::string& ns = chosen.body["namespace"].text; !ns.empty()) config.ns = ns;
  ABSL_RETURN_IF_ERROR(ReadCluster(cluster, config));
  if (const std::string& user_name = chosen.body["user"].text; !user_name.empty()) {
    ABSL_ASSIGN_OR_RETURN(const Entry user, FindEntry(loaded, "user", user_name));
    absl::Status status = ReadImpersonation(user, config);
    // Like kubectl, we send no credential in the clear.
    if (absl::StartsWithIgnoreCase(config.server, "https://")) {
      status.Update(ReadCredentials(user, cluster, config));
    }
    if (!status.ok()) return status;
  }
  return config;
}

Config InClusterConfig(std::string_view host, std::string_view port, const fs::path& directory) {
  Config config{
      .server = "https://" + JoinHostPort(host, port),
      .ca = {.file = directory / "ca.crt"},
      .token = {.file = directory / "token"},
  };
  if (const absl::StatusOr<std::string> ns = ReadFile(directory / "namespace"); ns.ok()) {
    config.ns = absl::StripAsciiWhitespace(*ns);
    config.in_pod = true;
  }
  return config;
}

absl::StatusOr<Config> FindConfig(const std::string& kubeconfig, const std::string& context) {
  if (!kubeconfig.empty()) return LoadKubeconfig({kubeconfig}, context);

  std::error_code ignored;
  if (const std::string_view list = Environment("KUBECONFIG"); !list.empty()) {
    std::vector<fs::path> files;
    for (const std::string_view file : absl::StrSplit(list, ':')) {
      if (fs::exists(file, ignored)) files.emplace_back(file);
    }
    if (!files.empty()) return LoadKubeconfig(files, context);
    return absl::NotFoundError(absl::StrCat("$KUBECONFIG names no file that exists: ", list));
  }

  const std::string_view host = Environment("KUBERNETES_SERVICE_HOST");
  const std::string_view port = Environment("KUBERNETES_SERVICE_PORT");
  if (!host.empty() && !port.empty() && context.empty()) {
    return InClusterConfig(host, port, kServiceAccount);
  }

  const fs::path home = fs::path(Environment("HOME")) / ".kube/config";
  if (fs::exists(home, ignored)) return LoadKubeconfig({home}, context);
  return absl::NotFoundError(
      "found no cluster: this is not a pod, and there is no $KUBECONFIG or ~/.kube/config. "
      "Pass --kubeconfig.");
}

}  // namespace cuttle::kube
