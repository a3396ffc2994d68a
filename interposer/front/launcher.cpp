#include "interposer/front/launcher.hpp"

#include <cstdlib>
#include <cstring>

namespace mpiwhy::interposer {
namespace {

bool sets_another_preload(const char* text) {
  return text && std::strstr(text, "LD_PRELOAD=") && !std::strstr(text, "libmpiwhy.so");
}

}  // namespace

void yield_to_users_preload(char** arguments) {
  constexpr char ours[] = ",LD_PRELOAD";
  char* names = std::getenv("PMIX_MCA_pmdl_ompi_include_envars");
  char* request = names ? std::strstr(names, ours) : nullptr;
  if (!request) return;
  bool is_set = sets_another_preload(std::getenv("OMPI_MCA_mca_base_env_list"));
  for (char** word = arguments; word && *word && word[1]; ++word)
    is_set = is_set || (std::strcmp(*word, "mca_base_env_list") == 0 && sets_another_preload(word[1]));
  const char* rest = request + sizeof ours - 1;
  if (is_set) std::memmove(request, rest, std::strlen(rest) + 1);
}

}  // namespace mpiwhy::interposer
