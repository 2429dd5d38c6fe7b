// A launcher includes this before anything else.
#pragma once

// On x86, g++ orders instructions only after it has assigned registers. Ordering them before, with
// an eye on register pressure, spills less and makes its loops up to a fifth faster.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif
