#include "agent/cli/flags.h"

#include <algorithm>
#include <climits>

#include "CLI/CLI.hpp"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "agent/cli/completion.h"
#include "common/url.h"
#include "common/version.h"
#include "proxy/tls/validate.h"
#include "re2/re2.h"

namespace cuttle::cli {
namespace {

// An unset shell variable must not pass for a flag that was left out.
std::string CheckPath(const std::string& path) { return path.empty() ? "the path is empty" : ""; }

CLI::Option* AddPath(CLI::Option* option, const char* type) {
  return option->type_name(type)->check(CLI::Validator(CheckPath, ""));
}

CLI::Option* AddAddress(CLI::App& verb, const char* name, std::string& address, const char* help) {
  return verb.add_option(name, address, help)
      ->type_name("ADDR")
      ->capture_default_str()
      ->check(CLI::Validator(CheckAddress, ""));
}

void AddLogging(CLI::App& verb, std::string& level, std::string& format) {
  verb.add_option("-l,--log-level", level, "The least severe level to log")
      ->type_name("LEVEL")
      ->transform(CLI::IsMember({"trace", "debug", "info", "warn", "error"}, CLI::ignore_case));
  verb.add_option("--log-format", format, "How to write the log")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}));
}

void AddClasses(CLI::App& verb, std::vector<std::string>& classes, const char* help) {
  const auto check = [](const std::string& name) {
    static const LazyRE2 kName = {"[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?"};
    return RE2::FullMatch(name, *kName) ? "" : "it must be one name in lower case, such as nginx";
  };
  verb.add_option("--ingress-class", classes, help)
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->check(CLI::Validator(check, ""));
}

void AddInputs(CLI::App& verb, server::Agent::Options& options) {
  AddPath(verb.add_option("-c,--config", options.config_paths,
                          "A config file or a folder of them; later ones win"),
          "FILE");
  AddPath(verb.add_option("--manifests", options.manifest_paths,
                          "A file of Kubernetes manifests, a folder of them, or - for stdin"),
          "PATH");
  verb.add_option("--exclude", options.manifest_excludes,
                  "Manifest files or folders to leave out, such as 'patches/*'")
      ->type_name("GLOB")
      ->needs("--manifests");
  verb.add_option("--filter-dir", options.filter_dirs, "A folder of filter modules")
      ->type_name("DIR")
      ->check(CLI::Validator(CLI::ExistingDirectory).description(""));
  AddClasses(verb, options.ingress_classes,
             "A class of Ingresses to serve, in place of the config file's; repeats");
}

void AddServe(CLI::App& verb, Flags& flags) {
  server::Agent::Options& options = flags.agent;
  AddInputs(verb, options);
  AddPath(verb.add_option("--kubeconfig", options.kubeconfig, "Serve this cluster's Gateways"),
          "FILE");
  verb.add_option("--proxy", flags.proxy, "Run the proxy here, or wait for cuttle-proxy to dial")
      ->type_name("MODE")
      ->capture_default_str()
      ->check(CLI::IsMember({"embedded", "external"}));
  verb.add_option("--workers", options.workers, "The proxy's threads; 0 is one for each core")
      ->type_name("N")
      ->check(CLI::Range(0, 1024).description(""));
  CLI::Option* tls_dir = AddPath(
      verb.add_option("--tls-dir", options.tls_dir,
                      "Serve cuttle-proxy, with the certificates that are kept in this folder"),
      "DIR");
  AddAddress(verb, "--admin", options.admin, "Where to serve probes and /metrics");
  verb.add_option("--metrics-token-file", options.metrics_token_file,
                  "Holds the bearer token that /metrics asks for")
      ->type_name("FILE");
  AddAddress(verb, "--inspect", options.inspect, "Where to serve the read-only Inspect API");
  verb.add_option("--console", options.console, "Where on loopback to serve the console, or off")
      ->type_name("ADDR")
      ->default_str(server::kDefaultConsole)
      ->check(CLI::Validator(
          [](const std::string& text) { return text == "off" ? "" : CheckAddress(text); }, ""));
  AddAddress(verb, "--discovery", options.discovery, "Where cuttle-proxy dials")->needs(tls_dir);
  AddAddress(verb, "--dedicated-discovery", options.dedicated_discovery,
             "Where the proxies of dedicated gateways dial");
  verb.add_option("--edge-service", options.edge_service,
                  "The Service in our namespace that leads to the shared proxies")
      ->type_name("NAME");
  CLI::Option* supervise =
      verb.add_flag("--supervise", flags.supervisor.enabled,
                    "Run the agent as a child process, and restart it if it dies or is stuck");
  verb.add_option("--liveness-seconds", flags.supervisor.liveness_seconds,
                  "How long a supervised agent may leave /livez unanswered")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(1, INT_MAX).description(""))
      ->needs(supervise);
  verb.add_option("--startup-seconds", options.startup_seconds,
                  "How long a supervised agent must last before it passes /startupz")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(0, INT_MAX).description(""))
      ->needs(supervise);
  AddLogging(verb, options.log_level, options.log_format);
  verb.footer(
      "Examples:\n"
      "  cuttle serve --manifests routes/\n"
      "  cuttle serve --kubeconfig ~/.kube/config\n"
      "  cuttle serve -c cuttle.yaml --proxy external --tls-dir /run/cuttle\n");
}

void AddValidate(CLI::App& verb, Flags& flags) {
  AddInputs(verb, flags.agent);
  verb.add_flag("--schema-only", flags.schema_only,
                "Check only what the API server would, and leave references unchecked");
  verb.footer(
      "Examples:\n"
      "  cuttle validate -c cuttle.yaml --manifests routes/\n"
      "  cuttle validate --manifests . --exclude overlays\n"
      "  helm template shop charts/shop | cuttle validate --manifests -\n");
}

CLI::Option* AddAsking(CLI::App& verb, AskOptions& options) {
  verb.add_option("-o,--output", options.output, "For people or for scripts")
      ->type_name("FORMAT")
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "json"}));
  return AddAddress(verb, "--inspect", options.inspect, "The Inspect port of the agent to ask");
}

void AddExplain(CLI::App& verb, Flags& flags) {
  AskOptions& options = flags.ask;
  verb.add_option("URL", options.url, "http or https, or for a connection tls, tcp or udp")
      ->required()
      ->type_name("");
  verb.add_option("-X,--request", options.method, "The method; by default GET")
      ->type_name("METHOD");
  verb.add_option("-H,--header", options.headers, "A header, as in 'Name: value'; repeats")
      ->type_name("HEADER")
      ->allow_extra_args(false);
  verb.add_option("--from", options.client_address, "The client's address, for IP rules to judge")
      ->type_name("IP");
  verb.add_option("--gateway", options.gateway, "Which Gateway is dialled, if several could be")
      ->type_name("[NS/]NAME");
  CLI::Option* const live = AddAsking(verb, options);
  AddInputs(verb, flags.agent);
  // Otherwise one of these would take the URL for a second path.
  for (const char* name :
       {"--config", "--manifests", "--exclude", "--filter-dir", "--ingress-class"}) {
    verb.get_option(name)->allow_extra_args(false)->excludes(live);
  }
  verb.footer(
      "It asks a running agent, or with -c or --manifests reads those files. It sends no "
      "request.\n\n"
      "Examples:\n"
      "  cuttle explain https://shop.example.com/cart\n"
      "  cuttle explain -X POST -H 'x-canary: true' --from 203.0.113.7 "
      "http://shop.example.com/api\n"
      "  cuttle explain --manifests routes/ -o json http://shop.example.com:8080/\n");
}

void AddStatus(CLI::App& verb, AskOptions& options) {
  AddAsking(verb, options);
  verb.add_option("--expiry-days", options.expiry_days,
                  "A certificate with fewer left is a problem")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(0, 36'500).description(""));
  verb.footer(
      "It exits with 1 if anything is wrong.\n\n"
      "Examples:\n"
      "  cuttle status\n"
      "  kubectl -n cuttle-system exec deploy/cuttle -c agent -- cuttle status\n");
}

void AddControllerSettings(CLI::App& verb, migrate::Choices& choices) {
  const auto add = [&](const char* name, std::string& value, const char* help) {
    const auto check = [](const std::string& text) {
      return std::ranges::count(text, '/') == 1 ? "" : "it must be NAMESPACE/NAME";
    };
    verb.add_option(name, value, help)->type_name("NS/NAME")->check(CLI::Validator(check, ""));
  };
  AddClasses(verb, choices.classes, "A class of Ingresses to check; by default nginx; repeats");
  verb.add_flag("--watch-ingress-without-class", choices.watch_without_class,
                "Also check the Ingresses that have no class");
  add("--configmap", choices.config_map, "The controller's ConfigMap");
  add("--tcp-services-configmap", choices.tcp_services, "Its ConfigMap of TCP ports");
  add("--udp-services-configmap", choices.udp_services, "Its ConfigMap of UDP ports");
  add("--default-ssl-certificate", choices.default_certificate, "Its default certificate's Secret");
  add("--default-backend-service", choices.default_backend, "Its default backend");
  verb.add_option("--waive", choices.waive,
                  "An annotation, key or directive to ignore although it may be a guard; repeats")
      ->type_name("NAME");
}

void AddMigrate(CLI::App& verb, MigrateOptions& options) {
  CLI::Option* const files =
      AddPath(verb.add_option("--manifests", options.manifest_paths,
                              "A file of manifests, a folder of them, or - for stdin"),
              "PATH");
  verb.add_option("--exclude", options.manifest_excludes, "Manifest files or folders to leave out")
      ->type_name("GLOB")
      ->needs(files);
  AddPath(verb.add_option("--kubeconfig", options.kubeconfig, "The cluster to read"), "FILE")
      ->excludes(files);
  verb.add_option("--context", options.context, "The kubeconfig's context; by default its current")
      ->type_name("NAME")
      ->excludes(files);
  AddControllerSettings(verb, options.choices);
  verb.add_option("--namespace", options.choices.ns, "Where Cuttle is to be installed")
      ->type_name("NAME")
      ->capture_default_str();
  verb.add_option("--gateway-class", options.choices.gateway_class,
                  "The class of Cuttle's Gateways")
      ->type_name("NAME")
      ->capture_default_str();
  CLI::Option* const output = verb.add_option("-o,--output", options.output,
                                              "The report, or only its Helm values or its grants")
                                  ->type_name("FORMAT")
                                  ->capture_default_str()
                                  ->check(CLI::IsMember({"text", "json", "values", "grants"}));
  CLI::Option* const replay =
      AddPath(verb.add_option("--replay", options.replay,
                              "Compare the requests of this access log, or with - of stdin"),
              "FILE");
  verb.add_option("--log-format-upstream", options.log_format,
                  "The log's format; by default the ConfigMap's")
      ->type_name("TEXT")
      ->needs(replay);
  verb.add_flag("--emit", options.emit, "Print Gateway API objects that do what the Ingresses do")
      ->excludes(output, replay);
  verb.footer(
      "Without --manifests it reads the cluster that kubectl would, and changes nothing there. "
      "What "
      "no flag\nsays is taken from the controller's arguments. It exits with 1 if an Ingress is "
      "blocked, and with 3\nif something only differs.\n\n"
      "Examples:\n"
      "  cuttle migrate\n"
      "  cuttle migrate --manifests ingresses/ -o values >values.yaml\n"
      "  kubectl -n ingress-nginx logs deploy/ingress-nginx-controller | cuttle migrate --replay "
      "-\n"
      "  cuttle migrate --emit >gateway-api.yaml\n");
}

void AddCompletion(CLI::App& verb, std::string& shell) {
  verb.add_option("SHELL", shell, "The shell to print it for")
      ->required()
      ->type_name("NAME")
      ->check(CLI::IsMember({"bash", "zsh", "fish"}));
  verb.footer(
      "Examples:\n"
      "  source <(cuttle completion bash)\n"
      "  cuttle completion fish >~/.config/fish/completions/cuttle.fish\n");
}

void AddRendering(CLI::App& verb, OperatorOptions& options) {
  lifecycle::Settings& settings = options.settings;
  verb.add_option("--gateway-class", settings.gateway_class, "The class whose Gateways are served")
      ->type_name("NAME")
      ->capture_default_str();
  verb.add_option("--namespace", settings.ns, "Cuttle's own; in a pod, by default the pod's")
      ->type_name("NAME")
      ->capture_default_str()
      ->each([&options](const std::string&) { options.namespace_given = true; });
  AddAddress(verb, "--agent", settings.agent,
             "Where dedicated proxies dial; by default the Service cuttle-agent");
  verb.add_option("--grace-seconds", settings.grace_seconds,
                  "How long a dedicated proxy's pod may take to stop")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(1, INT_MAX).description(""));
}

void AddOperator(CLI::App& verb, OperatorOptions& options) {
  AddPath(verb.add_option("--kubeconfig", options.kubeconfig, "The cluster to operate in"), "FILE");
  AddRendering(verb, options);
  verb.add_option("--watch-namespace", options.settings.watch_namespaces,
                  "A namespace to serve; by default all")
      ->type_name("NAME");
  verb.add_option("--edge-service", options.settings.edge_service,
                  "The Service in our namespace that gets the ports of shared Gateways")
      ->type_name("NAME");
  AddAddress(verb, "--admin", options.admin, "Where to serve probes");
  AddLogging(verb, options.log_level, options.log_format);
  verb.footer("Example:\n  cuttle operator --kubeconfig ~/.kube/config --edge-service cuttle\n");
}

void AddRender(CLI::App& verb, OperatorOptions& options) {
  AddPath(verb.add_option("--manifests", options.manifest_paths,
                          "A file of Kubernetes manifests or a folder of them"),
          "PATH")
      ->required();
  AddRendering(verb, options);
  verb.footer("Example:\n  cuttle render --manifests gateways/\n");
}

}  // namespace

std::string BuildName() { return absl::StrCat("cuttle ", kVersion, " (", tls::LibraryName(), ")"); }

std::optional<int> ParseFlags(int argc, char** argv, Flags& flags) {
  CLI::App app("Cuttle, a Kubernetes gateway. With no verb it runs the demo.", "cuttle");
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.add_subcommand("demo", "Serve example routes and backends on loopback")
      ->footer("Example:\n  cuttle demo\n");
  AddServe(*app.add_subcommand("serve", "Serve a config file, manifest files or a cluster"), flags);
  AddValidate(*app.add_subcommand("validate", "Check config and manifest files offline"), flags);
  AddExplain(*app.add_subcommand("explain", "Show what becomes of a request, and why"), flags);
  AddStatus(*app.add_subcommand("status", "Show Gateways, proxies and all that is wrong"),
            flags.ask);
  AddMigrate(*app.add_subcommand("migrate", "Check what a move from ingress-nginx would change"),
             flags.migrate);
  AddOperator(
      *app.add_subcommand("operator", "Deploy dedicated gateways and keep Cuttle's certificates"),
      flags.lifecycle);
  AddRender(*app.add_subcommand("render", "Print what the operator would create, offline"),
            flags.lifecycle);
  app.add_subcommand("crd", "Print the CustomResourceDefinitions")
      ->footer("Example:\n  cuttle crd | kubectl apply --server-side -f -\n");
  std::string shell;
  AddCompletion(*app.add_subcommand("completion", "Print a shell's completion script"), shell);
  app.add_subcommand("version", "Print the version and the TLS library")
      ->footer("Example:\n  cuttle version\n");
  // Set last, as a verb starts out with its parent's.
  app.footer(
      "Examples:\n  cuttle serve --manifests routes/\n  cuttle explain http://localhost:8080/\n  "
      "cuttle status\n");
  app.set_version_flag("--version", BuildName());
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const CLI::App* given : app.get_subcommands()) flags.verb = given->get_name();
  if (flags.verb != "completion") return std::nullopt;
  absl::PrintF("%s", CompletionScript(shell, app));
  return 0;
}

}  // namespace cuttle::cli
