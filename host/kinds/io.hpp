// What the io.hpp of every kind needs, to declare its reader and its outputs.
#pragma once

#include "host/io/figure.hpp"
#include "host/io/plots/page_layout.hpp"
#include "host/io/study_reader.hpp"
#include "host/io/terminal.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

struct Kind;

}  // namespace tallywalk
