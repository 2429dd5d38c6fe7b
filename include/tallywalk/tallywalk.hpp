// The whole C++ interface of tallywalk.
#pragma once

#include "tallywalk/advance.hpp"
#include "tallywalk/engine.hpp"
#include "tallywalk/errors.hpp"
#include "tallywalk/pieces.hpp"
#include "tallywalk/study.hpp"
#include "tallywalk/study_file.hpp"
