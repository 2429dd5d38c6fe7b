#include "host/io/page/page.hpp"

#include "host/io/kinds.hpp"
#include "host/io/page/kinds.hpp"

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
