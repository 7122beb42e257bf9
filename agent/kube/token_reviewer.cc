#include "agent/kube/token_reviewer.h"

#include <algorithm>
#include <utility>

#include "absl/log/log.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "agent/model/compose.h"

namespace cuttle::kube {
namespace {

using namespace std::chrono_literals;
using model::Node;

constexpr int kThreads = 2;
constexpr size_t kMaxWaiting = 256;
constexpr auto kRequestTimeout = 10s;
constexpr char kApiVersion[] = "authentication.k8s.io/v1";

absl::Status NotNow() { return absl::UnavailableError("the agent cannot review tokens now"); }

}  // namespace

TokenReviewer::TokenReviewer(Cluster& cluster, std::string audience)
    : cluster_(cluster), audience_(std::move(audience)) {
  for (int i = 0; i < kThreads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Run(stop); });
  }
}

void TokenReviewer::Review(std::string token, Done done) {
  std::unique_lock lock(mutex_);
  if (stopped_ || jobs_.size() >= kMaxWaiting) {
    lock.unlock();
    return done(NotNow());
  }
  jobs_.push_back({std::move(token), std::move(done)});
  queued_.notify_one();
}

void TokenReviewer::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const std::deque<Job> left = std::exchange(jobs_, {});
  lock.unlock();
  threads_.clear();
  for (const Job& job : left) job.done(NotNow());
}

void TokenReviewer::Run(const std::stop_token& stop) {
  Connection connection(cluster_, stop);
  std::unique_lock lock(mutex_);
  while (queued_.wait(lock, stop, [this] { return !jobs_.empty(); })) {
    const Job job = std::move(jobs_.front());
    jobs_.pop_front();
    lock.unlock();
    job.done(Ask(job.token, connection));
    lock.lock();
  }
}

absl::StatusOr<std::string> TokenReviewer::Ask(const std::string& token,
                                               Connection& connection) const {
  const Node review =
      model::Map({{"apiVersion", model::String(kApiVersion)},
                  {"kind", model::String("TokenReview")},
                  {"spec", model::Map({{"token", model::String(token)},
                                       {"audiences", model::List({model::String(audience_)})}})}});
  const absl::StatusOr<Node> answer =
      connection.Call({.method = "POST",
                       .path = CollectionPath(kApiVersion, "", "tokenreviews"),
                       .body = model::ToJson(review),
                       .timeout = kRequestTimeout});
  if (!answer.ok()) {
    LOG_EVERY_N_SEC(WARNING, 30) << "cannot review tokens: " << answer.status().message();
    return NotNow();
  }
  const Node& status = (*answer)["status"];
  std::string_view user = status["user"]["username"].text;
  // An authenticator that knows nothing of audiences names none.
  if (!status["authenticated"].is_true() ||
      std::ranges::count(status["audiences"].children, audience_, &Node::text) == 0 ||
      !absl::ConsumePrefix(&user, "system:serviceaccount:")) {
    return absl::UnauthenticatedError("the token is not a ServiceAccount's for the audience " +
                                      audience_);
  }
  return absl::StrReplaceAll(user, {{":", "/"}});
}

}  // namespace cuttle::kube
