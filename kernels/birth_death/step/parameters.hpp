// The plain types that the birth-death steps read and write.
#pragma once

#include "../../lanes/one_lane.hpp"
#include "cells.hpp"
#include "direct.hpp"
#include "events.hpp"
#include "thinning.hpp"
#include "trajectory_launch.hpp"
