// The plain types that the steps of all.inl read and write.
#pragma once

#include "../lanes/one_lane.hpp"
#include "../random/stream.hpp"
#include "cells.hpp"
#include "direct.hpp"
#include "events.hpp"
#include "finite_chain.hpp"
#include "sampler.hpp"
#include "thinning.hpp"
