#include "agent/store/test_cluster.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "agent/model/decode.h"
#include "agent/source/config_file.h"
#include "common/file.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace cuttle::store {
namespace {

using model::Condition;
using model::Origin;

// By file name. They are self-signed, and protect nothing.
const std::map<std::string, std::string>& Certificates() {
  static const auto* const kFiles = [] {
    auto* files = new std::map<std::string, std::string>;
    for (const char* name : {"a.crt", "a.key", "b.crt", "b.key", "wild.crt", "wild.key"}) {
      (*files)[name] = ReadFile(absl::StrCat("agent/store/testdata/", name)).value();
    }
    return files;
  }();
  return *kFiles;
}

std::string NameOfPem(const std::string& pem) {
  for (const auto& [name, content] : Certificates()) {
    if (content == pem) return name;
  }
  return pem;
}

std::string OneLine(const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  EXPECT_TRUE(printer.PrintToString(message, &text));
  return std::string(absl::StripAsciiWhitespace(text));
}

// The name says what the source is, so that is only checked.
template <typename Message>
Message WithoutSource(const std::string& name, Message message) {
  // All Ingresses share it.
  if (name.starts_with("Ingresses/")) return message;
  const v1::Source& source = message.source();
  EXPECT_NE(name.find(absl::StrCat(source.namespace_(), "/", source.name())), name.npos) << name;
  EXPECT_NE(source.kind(), "") << name;
  message.clear_source();
  return message;
}

// Takes it out of `message`, and gives a line for each source.
template <typename Message>
std::string TakeProvenance(Message& message) {
  std::map<std::string, std::vector<std::string>> fields;
  for (const v1::Provenance& entry : message.provenance()) {
    const v1::Source& source = entry.source();
    fields[absl::StrCat(entry.overrides() ? "imposed by " : "from ", source.kind(), " ",
                        source.namespace_(), "/", source.name())]
        .push_back(entry.field());
  }
  message.clear_provenance();
  std::string text;
  for (const auto& [source, names] : fields) {
    absl::StrAppend(&text, "\n    ", source, ": ", absl::StrJoin(names, " "));
  }
  return text;
}

std::string Show(const std::string& name, v1::Filter filter) {
  const std::string provenance = TakeProvenance(filter);
  const std::string head = absl::StrCat("filter ", name, "\n  ", filter.id(), " ", filter.config());
  filter.clear_source();
  filter.clear_id();
  filter.clear_config();
  filter.set_ca_certificates(NameOfPem(filter.ca_certificates()));
  const std::string rest = OneLine(filter);
  return absl::StrCat(head, rest.empty() ? "" : " ", rest, provenance);
}

std::string Show(const v1::Resource& resource) {
  const std::string& name = resource.name();
  if (resource.has_listener()) {
    return absl::StrCat("listener ", name, "\n  ",
                        OneLine(WithoutSource(name, resource.listener())));
  }
  if (resource.has_cluster()) {
    return absl::StrCat("cluster ", name, "\n  ", OneLine(WithoutSource(name, resource.cluster())));
  }
  if (resource.has_endpoints()) {
    const std::string body = OneLine(resource.endpoints());
    return absl::StrCat("endpoints ", name, body.empty() ? "" : "\n  ", body);
  }
  if (resource.has_secret()) {
    const v1::Secret& secret = resource.secret();
    return absl::StrCat("secret ", name, ": ", NameOfPem(secret.certificates()),
                        secret.private_key().empty() ? "" : " ", NameOfPem(secret.private_key()));
  }
  if (resource.has_filter()) return Show(name, resource.filter());
  if (!resource.has_route()) return OneLine(resource);
  const v1::Route route = WithoutSource(name, resource.route());
  const bool of_ingress = name.starts_with("Ingress") || name.starts_with("ControllerRoute");
  EXPECT_EQ(route.origin(), name.starts_with("Octopus") ? v1::Route::ORIGIN_OCTOPUS_ROUTE
                            : of_ingress                ? v1::Route::ORIGIN_INGRESS
                            : resource.route().source().namespace_().empty()
                                ? v1::Route::ORIGIN_CONFIG_FILE
                                : v1::Route::ORIGIN_GATEWAY_API);
  if (!route.rules().empty() && route.rules(0).builtin() == v1::Rule::BUILTIN_UNSPECIFIED) {
    EXPECT_EQ(route.error_style() == v1::Route::ERROR_STYLE_GENERIC,
              route.origin() != v1::Route::ORIGIN_GATEWAY_API && !of_ingress)
        << name;
  }
  std::string text = absl::StrCat("route ", name);
  if (route.priority() != 0) absl::StrAppend(&text, " priority ", route.priority());
  if (route.created() != 0) absl::StrAppend(&text, " created ", route.created());
  if (route.pre_routing()) text += " before routing";
  if (route.has_tracing()) absl::StrAppend(&text, "\n  tracing { ", OneLine(route.tracing()), " }");
  for (const auto& attachment : route.attachments())
    absl::StrAppend(&text, "\n  ", OneLine(attachment));
  for (v1::Rule rule : route.rules()) {
    const std::string provenance = TakeProvenance(rule);
    absl::StrAppend(&text, "\n  rule { ", OneLine(rule), " }", provenance);
  }
  return text;
}

// Healthy conditions share the heading's line, and each of the others has its own.
std::string Show(const std::vector<Condition>& conditions, std::string_view indent) {
  std::string healthy;
  std::string others;
  for (const Condition& condition : conditions) {
    if (condition.state == Condition::State::kTrue && condition.reason == condition.type) {
      // Nearly every Gateway has it.
      if (condition.type == "AddressesAssigned") continue;
      absl::StrAppend(&healthy, " ", condition.type);
    } else if (condition.reason != "NoConflicts") {
      constexpr std::string_view kStates[] = {"True", "False", "Unknown"};
      absl::StrAppend(&others, indent, condition.type, "=",
                      kStates[static_cast<int>(condition.state)], " ", condition.reason, "\n");
      for (const std::string_view line : absl::StrSplit(condition.message, '\n')) {
        absl::StrAppend(&others, indent, "  ", line, "\n");
      }
    }
  }
  return absl::StrCat(healthy, "\n", others);
}

std::string Show(const model::ParentRef& ref) {
  return absl::StrCat(ref.kind, " ", ref.ns, ref.ns.empty() ? "" : "/", ref.name,
                      ref.section_name.empty() ? "" : "#", ref.section_name,
                      ref.port == 0 ? "" : absl::StrCat(":", ref.port));
}

std::string Show(const model::Status& status) {
  std::string text = status.key.ToString();
  if (status.generation != 1) absl::StrAppend(&text, " (generation ", status.generation, ")");
  absl::StrAppend(&text, ":", Show(status.conditions, "  "));
  for (const auto& [type, value, routability] : status.addresses) {
    absl::StrAppend(&text, "  ", type, " ", value, routability.empty() ? "" : " ", routability,
                    "\n");
  }
  if (status.attached_listener_sets.value_or(0) > 0) {
    absl::StrAppend(&text, "  attachedListenerSets ", *status.attached_listener_sets, "\n");
  }
  for (const model::ListenerStatus& listener : status.listeners) {
    const auto kind = [](std::string* out, model::Kind k) { *out += model::InfoOf(k).name; };
    absl::StrAppend(&text, "  listener ", listener.name, " [",
                    absl::StrJoin(listener.supported_kinds, " ", kind), "] routes ",
                    listener.attached_routes, ":", Show(listener.conditions, "    "));
  }
  for (const model::ParentStatus& parent : status.parents) {
    absl::StrAppend(&text, "  parent ", Show(parent.ref), ":", Show(parent.conditions, "    "));
  }
  for (const auto& ref : status.foreign_parents)
    absl::StrAppend(&text, "  foreign ", Show(ref), "\n");
  for (const std::string& note : status.notes) absl::StrAppend(&text, "  note ", note, "\n");
  return text;
}

}  // namespace

std::string WithCertificates(std::string_view yaml) {
  std::string text(yaml);
  if (text.find("${") == std::string::npos) return text;
  for (const auto& [name, pem] : Certificates()) {
    absl::StrReplaceAll({{"${" + name + "}", "\"" + absl::CEscape(pem) + "\""}}, &text);
  }
  return text;
}

std::vector<model::ObjectPtr> ParseObjects(std::string_view yaml, Origin origin, bool checked) {
  const std::string text = WithCertificates(yaml);
  std::vector<model::ObjectPtr> objects;
  if (checked) {
    const model::ManifestFile file = model::DecodeManifests(text, "test");
    for (const model::Fault& fault : file.faults) ADD_FAILURE() << fault.ToString();
    for (const model::Manifest& manifest : file.manifests) {
      objects.push_back(origin == Origin::kFile
                            ? manifest.object
                            : model::Decode(manifest.object->key.kind, manifest.document));
    }
    if (origin == Origin::kFile) return objects;
  }
  const std::vector<model::Node> documents = model::ParseDocuments(text).value();
  for (const model::Node& document : documents) {
    for (const model::KindInfo& info : model::AllKinds()) {
      if (info.name != document["kind"].text || (checked && !info.cluster_only)) continue;
      objects.push_back(model::Decode(info.kind, document));
    }
  }
  return objects;
}

TestCluster::TestCluster(translate::Options options)
    : state_(std::move(options), /*cluster=*/true) {}

void TestCluster::Put(const model::ObjectPtr& object) {
  if (object->key.kind == model::Kind::kPod && !object->key.name.empty()) {
    const model::ObjectKey key = model::PodsKey(object->key.ns);
    model::Pods pods = object->as<model::Pods>();
    if (const auto others = on_demand_.find(key); others != on_demand_.end()) {
      translate::Append(others->second->as<model::Pods>().ready, pods.ready);
    }
    Put(std::make_shared<const model::Object>(
        model::Object{.key = key, .origin = Origin::kCluster, .spec = std::move(pods)}));
  } else if (object->origin == Origin::kCluster && model::InfoOf(object->key.kind).on_demand) {
    on_demand_[object->key] = object;
    if (watched_.contains(object->key)) Answer(object->key);
  } else {
    state_.Set(object->origin, object->key, object);
  }
}

void TestCluster::Apply(std::string_view yaml, Origin origin) {
  for (const model::ObjectPtr& object : ParseObjects(yaml, origin)) Put(object);
}

void TestCluster::Delete(const model::ObjectKey& key, Origin origin) {
  if (origin == Origin::kCluster) on_demand_.erase(key);
  state_.Set(origin, key, nullptr);
}

void TestCluster::Configure(const std::string& yaml) {
  source::ParsedConfig parsed =
      source::ParseConfig({{"config.yaml", yaml}}, {},
                          [](const std::string& path, bool /*follow*/) { return ReadFile(path); });
  for (const model::Fault& fault : parsed.faults) ADD_FAILURE() << fault.ToString();
  state_.SetConfig(std::make_shared<const model::StaticConfig>(std::move(parsed.config)));
}

void TestCluster::Forbid(const model::ObjectKey& key) {
  forbidden_.insert(key);
  Answer(key);
}

std::set<model::ObjectKey> TestCluster::watched() const {
  std::set<model::ObjectKey> keys = watched_;
  std::erase_if(keys, [](const model::ObjectKey& key) { return key.ns.empty(); });
  return keys;
}

void TestCluster::Answer(const model::ObjectKey& key) {
  const auto found = on_demand_.find(key);
  if (forbidden_.contains(key)) {
    state_.Set(Origin::kCluster, key, nullptr, "forbidden");
  } else {
    state_.Set(Origin::kCluster, key, found == on_demand_.end() ? nullptr : found->second);
  }
}

size_t TestCluster::Step() {
  const ReferenceChanges references = state_.Translate();
  for (const model::ObjectKey& key : references.added) {
    EXPECT_TRUE(watched_.insert(key).second);
    unanswered_.insert(key);
  }
  for (const model::ObjectKey& key : references.removed) {
    EXPECT_EQ(watched_.erase(key), 1);
    unanswered_.erase(key);
  }

  const ResourceChanges changes = state_.CommitResources().value_or(ResourceChanges());
  if (changes.version != 0) {
    EXPECT_EQ(changes.version, ++version_);
  }
  for (const ResourcePtr& resource : changes.changed) {
    resources_[{resource->kind(), std::string(resource->name())}] =
        std::make_shared<v1::Resource>(resource->Unpack());
  }
  for (const v1::ResourceKey& key : changes.removed) {
    EXPECT_EQ(resources_.erase({key.kind(), key.name()}), 1) << key.name();
  }

  StatusChanges statuses = state_.CommitStatuses();
  for (const model::StatusPtr& status : statuses.changed) statuses_[status->key] = *status;
  for (const model::ObjectKey& key : statuses.removed) EXPECT_EQ(statuses_.erase(key), 1);
  return changes.changed.size() + changes.removed.size();
}

void TestCluster::Settle() {
  for (Step(); !unanswered_.empty(); Step()) {
    for (const model::ObjectKey& key : std::exchange(unanswered_, {})) Answer(key);
  }
  EXPECT_FALSE(state_.fetching());
  state_.SetAck(1, {version_, failures});
  EXPECT_EQ(Step(), 0);
  CheckReferences();
}

// Every resource that is named is there, and no endpoints or Secrets are left over.
void TestCluster::CheckReferences() const {
  std::set<std::pair<v1::ResourceKind, std::string>> named;
  const auto name = [&](v1::ResourceKind kind, const std::string& target) {
    if (!target.empty()) named.emplace(kind, target);
  };
  const auto name_mirrors = [&](const v1::Actions& actions) {
    for (const auto& mirror : actions.mirrors()) name(v1::RESOURCE_KIND_CLUSTER, mirror.cluster());
  };
  for (const auto& [key, resource] : resources_) {
    const v1::ListenerTls& tls = resource->listener().tls();
    const v1::Cluster& cluster = resource->cluster();
    for (const auto* secrets : {&tls.certificates(), &tls.client_cas(), &cluster.tls().cas()}) {
      for (const std::string& secret : *secrets) name(v1::RESOURCE_KIND_SECRET, secret);
    }
    name(v1::RESOURCE_KIND_SECRET, cluster.tls().client_certificate());
    name(v1::RESOURCE_KIND_CLUSTER, resource->filter().cluster());
    name(v1::RESOURCE_KIND_CLUSTER, resource->route().tracing().cluster());
    name(v1::RESOURCE_KIND_ENDPOINTS, cluster.endpoints());
    for (const v1::Attachment& attachment : resource->route().attachments()) {
      name(v1::RESOURCE_KIND_LISTENER, attachment.listener());
    }
    for (const v1::Rule& rule : resource->route().rules()) {
      name_mirrors(rule.actions());
      for (const auto* filters : {&rule.early_filters(), &rule.filters()}) {
        for (const std::string& filter : *filters) name(v1::RESOURCE_KIND_FILTER, filter);
      }
      for (const v1::Backend& backend : rule.backends()) {
        name(v1::RESOURCE_KIND_CLUSTER, backend.cluster());
        name_mirrors(backend.actions());
        for (const std::string& filter : backend.filters()) name(v1::RESOURCE_KIND_FILTER, filter);
      }
    }
  }
  for (const auto& key : named) EXPECT_TRUE(resources_.contains(key)) << "missing " << key.second;
  for (const auto& [key, resource] : resources_) {
    if (resource->has_endpoints() || resource->has_secret()) {
      EXPECT_TRUE(named.contains(key)) << "unused " << key.second;
    }
  }
}

std::string TestCluster::Resources() const {
  std::string text;
  for (const auto& [key, resource] : resources_) absl::StrAppend(&text, Show(*resource), "\n");
  return text;
}

std::vector<v1::Route> TestCluster::Routes() const {
  std::vector<v1::Route> routes;
  for (const auto& [key, resource] : resources_) {
    if (resource->has_route()) routes.push_back(resource->route());
  }
  return routes;
}

std::string TestCluster::Statuses() const {
  std::string text;
  for (const auto& [key, status] : statuses_) text += Show(status);
  return text;
}

}  // namespace cuttle::store
