#include "filters/basic_auth/hash_pool.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

namespace cuttle::filters::basic_auth {
namespace {

constexpr size_t kMaxJobsOfQueue = 256;

}  // namespace

std::shared_ptr<HashPool> HashPool::Shared() {
  static std::mutex mutex;
  static auto& shared = *new std::weak_ptr<HashPool>;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<HashPool> pool = shared.lock();
  if (pool == nullptr) shared = pool = std::make_shared<HashPool>();
  return pool;
}

HashPool::HashPool() {
  const unsigned count = std::clamp(std::thread::hardware_concurrency() / 2, 1U, 4U);
  while (threads_.size() < count) {
    threads_.emplace_back([this] {
      pthread_setname_np(pthread_self(), "bcrypt");
      while (Job job = Take()) job();
    });
  }
}

HashPool::~HashPool() {
  const std::scoped_lock lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

bool HashPool::Submit(std::string_view tenant, const std::shared_ptr<Queue>& queue, Job job) {
  const std::scoped_lock lock(mutex_);
  if (queue->jobs_.size() >= kMaxJobsOfQueue) return false;
  if (queue->jobs_.empty()) {
    auto found = std::ranges::find(turns_, tenant, &Tenant::name);
    if (found == turns_.end()) found = turns_.insert(found, {.name = std::string(tenant)});
    found->turns.push_back(queue);
  }
  queue->jobs_.push_back(std::move(job));
  changed_.notify_one();
  return true;
}

HashPool::Job HashPool::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopping_ || !turns_.empty(); });
  if (stopping_) return nullptr;
  Tenant& tenant = turns_.front();
  std::shared_ptr<Queue> queue = std::move(tenant.turns.front());
  tenant.turns.pop_front();
  Job job = std::move(queue->jobs_.front());
  queue->jobs_.pop_front();
  if (!queue->jobs_.empty()) tenant.turns.push_back(std::move(queue));
  turns_.splice(turns_.end(), turns_, turns_.begin());
  if (tenant.turns.empty()) turns_.pop_back();
  return job;
}

}  // namespace cuttle::filters::basic_auth
