// Each kind of study has a `make_job` and a `solve_study`.
#pragma once

#include "host/run/birth_death/job.hpp"
#include "host/run/finite_chain/job.hpp"
#include "host/run/fit/job.hpp"
#include "host/run/samplers/job.hpp"
