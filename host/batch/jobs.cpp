#include "host/batch/jobs.hpp"

#include <fmt/format.h>

#include "host/base/cancellation.hpp"
#include "host/kinds/kinds.hpp"

namespace tallywalk {
namespace {

struct NoCounts {
  void merge(const NoCounts& /*other*/) {}
  void save(Words& /*words*/) const {}
  void load(WordReader& /*words*/) {}
};

std::unique_ptr<Tally> empty_tally() {
  return std::make_unique<TallyOf<NoCounts>>(NoCounts());
}

class IdleWorker final : public Worker {
 public:
  std::uint64_t width() const override { return 1; }
  void run(Range /*range*/) override {}
  std::unique_ptr<Tally> take() override { return empty_tally(); }
};

/// A reference alone, as a job of one trajectory that takes no time.
class ReferenceJob final : public Job {
 public:
  explicit ReferenceJob(const Study& study) : result_(exact(study)) {}

  std::uint64_t size() const override { return 1; }
  bool runs_on_gpu() const override { return false; }
  std::string method() const override { return "exact"; }
  std::unique_ptr<Tally> make_tally() const override { return empty_tally(); }
  std::unique_ptr<Worker> make_worker(const Device& /*device*/) const override {
    return std::make_unique<IdleWorker>();
  }
  Result finish(const Tally& /*tally*/) const override { return result_; }

 private:
  Result result_;
};

Range slice(Range whole, std::uint64_t index, std::uint64_t count) {
  const auto edge = [&](unsigned __int128 k) {
    return whole.begin + static_cast<std::uint64_t>(whole.size() * k / count);
  };
  return {edge(index), edge(index + 1)};
}

}  // namespace

Jobs::Jobs(const Sweep* sweep, std::function<Study(std::uint64_t)> study_at, bool sampled,
           std::uint64_t first_choice, bool with_reference)
    : sweep_(sweep),
      study_at_(std::move(study_at)),
      sampled_(sampled),
      with_reference_(with_reference) {
  // This prime is above the limit on points, so that its multiples scatter over all of them.
  constexpr std::uint64_t stride = 2'654'435'761;
  constexpr std::uint64_t most_same_errors = 256;
  std::exception_ptr first_error;
  std::string first_message;
  std::uint64_t same_errors = 0;
  for (std::uint64_t tried = 0; tried < points(); ++tried) {
    exemplar_point_ = (first_choice + tried * stride) % points();
    try {
      exemplar_ = make(exemplar_point_);
      return;
    } catch (const Cancelled&) {
      throw;
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      if (tried == 0) {
        first_error = std::current_exception();
        first_message = error.message();
      }
      same_errors += error.message() == first_message ? 1 : 0;
    }
    if (same_errors == most_same_errors && same_errors == tried + 1) {
      break;
    }
    check_cancellation();
  }
  std::rethrow_exception(first_error);
}

std::shared_ptr<const Job> Jobs::make(std::uint64_t point) const {
  const Study study = study_at_(point);
  if (!sampled_) {
    return std::make_shared<ReferenceJob>(study);
  }
  std::shared_ptr<Job> job =
      make_job(study, sweep_ == nullptr ? kernels::SweepPoint() : kernels::SweepPoint{point});
  job->with_reference = with_reference_;
  return job;
}

std::shared_ptr<const Job> Jobs::at(std::uint64_t point) {
  if (point == exemplar_point_) {
    return exemplar_;
  }
  if (const std::lock_guard lock(mutex_); newest_.second && newest_.first == point) {
    return newest_.second;
  }
  const std::shared_ptr<const Job> job = make(point);
  if (job->size() != size()) {
    throw InputError(
        fmt::format("its sample size is {}, but another point's is {}", job->size(), size()));
  }
  std::pair replaced(point, job);
  const std::lock_guard lock(mutex_);
  newest_.swap(replaced);
  return job;
}

Plan Jobs::plan() {
  return {.points = points(),
          .points_in_study = points(),
          .goal = Ranges({0, size()}),
          .exemplar = exemplar_,
          .make_job = [this](std::uint64_t point) { return at(point); }};
}

Plan Jobs::plan(const Shard& shard, const Words& sizes) {
  Plan part = plan();
  part.first = shard.index % points();
  part.stride = shard.count;
  part.points = divide_up(points() - part.first, shard.count);
  if (points() < shard.count) {
    const std::uint64_t slices = divide_up(shard.count - part.first, points());
    part.goal = {};
    for (std::uint64_t before = 0; const std::uint64_t size : sizes) {
      part.goal.add(slice({std::exchange(before, size), size}, shard.index / points(), slices));
    }
  }
  return part;
}

}  // namespace tallywalk
