// Stands in for the SBML reader in a build without libSBML.
#include "tallywalk/errors.hpp"
#include "tallywalk/reactions.hpp"

namespace tallywalk {

ReactionNetwork ReactionNetwork::read_sbml(const std::filesystem::path& path) {
  throw InputError(
      "this build of tallywalk has no libSBML, so it cannot read " + path.filename().string(),
      "model", "install libsbml5-dev and build again, or write the model under reactions");
}

}  // namespace tallywalk
