#include "host/schedule/communicator.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace tallywalk {
namespace {

/// How an action ended, which is the first word of its message. A later value takes precedence.
enum class ExitStatus : std::uint64_t { success, cancelled, run_error, device_error, input_error };

Words encode_status(ExitStatus status, const Error& error) {
  Words words = {static_cast<std::uint64_t>(status)};
  // An error that already names a file and line is sent as its whole text.
  const bool located =
      std::string_view(Error(error.message(), "", error.hint()).what()) != error.what();
  append_text(words, located ? error.what() : error.message());
  append_text(words, located ? "" : error.key());
  append_text(words, located ? "" : error.hint());
  return words;
}

Words encode_status(const std::exception_ptr& thrown) {
  try {
    if (thrown) {
      std::rethrow_exception(thrown);
    }
    return {static_cast<std::uint64_t>(ExitStatus::success)};
  } catch (const Cancelled& error) {
    return encode_status(ExitStatus::cancelled, error);
  } catch (const InputError& error) {
    return encode_status(ExitStatus::input_error, error);
  } catch (const DeviceError& error) {
    return encode_status(ExitStatus::device_error, error);
  } catch (const Error& error) {
    return encode_status(ExitStatus::run_error, error);
  } catch (const std::bad_alloc&) {
    return encode_status(ExitStatus::run_error, Error("there is not enough memory"));
  } catch (const std::exception& error) {
    return encode_status(ExitStatus::run_error, Error(error.what()));
  } catch (...) {
    return encode_status(ExitStatus::run_error, Error("a callback failed"));
  }
}

void throw_if_failed(const Words& message) {
  WordReader words(message);
  const auto status = static_cast<ExitStatus>(words.word());
  if (status == ExitStatus::success) {
    return;
  }
  const std::string text(words.text());
  const std::string key(words.text());
  const std::string hint(words.text());
  switch (status) {
    case ExitStatus::cancelled:
      throw Cancelled();
    case ExitStatus::input_error:
      throw InputError(text, key, hint);
    case ExitStatus::device_error:
      throw DeviceError(text, key, hint);
    default:
      throw RunError(text, key, hint);
  }
}

/// Rank 0 folds the others' words into its own, and all return the result.
Words all_reduce(Communicator& ranks, Words own, const std::function<void(Words&, Words)>& fold) {
  constexpr auto channel = Communicator::Channel::collective;
  const RankInfo rank_info = ranks.rank_info();
  if (rank_info.rank > 0) {
    ranks.send(0, channel, std::move(own));
    own = ranks.wait(channel).words;
  } else {
    for (int received = 1; received < rank_info.ranks; ++received) {
      fold(own, ranks.wait(channel).words);
    }
    for (int rank = 1; rank < rank_info.ranks; ++rank) {
      ranks.send(rank, channel, own);
    }
  }
  ranks.flush();
  return own;
}

}  // namespace

Communicator::Message Communicator::wait(Channel channel) {
  while (true) {
    if (auto message = poll(channel)) {
      return std::move(*message);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(500));
  }
}

void run_collectively(Communicator* ranks, const std::function<void()>& action) {
  if (ranks == nullptr) {
    action();
    return;
  }
  std::exception_ptr thrown;
  try {
    action();
  } catch (...) {
    thrown = std::current_exception();
  }
  const Words own = encode_status(thrown);
  const Words worst = all_reduce(*ranks, own, [](Words& worst_yet, Words other) {
    if (other.front() > worst_yet.front()) {
      worst_yet = std::move(other);
    }
  });
  if (thrown && own == worst) {
    std::rethrow_exception(thrown);
  }
  throw_if_failed(worst);
}

Words broadcast(Communicator* ranks, Words words) {
  const auto ignore = [](Words& /*own*/, const Words& /*other*/) {};
  return ranks == nullptr ? words : all_reduce(*ranks, std::move(words), ignore);
}

bool all_equal(Communicator& ranks, std::uint64_t value) {
  const auto keep_if_equal = [](Words& agreed, const Words& other) {
    if (agreed != other) {
      agreed.clear();
    }
  };
  return !all_reduce(ranks, {value}, keep_if_equal).empty();
}

}  // namespace tallywalk
