// Each kind of study has a `make_job` and a `solve_study`.
#pragma once

#include "host/kinds/birth_death/job.hpp"
#include "host/kinds/finite_chain/job.hpp"
#include "host/kinds/fit/job.hpp"
#include "host/kinds/mcmc/job.hpp"
