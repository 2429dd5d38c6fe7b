// The plots of each kind of result.
#pragma once

#include "host/io/plots/page_layout.hpp"
#include "tallywalk/study.hpp"

namespace tallywalk {

PageContent page_content(const BirthDeathResult& result, const Study& study);
PageContent page_content(const FiniteChainResult& result, const Study& study);
PageContent page_content(const SamplerResult& result, const Study& study);

}  // namespace tallywalk
