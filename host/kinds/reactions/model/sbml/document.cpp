#include "host/kinds/reactions/model/sbml/document.hpp"

#include <fmt/format.h>
#include <sbml/conversion/ConversionProperties.h>

#include "host/kinds/reactions/model/lines.hpp"
#include "tallywalk/errors.hpp"

namespace tallywalk {
namespace {

void refuse_errors(const SBMLDocument& document, const std::filesystem::path& path) {
  for (unsigned k = 0; k < document.getNumErrors(); ++k) {
    const SBMLError& problem = *document.getError(k);
    if (problem.isError() || problem.isFatal()) {
      InputError error(fmt::format("the file is no valid SBML: {}", problem.getShortMessage()),
                       "model", std::string(without_blanks(problem.getMessage().substr(0, 600))));
      error.locate(fmt::format("{}:{}", path.string(), problem.getLine()));
      throw InputError(error);
    }
  }
}

/// Packages that only draw or group a model's parts do not change what it does.
void refuse_packages(SBMLDocument& document) {
  const XMLNamespaces* spaces = document.getNamespaces();
  for (int k = 0; document.getLevel() == 3 && k < spaces->getNumNamespaces(); ++k) {
    const std::string uri = spaces->getURI(k);
    if (!uri.ends_with("/core") && document.isSetPackageRequired(uri) &&
        (document.getPackageRequired(uri) || uri.find("/fbc/") != std::string::npos)) {
      refuse_sbml(
          fmt::format("the package {}, which tallywalk does not read", spaces->getPrefix(k)),
          "export the model as core SBML");
    }
  }
}

/// Writes out calls of the file's own functions, and makes local parameters global.
void expand(SBMLDocument& document, const std::filesystem::path& path) {
  for (const auto category : {LIBSBML_CAT_UNITS_CONSISTENCY, LIBSBML_CAT_MODELING_PRACTICE,
                              LIBSBML_CAT_SBO_CONSISTENCY, LIBSBML_CAT_OVERDETERMINED_MODEL}) {
    document.setConsistencyChecks(category, false);
    document.setConsistencyChecksForConversion(category, false);
  }
  document.checkConsistency();
  refuse_errors(document, path);
  for (const char* option : {"promoteLocalParameters", "expandFunctionDefinitions"}) {
    ConversionProperties properties;
    properties.addOption(option, true);
    if (document.convert(properties) != LIBSBML_OPERATION_SUCCESS) {
      refuse_errors(document, path);
      refuse_sbml("functions or local parameters that libSBML cannot write out",
                  "write them out in the tool that made the file");
    }
  }
}

}  // namespace

std::unique_ptr<SBMLDocument> read_expanded_sbml(const std::filesystem::path& path) {
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw InputError(fmt::format("{} is no file", path.string()), "model", "name an SBML file");
  }
  std::unique_ptr<SBMLDocument> document(SBMLReader().readSBMLFromFile(path.string()));
  refuse_errors(*document, path);
  if (document->getLevel() < 2 || document->getModel() == nullptr) {
    refuse_sbml(document->getLevel() < 2 ? "level 1" : "no model", "give a model of level 2 or 3");
  }
  refuse_packages(*document);
  expand(*document, path);
  return document;
}

}  // namespace tallywalk
