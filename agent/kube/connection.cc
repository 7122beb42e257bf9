#include "agent/kube/connection.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/log/log.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "common/backoff.h"
#include "common/url.h"
#include "common/version.h"
#include "curl/curl.h"
#include "re2/re2.h"

namespace cuttle::kube {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Lists and watches are read an object at a time, and the API server caps one at 3 MiB.
constexpr size_t kMaxBuffered = size_t{64} << 20;
constexpr auto kMaxRetryAfter = 120s;

absl::Status CheckSize(size_t buffered) {
  if (buffered <= kMaxBuffered) return absl::OkStatus();
  return absl::InternalError("the answer holds an object over the limit of 64 MiB");
}

void SetBlob(CURL* easy, CURLoption option, const std::string& pem) {
  if (pem.empty()) return;
  curl_blob blob{.data = const_cast<char*>(pem.data()), .len = pem.size(), .flags = CURL_BLOB_COPY};
  curl_easy_setopt(easy, option, &blob);
}

bool IsLoopback(std::string_view url) {
  static constexpr LazyRE2 kLoopback = {R"(\w+://(localhost|127(\.\d+){3}|\[::1\])([:/].*)?)"};
  return RE2::FullMatch(url, *kLoopback);
}

void SetTransport(CURL* easy, const Config& config, const Credentials& credentials) {
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPIDLE, 10L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPINTVL, 3L);
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPCNT, 3L);
  // As for kubectl, the environment has no say against proxy-url, nor about loopback.
  const bool direct = config.proxy_url.empty() && IsLoopback(config.server);
  if (direct || !config.proxy_url.empty()) {
    curl_easy_setopt(easy, CURLOPT_PROXY, config.proxy_url.c_str());
    curl_easy_setopt(easy, CURLOPT_NOPROXY, "");
  }

  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, config.skip_verify ? 0L : 1L);
  curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, config.skip_verify ? 0L : 2L);
  if (!credentials.ca.empty()) {
    curl_easy_setopt(easy, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(easy, CURLOPT_CAPATH, nullptr);
  }
  SetBlob(easy, CURLOPT_CAINFO_BLOB, credentials.ca);
  SetBlob(easy, CURLOPT_SSLCERT_BLOB, credentials.certificate);
  SetBlob(easy, CURLOPT_SSLKEY_BLOB, credentials.key);
}

curl_slist* Headers(const Request& request, const Config& config, const Credentials& credentials) {
  curl_slist* list = nullptr;
  const auto add = [&list](const std::string& line) {
    list = curl_slist_append(list, line.c_str());
  };
  add(absl::StrCat("User-Agent: cuttle/", kVersion));
  add(absl::StrCat("Accept: ", request.accept));
  if (!request.body.empty()) {
    const char* const patch = request.apply ? "apply-patch+yaml" : "merge-patch+json";
    add(absl::StrCat("Content-Type: application/",
                     request.method == std::string_view("PATCH") ? patch : "json"));
    add("Expect:");
  }
  if (!credentials.token.empty()) add("Authorization: Bearer " + credentials.token);
  for (const std::string& line : config.headers) add(line);
  return list;
}

absl::StatusCode CodeFor(int64_t code, const model::Node& status) {
  switch (code) {
    case 400:
    case 413:
    case 422:
      return absl::StatusCode::kInvalidArgument;
    case 401:
    case 429:
    case 502:
    case 503:
      return absl::StatusCode::kUnavailable;
    case 403:
      return absl::StatusCode::kPermissionDenied;
    case 404:
      // Only the API server can say that an object is absent, and it names the object.
      return status["details"]["name"].text.empty() ? absl::StatusCode::kUnimplemented
                                                    : absl::StatusCode::kNotFound;
    case 409:
      return absl::StatusCode::kAborted;
    case 410:
      return absl::StatusCode::kOutOfRange;
    case 504:
      return absl::StrContains(status["message"].text, "Too large resource version")
                 ? absl::StatusCode::kOutOfRange
                 : absl::StatusCode::kUnavailable;
    default:
      return absl::StatusCode::kInternal;
  }
}

}  // namespace

// The multi interface is what lets another thread interrupt a call.
struct Connection::Curl {
  explicit Curl(const Config& config) : base_url(config.server) {
    static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
    multi = curl_multi_init();
    easy = curl_easy_init();
    CHECK(kInitialized == CURLE_OK && multi != nullptr && easy != nullptr);
    if (!config.tls_server_name.empty()) AskForName(config.tls_server_name);
  }

  ~Curl() {
    curl_easy_cleanup(easy);
    curl_multi_cleanup(multi);
    curl_slist_free_all(connect_to);
  }

  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;

  // curl verifies the name in the URL, so that name goes there and the real host elsewhere.
  void AskForName(const std::string& name) {
    CURLU* url = curl_url();
    char* host = nullptr;
    char* renamed = nullptr;
    if (curl_url_set(url, CURLUPART_URL, base_url.c_str(), 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
        curl_url_set(url, CURLUPART_HOST, name.c_str(), 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_URL, &renamed, 0) == CURLUE_OK) {
      connect_to = curl_slist_append(nullptr, absl::StrCat("::", host, ":").c_str());
      base_url = renamed;
      if (base_url.ends_with('/')) base_url.pop_back();
    }
    curl_free(renamed);
    curl_free(host);
    curl_url_cleanup(url);
  }

  CURLcode Perform(const std::stop_token& stop) const {
    if (curl_multi_add_handle(multi, easy) != CURLM_OK) return CURLE_OUT_OF_MEMORY;
    const absl::Cleanup remover = [this] { curl_multi_remove_handle(multi, easy); };
    const std::stop_callback waker(stop, [this] { curl_multi_wakeup(multi); });
    for (int count = 0; !stop.stop_requested();) {
      if (curl_multi_perform(multi, &count) != CURLM_OK) return CURLE_OUT_OF_MEMORY;
      if (const CURLMsg* done = curl_multi_info_read(multi, &count)) return done->data.result;
      if (curl_multi_poll(multi, nullptr, 0, 60'000, nullptr) != CURLM_OK)
        return CURLE_UNRECOVERABLE_POLL;
    }
    return CURLE_ABORTED_BY_CALLBACK;
  }

  std::string base_url;
  CURLM* multi = nullptr;
  CURL* easy = nullptr;
  curl_slist* connect_to = nullptr;
  std::array<char, CURL_ERROR_SIZE> error{};
};

struct Connection::Exchange {
  static size_t OnHeader(char* data, size_t /*one*/, size_t size, void* self) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    if (const std::string_view line(data, size); line != "\r\n" && line != "\n") return size;
    curl_easy_getinfo(exchange.easy, CURLINFO_RESPONSE_CODE, &exchange.code);
    if (exchange.streaming()) exchange.outcome = (*exchange.on_line)("");
    return exchange.outcome.ok() ? size : CURL_WRITEFUNC_ERROR;
  }

  static size_t OnBody(char* data, size_t /*one*/, size_t size, void* self) {
    Exchange& exchange = *static_cast<Exchange*>(self);
    exchange.outcome = exchange.Take({data, size});
    return exchange.outcome.ok() ? size : CURL_WRITEFUNC_ERROR;
  }

  [[nodiscard]] bool succeeded() const { return code / 100 == 2; }
  [[nodiscard]] bool streaming() const { return on_line != nullptr && succeeded(); }

  absl::Status Take(std::string_view data) {
    if (list != nullptr && succeeded()) {
      const absl::Status status = list->Add(data);
      return status.ok() ? CheckSize(list->buffered()) : status;
    }
    for (size_t end = 0; streaming() && (end = data.find('\n')) != std::string_view::npos;) {
      body += data.substr(0, end);
      data.remove_prefix(end + 1);
      ABSL_RETURN_IF_ERROR((*on_line)(std::exchange(body, {})));
    }
    body += data;
    return CheckSize(body.size());
  }

  const LineHandler* on_line = nullptr;
  ListReader* list = nullptr;
  CURL* easy = nullptr;
  long code = 0;
  // When streaming, the part of a line that has come.
  std::string body;
  absl::Status outcome;
  // Newer credentials might fare better.
  bool suspect_credentials = false;
};

Connection::Connection(Cluster& cluster, std::stop_token stop)
    : cluster_(cluster), stop_(std::move(stop)), curl_(std::make_unique<Curl>(cluster.config)) {}

Connection::~Connection() = default;

absl::StatusOr<model::Node> Connection::Call(const Request& request) {
  Exchange exchange;
  ABSL_RETURN_IF_ERROR(Send(request, exchange));
  absl::StatusOr<model::Node> document = model::ParseJson(exchange.body);
  if (!document.ok()) return absl::InternalError("the answer is not JSON");
  return document;
}

absl::StatusOr<model::Node> Connection::List(const Request& request,
                                             ListReader::ItemHandler on_item) {
  ListReader reader(on_item);
  Exchange exchange{.list = &reader};
  ABSL_RETURN_IF_ERROR(Send(request, exchange));
  return reader.Finish();
}

absl::Status Connection::Stream(const Request& request, const LineHandler& on_line) {
  Exchange exchange{.on_line = &on_line};
  ABSL_RETURN_IF_ERROR(Send(request, exchange));
  // Nothing promises that the last line ends.
  return exchange.body.empty() ? absl::OkStatus() : on_line(exchange.body);
}

absl::Status Connection::Send(const Request& request, Exchange& exchange) {
  if (const Clock::duration wait = not_before_ - Clock::now(); wait > 0s) {
    SleepFor(std::chrono::ceil<std::chrono::milliseconds>(wait), stop_);
  }
  const auto used = cluster_.credentials.Get(absl::Now(), stop_);
  if (!used.ok()) return absl::UnavailableError(used.status().message());
  absl::Status status = Attempt(request, **used, exchange);
  if (!exchange.suspect_credentials) return status;

  cluster_.credentials.Distrust(*used);
  const auto fresh = cluster_.credentials.Get(absl::Now(), stop_);
  if (!fresh.ok() || **fresh == **used) return status;
  exchange = {.on_line = exchange.on_line, .list = exchange.list};
  return Attempt(request, **fresh, exchange);
}

absl::Status Connection::Attempt(const Request& request, const Credentials& credentials,
                                 Exchange& exchange) {
  CURL* const easy = exchange.easy = curl_->easy;
  curl_slist* const headers = Headers(request, cluster_.config, credentials);
  const absl::Cleanup resetter = [easy, headers] {
    curl_easy_reset(easy);
    curl_slist_free_all(headers);
  };
  SetTransport(easy, cluster_.config, credentials);
  curl_easy_setopt(easy, CURLOPT_URL, (curl_->base_url + request.path).c_str());
  curl_easy_setopt(easy, CURLOPT_CONNECT_TO, curl_->connect_to);
  curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request.method);
  curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
  if (!request.body.empty()) curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request.body.c_str());
  curl_easy_setopt(easy, CURLOPT_TIMEOUT, long{request.timeout.count()});
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, &Exchange::OnHeader);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, &exchange);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, &Exchange::OnBody);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, &exchange);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, curl_->error.data());
  curl_->error[0] = '\0';

  const CURLcode result = curl_->Perform(stop_);
  VLOG(1) << request.method << " " << request.path << ": " << exchange.code;
  if (!exchange.outcome.ok()) return exchange.outcome;
  if (result != CURLE_OK) {
    exchange.suspect_credentials =
        result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CONNECT_ERROR ||
        result == CURLE_SSL_CERTPROBLEM || result == CURLE_SSL_CACERT_BADFILE;
    // These two come with timings, which would make each failure look new.
    const bool plain = result == CURLE_COULDNT_CONNECT || result == CURLE_OPERATION_TIMEDOUT ||
                       curl_->error[0] == '\0';
    return absl::UnavailableError(absl::StrCat(
        cluster_.config.server, ": ", plain ? curl_easy_strerror(result) : curl_->error.data()));
  }
  if (exchange.succeeded()) return absl::OkStatus();

  curl_off_t retry_after = 0;
  curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after);
  not_before_ = Clock::now() + std::min(std::chrono::seconds(retry_after), kMaxRetryAfter);
  exchange.suspect_credentials = exchange.code == 401;
  return ApiError(exchange.code, model::ParseJson(exchange.body).value_or(model::Node()));
}

absl::Status ApiError(int64_t code, const model::Node& status) {
  const std::string& message = status["message"].text;
  return {CodeFor(code, status),
          absl::StrCat("the API server answered ", code, message.empty() ? "" : ": ", message)};
}

std::string CollectionPath(std::string_view api_version, std::string_view ns,
                           std::string_view plural) {
  return absl::StrCat(absl::StrContains(api_version, '/') ? "/apis/" : "/api/", api_version,
                      ns.empty() ? "" : "/namespaces/", PercentEncode(ns), "/", plural);
}

}  // namespace cuttle::kube
