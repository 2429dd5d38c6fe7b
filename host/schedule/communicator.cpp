#include "host/schedule/communicator.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace tallywalk {
namespace {

/// The first word of a message that tells how an action ended. A later one counts for more.
enum class Ending : std::uint64_t { well, cancelled, run_error, device_error, input_error };

Words told(Ending ending, const Error& error) {
  Words words = {static_cast<std::uint64_t>(ending)};
  // The text of an error that has its place already is passed on whole.
  const bool located =
      std::string_view(Error(error.message(), "", error.hint()).what()) != error.what();
  append_text(words, located ? error.what() : error.message());
  append_text(words, located ? "" : error.key());
  append_text(words, located ? "" : error.hint());
  return words;
}

Words told(const std::exception_ptr& thrown) {
  try {
    if (thrown) {
      std::rethrow_exception(thrown);
    }
    return {static_cast<std::uint64_t>(Ending::well)};
  } catch (const Cancelled& error) {
    return told(Ending::cancelled, error);
  } catch (const InputError& error) {
    return told(Ending::input_error, error);
  } catch (const DeviceError& error) {
    return told(Ending::device_error, error);
  } catch (const Error& error) {
    return told(Ending::run_error, error);
  } catch (const std::bad_alloc&) {
    return told(Ending::run_error, Error("there is not enough memory"));
  } catch (const std::exception& error) {
    return told(Ending::run_error, Error(error.what()));
  } catch (...) {
    return told(Ending::run_error, Error("a callback failed"));
  }
}

void throw_if_told(const Words& message) {
  WordReader words(message);
  const auto ending = static_cast<Ending>(words.word());
  if (ending == Ending::well) {
    return;
  }
  const std::string text(words.text());
  const std::string key(words.text());
  const std::string hint(words.text());
  switch (ending) {
    case Ending::cancelled:
      throw Cancelled();
    case Ending::input_error:
      throw InputError(text, key, hint);
    case Ending::device_error:
      throw DeviceError(text, key, hint);
    default:
      throw RunError(text, key, hint);
  }
}

/// Rank 0 folds the others' words into its own, and all return what comes of that.
Words reduced(Communicator& ranks, Words own, const std::function<void(Words&, Words)>& fold) {
  constexpr auto channel = Communicator::Channel::agreement;
  const RankInfo rank_info = ranks.rank_info();
  if (rank_info.rank > 0) {
    ranks.send(0, channel, std::move(own));
    own = ranks.wait(channel).words;
  } else {
    for (int heard = 1; heard < rank_info.ranks; ++heard) {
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
  const Words own = told(thrown);
  const Words worst = reduced(*ranks, own, [](Words& worst_yet, Words other) {
    if (other.front() > worst_yet.front()) {
      worst_yet = std::move(other);
    }
  });
  if (thrown && own == worst) {
    std::rethrow_exception(thrown);
  }
  throw_if_told(worst);
}

Words broadcast(Communicator* ranks, Words words) {
  const auto ignore = [](Words& /*own*/, const Words& /*other*/) {};
  return ranks == nullptr ? words : reduced(*ranks, std::move(words), ignore);
}

bool all_equal(Communicator& ranks, std::uint64_t value) {
  const auto keep_if_equal = [](Words& agreed, const Words& other) {
    if (agreed != other) {
      agreed.clear();
    }
  };
  return !reduced(ranks, {value}, keep_if_equal).empty();
}

}  // namespace tallywalk
