#include "formats/secrets/words.hpp"

#include <algorithm>

namespace mpiwhy::formats::secrets {
namespace {

constexpr std::string_view known_words =
    // Switches
    "ON OFF TRUE FALSE YES NO NONE ALL AUTO DEFAULT ENABLE ENABLED DISABLE DISABLED "
    // Placement and threads
    "CORE CORES SOCKET SOCKETS NUMA NODE NODES SLOT PACKAGE HWTHREAD THREAD THREADS RANK RANKS CPU GPU PPR "
    "PE "
    "OVERLOAD ALLOWED OVERSUBSCRIBE BLOCK CYCLIC CLOSE SPREAD COMPACT SCATTER ACTIVE PASSIVE STATIC DYNAMIC "
    "GUIDED OMP "
    // Transports, devices and launchers
    "SELF SM SHM VADER TCP UCX OFI OB CM PSM VERBS OPENIB RC UD DC CMA XPMEM KNEM CXI EFA MLX IB ETH LO "
    "SLURM SSH PMI PMIX RADIX BINOMIAL "
    // After one dash, where a name cannot be told from a letter and its value. Those of launchers:
    "NP PPN PERHOST HOST HOSTS HOSTFILE MACHINEFILE BIND TO MAP BY MCA ENV GENV GENVALL WDIR "
    // LAMMPS, GROMACS, Quantum ESPRESSO, OpenFOAM, IMB and NAMD:
    "IN INP INPUT OUT OUTPUT VAR LOG SCREEN ECHO SF PK PARTITION MDRUN DEFFNM NSTEPS NTOMP NTMPI NPME NB PME "
    "DLB "
    "MAXH CPI NK NPOOL NDIAG PARALLEL CASE NPMIN MSGLOG ITER SETCPUAFFINITY PEMAP COMMAP IDLEPOLL "
    // PETSc:
    "KSP PC SNES TS MAT VEC DM DA MG SUB TYPE RTOL ATOL MAX IT MONITOR VIEW GRID REFINE LEVELS X Y Z CG "
    "GMRES "
    "JACOBI BJACOBI ILU LU GAMG HYPRE";

constexpr std::string_view units = "K M G T B KB MB GB KIB MIB GIB US MS S MIN H";

// Anywhere in a name, which has _ around it and between its words. The short ones must be words of their own.
constexpr std::string_view secret_words =
    "KEY TOKEN SECRET PASSW PASSPHRASE PASSCODE PINCODE PIN_CODE AUTH CRED UUID JWT _URI COOKIE LICENSE "
    "BEARER "
    "PASS_ PWD_ _PW_ _OTP_ _TOTP_";

// In upper case. Also 1E, of 1E-6.
bool is_number(std::string_view text) {
  // A double holds no more, and a card's number has 16.
  constexpr std::size_t most_digits = 15;
  const auto is_figure = [](std::string_view part) {
    return part.size() <= most_digits && part.find_first_not_of(".0123456789") == std::string_view::npos;
  };
  const std::size_t last_digit = text.find_last_of(digits);
  if (last_digit == std::string_view::npos || text[0] == 'E' || text[0] == 'X') return false;
  const std::string_view ending = text.substr(last_digit + 1);
  return (ending.empty() || ending == "E" || ending == "." || is_listed(ending, units)) &&
         std::ranges::all_of(pieces_of(text.substr(0, last_digit + 1), "EX"), is_figure);
}

// Perhaps numbered, as mlx5 is.
bool is_known_word(std::string_view text) {
  const std::size_t letters = text.find_last_not_of(digits) + 1;
  return text.size() - letters <= 2 && is_listed(text.substr(0, letters), known_words);
}

}  // namespace

bool is_harmless(std::string_view text) {
  if (!is_alphanumeric(text, ".,:;^=_+-{}%")) return false;
  return std::ranges::all_of(pieces_of(text, ",:;^=_+-{}%"), [](std::string_view piece) {
    std::string upper = as_upper_case_name(piece);
    std::ranges::replace(upper, '_', '.');
    return is_number(upper) || is_known_word(upper);
  });
}

bool names_a_secret(std::string_view name) {
  const std::string words = '_' + as_upper_case_name(name) + '_';
  // Elsewhere in a name, and to Intel MPI, to pin is to bind.
  if (words.ends_with("_PIN_") && !words.starts_with("_I_MPI_")) return true;
  return std::ranges::any_of(pieces_of(secret_words),
                             [&](std::string_view word) { return words.find(word) != std::string::npos; });
}

bool is_alphanumeric(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           others.find(c) != std::string_view::npos;
  });
}

std::vector<std::string_view> pieces_of(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; (start = text.find_first_not_of(separators, start)) != std::string_view::npos;)
    start += pieces.emplace_back(text.substr(start, text.find_first_of(separators, start) - start)).size();
  return pieces;
}

bool is_listed(std::string_view word, std::string_view list) {
  if (word.empty() || word.find(' ') != std::string_view::npos) return false;
  for (std::size_t at = 0; (at = list.find(word, at)) != std::string_view::npos; ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

std::string as_upper_case_name(std::string_view text) {
  std::string name(text);
  for (char& c : name) {
    if (c >= 'a' && c <= 'z') c = static_cast<char>(c - 'a' + 'A');
    if (!is_alphanumeric({&c, 1}, "")) c = '_';
  }
  return name;
}

}  // namespace mpiwhy::formats::secrets
