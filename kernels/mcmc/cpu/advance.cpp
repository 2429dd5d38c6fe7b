// Chooses the lanes and the move for a block of chains on a CPU.

// clang-format off
#include "kernels/lanes/instruction_order.hpp"
// clang-format on

#include <algorithm>
#include <bit>
#include <cmath>

#include "kernels/mcmc/cpu/launcher.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mcmc/cpu/advance.cpp"
#include <hwy/foreach_target.h>

#include "kernels/mcmc/cpu/per_target.hpp"

HWY_BEFORE_NAMESPACE();
namespace tallywalk::kernels::HWY_NAMESPACE {
namespace {

// clang-format off
#include "kernels/mcmc/cpu/workspace.inl"
#include "kernels/mcmc/cpu/models.inl"
#include "kernels/mcmc/cpu/prefetching.inl"
// clang-format on

/// Writes each counted draw to the window.
template <class Workspace, class Model, bool MayDerive = true>
struct WindowRecorder {
  using L = typename Workspace::Lanes;
  const Segment& segment;
  u32 lane;
  const Model& model;
  typename Workspace::template Vector<double> constrained;
  bool is_unconstrained = model.plan.is_unconstrained();

  TALLYWALK_RARE void constrain_all(const Chain<Workspace>& chain) {
    constrain_point(chain.workspace, segment.transform, chain.position.data(), constrained.data());
  }

  TALLYWALK_INLINE void operator()(const Chain<Workspace>& chain, u64 counted) {
    const Program& report = model.plan.report;
    const u64 stride = segment.detail_stride;
    double* rows = segment.draws(counted, 0) + lane;
    const On<L, double>* x = chain.position.data();
    if (is_unconstrained) {
      constrain_all(chain);
      x = constrained.data();
    }
    if (!MayDerive || report.results.empty()) {
      for (int k = 0; k < chain.size(); ++k) {
        store(x[k], rows + k * stride);
      }
    } else {
      model.run(report, x);
      for (std::size_t k = 0; k < report.results.size(); ++k) {
        store(model.result(report, k), rows + k * stride);
      }
    }
    if (lane < segment.detailed_chains) {
      record_monitored(segment, lane, counted, chain.size(), chain.position.data(),
                       chain.log_density);
    }
  }
};

template <class L>
using WalkOn =
    MetropolisMove<ScratchWorkspace<L>, PlannedModel<L>, NormalProposal<ScratchWorkspace<L>>>;
template <class L>
using HamiltonianOn = HamiltonianMove<ScratchWorkspace<L>, PlannedModel<L>>;
template <class L>
using NormalSweepOn = GibbsMove<ScratchWorkspace<L>, PlannedModel<L, true>>;

/// Visits a `MovePlan`, and takes the whole block through the segment with that move.
struct BlockRunner {
  const SamplerPlan& plan;
  const Segment& segment;
  Interpreter& interpreter;
  double* scratch;

  using NarrowModel = PlannedModel<NarrowLanes>;
  using NarrowSpace = ScratchWorkspace<NarrowLanes>;

  bool operator()(const RandomWalkPlan& /*move*/) const {
    return (suits_prefetching(plan, segment) && walk_with_prefetching()) ||
           on_any_lanes<WalkOn, false>();
  }
  bool operator()(const HamiltonianPlan& /*move*/) const {
    return on_any_lanes<HamiltonianOn, false>();
  }
  bool operator()(const ProposalFunction& /*move*/) const {
    return on_narrow_lanes<MetropolisMove<NarrowSpace, NarrowModel, CalledProposal>>();
  }
  bool operator()(const StatedProposalPlan& move) const {
    using Proposal = StatedProposal<NarrowSpace, NarrowModel>;
    return on_narrow_lanes<MetropolisMove<NarrowSpace, NarrowModel, Proposal>>(&move);
  }
  bool operator()(const GibbsPlan& move) const {
    return move.has_only_normals() ? on_any_lanes<NormalSweepOn, true>(&move)
                                   : on_narrow_lanes<GibbsMove<NarrowSpace, NarrowModel>>(&move);
  }

  /// Changes no chain if it returns false, so that the plain move can find the fault.
  template <int Variables = most_prefetched_variables>
  TALLYWALK_RARE bool walk_with_prefetching() const {
    if constexpr (Variables > 1) {
      if (segment.variables < Variables) {
        return walk_with_prefetching<Variables - 1>();
      }
    }
    using Walk = PrefetchingWalk<Variables>;
    using Workspace = typename Walk::Workspace;
    const PlannedModel<HalfLanes> model{plan, interpreter, chains_from<HalfLanes>(segment, 0),
                                        nullptr};
    Segment longer = segment;
    longer.steps += Walk::depth;
    Walk walk(longer, model);
    Workspace workspace;
    Chain<Workspace> chain(segment, 0, workspace);
    WindowRecorder<Workspace, PlannedModel<HalfLanes>, false> recorder{
        longer, 0, model, typename Workspace::template Vector<double>(workspace)};
    const bool healthy = walk.run(chain, segment.steps, recorder);
    if (healthy) {
      chain.suspend(segment, 0);
    }
    return healthy;
  }

  /// A loop of rejections runs until its last lane is done, so moves that have one take these.
  template <class Move>
  bool on_narrow_lanes(const StatementList* list = nullptr) const {
    bool healthy = true;
    for (u32 lane = 0; lane < segment.chains && healthy; lane += NarrowLanes::count) {
      healthy = run<NarrowLanes, Move, false>(lane, list);
    }
    return healthy;
  }

  template <template <class> class MoveOn, bool OnlyNormal>
  bool on_any_lanes(const StatementList* list = nullptr) const {
    bool healthy = true;
    for (u32 lane = 0; lane < segment.chains && healthy;) {
      if (segment.chains - lane > 2 * NarrowLanes::count && segment.stride >= WideLanes::count) {
        healthy = run<WideLanes, MoveOn<WideLanes>, OnlyNormal>(lane, list);
        lane += WideLanes::count;
      } else {
        healthy = run<NarrowLanes, MoveOn<NarrowLanes>, OnlyNormal>(lane, list);
        lane += NarrowLanes::count;
      }
    }
    return healthy;
  }

  template <class L, class Move, bool OnlyNormal>
  TALLYWALK_RARE bool run(u32 lane, const StatementList* list) const {
    using Model = PlannedModel<L, OnlyNormal>;
    using Vector = typename ScratchWorkspace<L>::template Vector<double>;
    const Model model{plan, interpreter, chains_from<L>(segment, lane), list};
    ScratchWorkspace<L> workspace{segment.variables, scratch};
    Chain<ScratchWorkspace<L>> chain(segment, lane, workspace);
    Move move(segment, lane, workspace, model);
    WindowRecorder<ScratchWorkspace<L>, Model> recorder{segment, lane, model, Vector(workspace)};
    const bool healthy = run_steps(segment, chain, move, recorder);
    chain.suspend(segment, lane);
    move.suspend();
    return healthy;
  }
};

bool advance_block(const SamplerPlan& plan, const Segment& segment, Interpreter& interpreter,
                   double* scratch) {  // NOLINT(readability-non-const-parameter)
  return std::visit(BlockRunner{plan, segment, interpreter, scratch}, plan.move);
}

}  // namespace
}  // namespace tallywalk::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tallywalk::kernels {

HWY_EXPORT(advance_block);

bool advance_on_cpu(const SamplerPlan& plan, const Segment& segment, Interpreter& interpreter,
                    double* scratch) {
  return HWY_DYNAMIC_DISPATCH(advance_block)(plan, segment, interpreter, scratch);
}

}  // namespace tallywalk::kernels
#endif
