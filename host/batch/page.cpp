#include "host/batch/page.hpp"

#include "host/kinds/kinds.hpp"
#include "host/kinds/plots.hpp"

namespace tallywalk {

std::string result_page(const Result& result, const Study& study, const Json& understood) {
  return std::visit(
      [&](const auto& kind) {
        PageContent content = page_content(kind, study);
        content.details = summarize(kind);
        return framed(content, kind, understood);
      },
      result);
}

}  // namespace tallywalk
