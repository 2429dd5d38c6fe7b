// The whole C++ interface of tallywalk.
#pragma once

#include "tallywalk/errors.hpp"
#include "tallywalk/study.hpp"
#include "tallywalk/study_file.hpp"
