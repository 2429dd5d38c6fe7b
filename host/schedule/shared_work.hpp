// Lends threads that would otherwise wait to the loops of the thread that they wait for.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>

namespace tallywalk {

/// It starts no threads, and is thread-safe.
class SharedWork {
 public:
  using Item = std::function<void(std::size_t)>;

  /// While it lives, `for_each_shared` on its thread uses this work's helpers.
  class Scope {
   public:
    explicit Scope(SharedWork* work);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    SharedWork* outer_;
  };

  /// Each loop begins by calling `wake_helpers`, for threads that wait elsewhere.
  explicit SharedWork(std::function<void()> wake_helpers = {})
      : wake_helpers_(std::move(wake_helpers)) {}

  /// Returns once `task` has run to its end. The first caller runs it in a `Scope`, and the others
  /// help with its loops. If it throws, the next caller starts it again.
  void run_once(const std::function<void()>& task);
  /// Whether any thread has waited in `run_once`.
  bool has_helpers() const { return has_helpers_; }

  /// Calls `item(k)` for each k below `count`, and throws the error of the lowest k that has one.
  /// While one loop is shared, any other runs on its own thread.
  void for_each(std::size_t count, const Item& item);
  /// Whether a loop has items that no thread has taken, and runs such items until there are none.
  bool has_items() const;
  void help();

 private:
  void take_items(std::unique_lock<std::mutex>& lock);
  /// Ends the loop. A cancellation has the rank 0, and item k's error has the rank k + 1.
  void fail(std::size_t rank, std::exception_ptr error);

  const std::function<void()> wake_helpers_;
  std::atomic<bool> has_helpers_ = false;
  std::atomic<bool> is_done_ = false;
  /// The rank of `error_`, which the items of higher rank read so as to stop early.
  std::atomic<std::size_t> error_rank_ = 0;

  /// It guards the members below.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool is_running_ = false;
  /// The current loop: its body, its length, its next free index, and the threads within it.
  const Item* item_ = nullptr;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
  int busy_ = 0;
  std::exception_ptr error_;
};

/// `SharedWork::for_each` of the thread's innermost scope, or a plain loop if it has none.
void for_each_shared(std::size_t count, const SharedWork::Item& item);

}  // namespace tallywalk
