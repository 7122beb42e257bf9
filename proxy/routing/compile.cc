#include "proxy/routing/compile.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proxy/routing/unknown_fields.h"
#include "re2/re2.h"

namespace cuttle::routing {
namespace {

template <typename T>
std::unique_ptr<const T> Keep(absl::StatusOr<T> compiled, absl::Status& problem) {
  problem.Update(compiled.status());
  return compiled.ok() ? std::make_unique<const T>(*std::move(compiled)) : nullptr;
}

std::string_view EndpointsOf(const v1::Backend& backend) {
  return backend.endpoints().empty() ? backend.cluster() : backend.endpoints();
}

// A collision only makes the guard check refuse more.
uint32_t EndpointsHash(const v1::Backend& backend) {
  const std::string_view name = EndpointsOf(backend);
  return name.empty() ? 0 : absl::HashOf(name) | 1;
}

// Each field that is one message and is not compiled, so that a new setting needs no edit here.
std::unique_ptr<const v1::Rule> SettingsOf(const v1::Rule& rule) {
  const google::protobuf::Reflection& reflection = *v1::Rule::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(rule, &fields);
  auto settings = std::make_unique<v1::Rule>();
  for (const auto* field : fields) {
    if (field->is_repeated() || field->message_type() == nullptr) continue;
    if (field->name() == "actions" || field->name() == "affinity") continue;
    reflection.MutableMessage(settings.get(), field)->CopyFrom(reflection.GetMessage(rule, field));
  }
  return settings->ByteSizeLong() == 0 ? nullptr : std::move(settings);
}

uint32_t RewriteInstructions(const Actions* actions) {
  if (actions == nullptr) return 0;
  const PathEdit& edit = actions->redirect ? actions->redirect->path : actions->rewrite.path;
  return edit.regex ? edit.regex->ProgramSize() : 0;
}

absl::Status CompileRule(const v1::Rule& source, FindCluster find_cluster, FindFilter find_filter,
                         Rule& rule) {
  absl::Status problem;
  const auto add_filters = [&](const auto& names, Filters& filters) {
    for (const std::string& name : names) filters.push_back(find_filter(name));
  };
  add_filters(source.early_filters(), rule.filters);
  rule.early_filters = rule.filters.size();
  add_filters(source.filters(), rule.filters);
  rule.builtin = static_cast<Rule::Builtin>(source.builtin());

  for (const v1::Match& match : source.matches()) {
    // A rule with anything unknown has been marked as failed.
    const bool known = source.failure().empty() || CheckKnown(match).ok();
    absl::StatusOr<Match> compiled = known ? CompileMatch(match) : CompileUnknownMatch(match);
    problem.Update(compiled.status());
    if (compiled.ok()) rule.matches.push_back(*std::move(compiled));
    rule.grpc |= match.has_grpc();
  }
  if (source.matches().empty()) rule.matches.emplace_back();
  for (Match& match : rule.matches) match.rule = &rule;

  if (source.has_actions())
    rule.actions = Keep(CompileActions(source.actions(), find_cluster), problem);
  if (source.has_affinity()) rule.affinity = Keep(CompileAffinity(source.affinity()), problem);
  for (const v1::Backend& backend : source.backends()) {
    rule.total_weight += backend.weight();
    rule.backends.push_back({
        .cluster = backend.cluster().empty() ? nullptr : find_cluster(backend.cluster()),
        .weight = backend.weight(),
        .endpoints_hash = EndpointsHash(backend),
        .is_own = EndpointsOf(backend).starts_with(absl::StrCat(rule.route->tenant(), "/")),
        .actions = backend.has_actions()
                       ? Keep(CompileActions(backend.actions(), find_cluster), problem)
                       : nullptr,
    });
    add_filters(backend.filters(), rule.backends.back().filters);
    if (backend.has_affinity() && !source.has_affinity()) {
      rule.backends.back().affinity = Keep(CompileAffinity(backend.affinity()), problem);
      rule.backends_have_affinity = true;
    }
  }
  rule.rewrite_instructions = RewriteInstructions(rule.actions.get());
  for (const Backend& backend : rule.backends) {
    rule.rewrite_instructions =
        std::max(rule.rewrite_instructions, RewriteInstructions(backend.actions.get()));
  }

  rule.request_timeout = io::DurationOr(source.timeouts().request(), rule.request_timeout);
  rule.idle_timeout = io::DurationOr(source.timeouts().idle(), rule.idle_timeout);
  rule.own_settings = SettingsOf(source);

  rule.failed = !source.failure().empty() || !problem.ok();
  rule.guards = CompileGuards(source, rule, find_filter);
  return problem;
}

Protocol ProtocolOf(const v1::Listener& listener) {
  switch (listener.protocol()) {
    case v1::Listener::PROTOCOL_HTTP:
      return Protocol::kHttp;
    case v1::Listener::PROTOCOL_HTTPS:
      return Protocol::kHttps;
    case v1::Listener::PROTOCOL_TLS:
      return listener.has_tls() ? Protocol::kTlsTerminate : Protocol::kTlsPassthrough;
    case v1::Listener::PROTOCOL_TCP:
      return Protocol::kTcp;
    case v1::Listener::PROTOCOL_UDP:
      return Protocol::kUdp;
    default:
      return Protocol::kUnknown;
  }
}

absl::Status AddNetworks(const google::protobuf::RepeatedPtrField<std::string>& cidrs,
                         io::Networks& networks) {
  for (const std::string& cidr : cidrs) {
    if (!networks.Add(cidr)) {
      return absl::InvalidArgumentError(absl::StrCat("'", cidr, "' is not an address or a CIDR"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::shared_ptr<Route> CompileRoute(const std::string& name, const v1::Route& route,
                                    FindCluster find_cluster, FindFilter find_filter,
                                    absl::Status& problem) {
  auto compiled = std::make_shared<Route>();
  compiled->name = name;
  compiled->source = absl::StrCat(route.source().namespace_(), "/", route.source().name());
  compiled->priority = route.priority();
  compiled->origin = route.origin();
  compiled->generic_errors = route.error_style() == v1::Route::ERROR_STYLE_GENERIC;
  compiled->untrusted = route.untrusted();
  compiled->pre_routing = route.pre_routing();
  compiled->created = route.created();
  for (const v1::Attachment& attachment : route.attachments()) {
    if (attachment.hostnames().empty())
      compiled->attachments.push_back({attachment.listener(), ""});
    for (const std::string& hostname : attachment.hostnames()) {
      compiled->attachments.push_back({attachment.listener(), absl::AsciiStrToLower(hostname)});
    }
  }
  // Matches point to their rules, which must not move.
  compiled->rules.resize(route.rules_size());
  for (int i = 0; i < route.rules_size(); ++i) {
    compiled->rules[i].route = compiled.get();
    compiled->rules[i].name =
        route.rules(i).name().empty() ? absl::StrCat(i) : route.rules(i).name();
    if (const absl::Status status =
            CompileRule(route.rules(i), find_cluster, find_filter, compiled->rules[i]);
        !status.ok()) {
      problem.Update(
          absl::InvalidArgumentError(absl::StrCat("rules[", i, "]: ", status.message())));
    }
  }
  return compiled;
}

std::shared_ptr<ListenerConfig> CompileListener(const v1::Listener& listener,
                                                absl::Status& problem) {
  const Protocol protocol = ProtocolOf(listener);
  if (listener.protocol() == v1::Listener::PROTOCOL_UNSPECIFIED || listener.port() == 0 ||
      listener.port() > UINT16_MAX) {
    problem = absl::InvalidArgumentError("it needs a protocol and a port from 1 to 65535");
    return nullptr;
  }
  auto config = std::make_shared<ListenerConfig>();
  config->clients = std::make_shared<v1::ClientSettings>(listener.clients());
  config->protocol = protocol;
  config->label = telemetry::Label::Of(listener.source());
  const bool udp = protocol == Protocol::kUdp;
  if (!udp && protocol != Protocol::kTcp)
    config->hostname = absl::AsciiStrToLower(listener.hostname());

  const io::Transport transport = udp ? io::Transport::kUdp : io::Transport::kTcp;
  if (listener.addresses().empty())
    config->sockets = {{io::Address().WithPort(listener.port()), transport}};
  for (const std::string& text : listener.addresses()) {
    const std::optional<io::Address> address = io::Address::ParseIp(text, listener.port());
    if (!address) {
      problem = absl::InvalidArgumentError(absl::StrCat("'", text, "' is not an IP address"));
      return nullptr;
    }
    config->sockets.push_back({*address, transport});
  }

  const v1::ClientSettings& clients = listener.clients();
  problem.Update(AddNetworks(clients.proxy_protocol_from(), config->proxy_protocol_from));
  problem.Update(AddNetworks(clients.forwarded_headers_from(), config->forwarded_headers_from));
  config->failed = !problem.ok() || protocol == Protocol::kUnknown;
  config->timeouts.head = io::DurationOr(clients.head_timeout(), config->timeouts.head);
  config->timeouts.idle = io::DurationOr(clients.idle_timeout(),
                                         udp ? std::chrono::seconds(60) : config->timeouts.idle);
  config->has_filters = listener.has_filters();
  config->host_must_match_sni = listener.tls().host_must_match_sni();
  config->http3 = clients.http3() && protocol == Protocol::kHttps;
  if (clients.max_udp_sessions() != 0) config->max_udp_sessions = clients.max_udp_sessions();
  return config;
}

}  // namespace cuttle::routing
