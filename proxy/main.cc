// cuttle-proxy: serves traffic from the snapshots of an agent in another process.

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/log/log.h"
#include "absl/strings/str_cat.h"
#include "common/daemon.h"
#include "common/logging.h"
#include "common/process.h"
#include "common/standard_error.h"
#include "common/url.h"
#include "common/version.h"
#include "cuttle/v1/discovery.pb.h"
#include "proxy/discovery/client.h"
#include "proxy/server/admin.h"
#include "proxy/server/proxy.h"
#include "proxy/tls/validate.h"

namespace cuttle::proxy {
namespace {

struct Flags {
  std::string agent = "127.0.0.1:9903";
  std::string tls_dir;
  std::string token_file;
  int workers = 0;
  std::vector<std::string> filter_dirs;
  std::string admin = "127.0.0.1:9904";
  std::string metrics_token_file;
  std::string log_level = "info";
  std::string log_format = "text";
};

absl::Status Serve(const Flags& flags) {
  BufferStandardError();
  if (absl::Status status = SetLogLevel(flags.log_level); !status.ok()) return status;
  SetJsonLogs(flags.log_format == "json");

  const absl::StatusOr<std::unique_ptr<Proxy>> started =
      Proxy::Start({.workers = flags.workers, .filter_dirs = flags.filter_dirs});
  if (!started.ok()) return started.status();
  Proxy& proxy = **started;

  const absl::StatusOr<std::unique_ptr<AdminServer>> admin = AdminServer::Start({
      .address = flags.admin,
      .started = [&proxy] { return proxy.started(); },
      .ready = [&proxy] { return proxy.ready(); },
      .proxy = &proxy,
      .metrics_clients = [&proxy] { return proxy.metrics_clients(); },
      .metrics_token_file = flags.metrics_token_file,
  });
  if (!admin.ok()) {
    return absl::UnavailableError(absl::StrCat("--admin: ", admin.status().message()));
  }
  LOG(INFO) << "admin listening on " << (*admin)->address();

  // It outlives the drain, during which endpoints still come and go.
  const discovery::Client client({
      .agent = flags.agent,
      .tls_dir = flags.tls_dir,
      .token_file = flags.token_file,
      .connect = [&proxy](Proxy::Sender send) { proxy.Connect(std::move(send)); },
      .receive = [&proxy](v1::Update update) { proxy.Receive(std::move(update)); },
      .disconnect = [&proxy] { proxy.Disconnect(); },
  });

  // It has no files to reload: the client reads its certificates each time that it dials.
  return RunDaemon({
      .started = [&proxy] { return proxy.started(); },
      .ready = [&proxy] { return proxy.ready(); },
      .obstacle = [&proxy] { return proxy.obstacle(); },
      .with_sockets = std::bind_front(&Proxy::WithSockets, &proxy),
      .drain = std::bind_front(&Proxy::Drain, &proxy),
  });
}

int Main(int argc, char** argv) {
  InitProcess();

  Flags flags;
  CLI::App app("Serves traffic as a Cuttle agent directs.", "cuttle-proxy");
  const CLI::Validator address(CheckAddress, "");
  app.option_defaults()->always_capture_default();
  app.add_option("--agent", flags.agent, "The agent's discovery address")
      ->type_name("ADDR")
      ->check(address);
  app.add_option("--tls-dir", flags.tls_dir, "Holds ca.crt, proxy.crt and proxy.key")
      ->type_name("DIR")
      ->required();
  app.add_option("--token-file", flags.token_file,
                 "A ServiceAccount token to present; --tls-dir then needs only ca.crt")
      ->type_name("FILE");
  app.add_option("--workers", flags.workers, "Worker threads; 0 is one for each core")
      ->type_name("N")
      ->check(CLI::Range(0, 1024).description(""));
  app.add_option("--filter-dir", flags.filter_dirs, "A folder of filter modules; may be repeated")
      ->type_name("DIR")
      ->default_str("")
      ->allow_extra_args(false)
      ->check(CLI::ExistingDirectory.description(""));
  app.add_option("--admin", flags.admin, "Where to serve probes and /metrics")
      ->type_name("ADDR")
      ->check(address);
  app.add_option("--metrics-token-file", flags.metrics_token_file,
                 "Holds the bearer token that /metrics asks for")
      ->type_name("FILE");
  app.add_option("-l,--log-level", flags.log_level, "The least severe level to log")
      ->type_name("LEVEL")
      ->transform(CLI::IsMember({"trace", "debug", "info", "warn", "error"}, CLI::ignore_case));
  app.add_option("--log-format", flags.log_format, "How to write the log")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"text", "json"}));
  app.set_version_flag("--version",
                       absl::StrCat("cuttle-proxy ", kVersion, " (", tls::LibraryName(), ")"));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  const absl::Status status = Serve(flags);
  LOG_IF(ERROR, !status.ok()) << status.message();
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace cuttle::proxy

int main(int argc, char** argv) { return cuttle::proxy::Main(argc, argv); }
