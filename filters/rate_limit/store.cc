#include "filters/rate_limit/store.h"

#include <event2/event.h>

#include <algorithm>
#include <array>
#include <future>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace cuttle::filters::rate_limit {
namespace {

using namespace std::chrono_literals;

constexpr int kMaxOutstanding = 4096;
constexpr std::chrono::seconds kTick = 1s;
// How long past the timeout a silent connection is kept.
constexpr auto kGrace = 2s;
// An idle connection is probed this often, so that its death is found before a request needs it.
constexpr auto kProbeInterval = 5s;
// Lateness stays in the status for this long, so that the status does not flap.
constexpr auto kLateInterval = 10s;

// The arithmetic of Buckets::Count, in microseconds. Returns the wait.
constexpr std::string_view kScript = R"(
local fixed, requests, burst, window = ARGV[1] == '1', ARGV[2] + 0, ARGV[3] + 0, ARGV[4] + 0
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local spent, at = string.match(redis.call('GET', KEYS[1]) or '0 0', '(%S+) (%S+)')
local life = window - now % window
if fixed then
  spent = (now - now % window == at - at % window and spent or 0) + 1
  if spent > burst then return life end
else
  spent = math.max(math.min(spent, burst) - math.max(now - at, 0) * requests / window, 0) + 1
  if spent > burst then return math.ceil((spent - burst) * window / requests) end
  life = math.min(spent * window / requests, 1e17)
end
redis.call('SET', KEYS[1], string.format('%.17g %.0f', spent, now),
  'PX', string.format('%.0f', math.ceil(life / 1e3) + 1))
return 0
)";

// Only an error's code is repeated: its text may quote the command, and so the password.
absl::Status Unexpected(const redisReply& reply) {
  if (reply.type != REDIS_REPLY_ERROR) return absl::UnavailableError("it gave an unexpected reply");
  const std::string_view text(reply.str, std::min<size_t>(reply.len, 16));
  const std::string code(text.begin(), std::ranges::find_if_not(text, absl::ascii_isupper));
  const bool login = code == "WRONGPASS" || code == "NOAUTH";
  return absl::UnavailableError(absl::StrCat("it answered with the error ", code,
                                             login ? "; check the username and the password" : ""));
}

}  // namespace

Store::Store(std::shared_ptr<Loop> loop, sdk::Config config, StoreOptions options,
             const Limit& limit)
    : loop_(std::move(loop)),
      config_(config),
      options_(std::move(options)),
      limit_{limit.fixed_window ? "1" : "0", absl::StrCat(limit.requests),
             absl::StrCat(limit.burst), absl::StrCat(limit.window.count())} {
  loop_->Post([this] {
    const auto on_tick = [](int, short, void* self) { static_cast<Store*>(self)->Tick(); };
    tick_.reset(event_new(loop_->base(), -1, EV_PERSIST, on_tick, this));
    const timeval interval{.tv_sec = kTick.count(), .tv_usec = 0};
    event_add(tick_.get(), &interval);
    Resolve();
  });
}

Store::~Store() {
  std::packaged_task<void()> stop([this] {
    alive_.reset();
    tick_.reset();
    connection_.reset();
  });
  const std::future<void> stopped = stop.get_future();
  loop_->Post(std::move(stop));
  stopped.wait();
}

std::shared_ptr<const Store::Answer> Store::Take(std::string_view key, cuttle_ticket ticket) {
  if (down_) return nullptr;
  if (++outstanding_ > kMaxOutstanding) {
    --outstanding_;
    return nullptr;
  }
  auto answer = std::make_shared<Answer>();
  Question question{absl::StrCat(options_.key_prefix, ":", key), Clock::now() + options_.timeout,
                    answer, ticket};
  loop_->Post([this, question = std::move(question)]() mutable { Ask(std::move(question)); });
  return answer;
}

void Store::Tick() {
  const Clock::time_point now = Clock::now();
  if (phase_ == Phase::kDown) {
    Resolve();
  } else if (!sent_.empty() && now - last_progress_ > options_.timeout + kGrace) {
    OnBroken(absl::DeadlineExceededError("it does not answer"));
  } else if (phase_ == Phase::kReady) {
    const bool late = last_late_ && now - *last_late_ < kLateInterval;
    Report(late ? "it answers later than store.timeout" : "");
    if (sent_.empty() && now - last_progress_ > kProbeInterval) Probe();
  }
}

void Store::Resolve() {
  phase_ = Phase::kResolving;
  last_resolve_ = Clock::now();
  loop_->Resolve(options_.host, options_.port, [alive = std::weak_ptr(alive_)](auto addresses) {
    if (const auto self = alive.lock()) (*self)->OnResolved(std::move(addresses));
  });
}

void Store::OnResolved(absl::StatusOr<std::vector<Address>> addresses) {
  if (!addresses.ok()) return GoDown(addresses.status());
  untried_.clear();
  for (Address& address : *addresses) {
    if (config_.MayConnect(address.ip)) untried_.push_back(std::move(address));
  }
  Connect(absl::PermissionDeniedError("its address is loopback or link-local, and not allowed"));
}

void Store::Connect(absl::Status last_error) {
  while (!untried_.empty()) {
    connection_.emplace(static_cast<Owner&>(*this));
    last_error = connection_->Open(loop_->base(), untried_.front());
    untried_.pop_front();
    if (last_error.ok()) return Greet();
  }
  GoDown(last_error);
}

void Store::Greet() {
  phase_ = Phase::kGreeting;
  greetings_unanswered_ = 0;
  const auto send = [this](std::initializer_list<std::string_view> command) {
    connection_->Send(command);
    ++greetings_unanswered_;
  };
  if (options_.password && options_.username.empty()) send({"AUTH", *options_.password});
  if (!options_.username.empty()) send({"AUTH", options_.username, *options_.password});
  if (options_.database != 0) send({"SELECT", absl::StrCat(options_.database)});
  Probe();
}

// A real call, as a store that is read-only, full or without scripts would still answer PING.
void Store::Probe() {
  Send({.key = absl::StrCat(options_.key_prefix, ":probe"),
        .deadline = Clock::now() + options_.timeout});
}

void Store::Ask(Question question) {
  if (down_ || Clock::now() > question.deadline) {
    Settle(question);
  } else if (phase_ == Phase::kReady) {
    Send(std::move(question));
  } else {
    unsent_.push_back(std::move(question));
  }
}

void Store::Send(Question question) {
  // A probe has a limit of its own, so that it always writes, and its key goes at once.
  static const auto& probe = *new std::vector<std::string>{"0", "1000000", "1000000", "1000"};
  const std::vector<std::string>& limit = question.answer == nullptr ? probe : limit_;
  connection_->Send(std::to_array<std::string_view>(
      {"EVAL", kScript, "1", question.key, limit[0], limit[1], limit[2], limit[3]}));
  if (sent_.empty()) last_progress_ = Clock::now();
  sent_.push_back(std::move(question));
}

absl::Status Store::OnReply(const redisReply& reply) {
  if (greetings_unanswered_ > 0) {
    --greetings_unanswered_;
    return reply.type == REDIS_REPLY_STATUS ? absl::OkStatus() : Unexpected(reply);
  }
  // Any error ends the connection: after a failover, a new one finds the new primary.
  if (sent_.empty() || reply.type != REDIS_REPLY_INTEGER) return Unexpected(reply);
  last_progress_ = Clock::now();
  const Question question = std::move(sent_.front());
  sent_.pop_front();
  if (question.answer != nullptr) {
    question.answer->wait = Micros(reply.integer);
    if (last_progress_ > question.deadline) last_late_ = last_progress_;
  }
  Settle(question);

  if (phase_ == Phase::kGreeting) {
    phase_ = Phase::kReady;
    down_ = false;
    for (Question& waiting : std::exchange(unsent_, {})) Ask(std::move(waiting));
  }
  return absl::OkStatus();
}

void Store::OnBroken(const absl::Status& why) {
  connection_.reset();
  // They may have been counted, so they are not sent again.
  Abandon(sent_);
  if (phase_ == Phase::kGreeting) return Connect(why);
  // A server that merely dropped the connection costs no further request.
  if (!absl::IsDeadlineExceeded(why) && Clock::now() - last_resolve_ > kTick) return Resolve();
  GoDown(why);
}

void Store::GoDown(const absl::Status& why) {
  phase_ = Phase::kDown;
  down_ = true;
  connection_.reset();
  Abandon(unsent_);
  Report(why.message());
}

void Store::Settle(const Question& question) {
  if (question.answer == nullptr) return;
  --outstanding_;
  sdk::Resume(question.ticket);
}

void Store::Abandon(std::deque<Question>& questions) {
  for (const Question& question : std::exchange(questions, {})) Settle(question);
}

void Store::Report(std::string_view trouble) {
  if (trouble == reported_) return;
  reported_ = trouble;
  config_.Report(trouble.empty() ? ""
                                 : absl::StrCat("the rate limit store at ", options_.address,
                                                " is failing: ", trouble));
}

}  // namespace cuttle::filters::rate_limit
