#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

namespace cuttle::kube {

// When the API server is away, every watch fails alike. This logs each cause once, and the end
// when the last watch is back. Any thread may call it.
class OutageLog {
 public:
  // `subject` names a watch.
  void Down(const std::string& subject, std::string_view cause);
  void Up(const std::string& subject);

 private:
  std::mutex mutex_;
  std::set<std::string> down_;
  std::set<std::string> causes_;
};

}  // namespace cuttle::kube
