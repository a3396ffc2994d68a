#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "formats/secrets/arguments.hpp"
#include "formats/secrets/samples.hpp"
#include "formats/secrets/settings.hpp"
#include "formats/secrets/words.hpp"

namespace mpiwhy::formats::secrets {
namespace {

using Words = std::vector<std::string>;

bool is_input(const std::string& word) {
  return word == "in.melt" || word == "key.txt" || word == "my input";
}

std::string shown(std::string_view line) { return joined(screened(words_in(line), is_input)); }

std::string child_of(const std::string& command) {
  return program_name(Words{"sh", "-c", command}, "/bin/dash");
}

std::string filled(std::string pattern, const std::string& secret) {
  return pattern.replace(pattern.find('#'), 1, secret);
}

TEST(Arguments, WhatIsKnownToBeHarmlessStays) {
  for (const char* line :
       {"", "-in in.melt --deck=in.melt -Iin.melt my\\ input key.txt 100",
        "-n 5 -n5 -p 4 --work=0.6 -1.5e-3 64x64 8M", "mdrun -ntomp 4 -ksp_type cg -ksp_rtol 1e-8 -parallel",
        "steps=100 OMP_NUM_THREADS=4 I_MPI_PIN=1",
        "--map-by ppr:2:node:PE=4 UCX_NET_DEVICES=mlx5_0:1 --verbose=true --"})
    EXPECT_EQ(shown(line), line);
}

TEST(Arguments, AllElseIsMasked) {
  EXPECT_EQ(shown("-phunter2 -u ann:hunter2 hunter2 --mode=fast"), "-p*** -u *** *** --mode=***");
  EXPECT_EQ(shown("https://db.invalid/hooks/hunter2 aHVudGVyMg== DB=hunter2 absent.txt"),
            "*** *** DB=*** ***");
  EXPECT_EQ(shown("--pin 1234 --password=1234 -p1234 -p 1234 -n 1234"),
            "--pin *** --password=*** -p*** -p *** -n 1234");
  EXPECT_EQ(shown("--token --password 7 -var passwd 7 4111111111111111"), "--token *** *** -var *** *** ***");
}

TEST(Arguments, AMaskMayStandForAnything) {
  EXPECT_TRUE(may_be_equal("--deck=***", "--deck=in.melt"));
  EXPECT_TRUE(may_be_equal("***", "-p***"));
  EXPECT_FALSE(may_be_equal("--deck=***", "--mode=***"));
  EXPECT_FALSE(may_be_equal("--deck=***", "--deck"));
  EXPECT_FALSE(may_be_equal("1", "10"));
}

TEST(Settings, AValueStaysIfItOrItsMeaningIsHarmless) {
  EXPECT_EQ(screened_value("MPIR_CVAR_BCAST_INTRA_ALGORITHM", "scatter_ring_allgather"),
            "scatter_ring_allgather");
  EXPECT_EQ(screened_value("I_MPI_PMI_LIBRARY", "/usr/lib/libpmi2.so"), "/usr/lib/libpmi2.so");
  EXPECT_EQ(screened_value("UCX_RNDV_THRESH", "64k"), "64k");
  EXPECT_EQ(screened_value("FI_LOGIN", "hunter2"), mask);
  EXPECT_EQ(screened_value("APP_POLICY", "hunter2"), mask);
  EXPECT_EQ(screened_value("FI_PROVIDER", "tcp://ann:hunter2@db.invalid"), mask);
}

TEST(Children, AreNamedByTheirProgram) {
  EXPECT_EQ(child_of("/usr/bin/gzip -9 x"), "gzip");
  EXPECT_EQ(child_of(" A=x7/y B='a b' C=\"c d\" ./post.py;true"), "post.py");
  EXPECT_EQ(child_of("A=$(echo hunter2 x) gzip"), "sh");
  EXPECT_EQ(child_of("A=my\\ hunter2 gzip"), "sh");
  EXPECT_EQ(program_name(Words{"sh", "-c", "--", "gzip \"$1\"", "sh", "hunter2"}, "/bin/dash"), "gzip");
  EXPECT_EQ(program_name(Words{"ssh", "-c", "x", "hunter2"}, "/bin/ssh"), "ssh");
  EXPECT_EQ(program_name(Words{"worker: ann/hunter2"}, "/opt/worker"), "worker");
  EXPECT_EQ(program_name({}, ""), "");
}

// Each has a run of random letters, which no list holds, between any other characters.
rc::Gen<std::string> text_around(const std::string& core, const std::string& characters) {
  const auto side = rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::elementOf(characters)));
  return rc::gen::apply([=](const std::string& a, const std::string& b) { return a + core + b; }, side, side);
}

TEST(Secrets, NoPasswordSurvivesWhereverItStands) {
  EXPECT_TRUE(rc::check([] {
    const std::string core =
        "Qz" + *rc::gen::container<std::string>(5, rc::gen::elementOf(std::string("aehqzAZ27")));
    const std::string secret = "j" + *text_around(core, "abeXY019 -_=+/:@.,'\"$\\*");
    const Words others = {"-n", "5", "in.melt", "--verbose", "--", "--password", "-p", "A=1", ""};
    Words words = *rc::gen::resize(4, rc::gen::container<Words>(rc::gen::elementOf(others)));
    words.push_back(
        filled(*rc::gen::elementOf(Words{"#", "-p#", "--db=#", "DB=#", "db=#", "ann:#", "-Dx=#", "OMP_X=#",
                                         "https://ann:#@db.invalid", "ftp://db.invalid/?a=#",
                                         "{\"a\": \"#\"}", "login -x #", "in.melt/#", "--db #"}),
               secret));
    const Words kept = screened(words, is_input);
    RC_ASSERT(joined(kept).find(core) == std::string::npos);
    RC_ASSERT(std::ranges::equal(kept, words, may_be_equal));
    RC_ASSERT(words_in(joined(words)) == words);
    RC_ASSERT(screened_value("UCX_LOGIN", secret) == mask);

    const std::string plain = *text_around(core, "abXY019-_=+/:@., ;$");
    const std::string assignment =
        filled(*rc::gen::elementOf(Words{"A='#'", "B=1 A=\"#\"", "export A='#';"}), plain);
    RC_ASSERT(child_of(assignment + " gzip").find(core) == std::string::npos);
  }));
}

TEST(Secrets, NoNumberSurvivesAfterASecretsName) {
  EXPECT_TRUE(rc::check([] {
    const std::string pin = std::to_string(*rc::gen::inRange(1000, 100'000'000));
    const std::string name =
        *rc::gen::elementOf(Words{"--password", "--pin", "-pin", "-p", "--db.passwd", "--api-key",
                                  "--card-pin", "-secret", "PIN", "DB_PASS", "token"});
    const std::string line = name + *rc::gen::elementOf(Words{" ", "=", ":", "= "}) + pin;
    RC_PRE(!line.starts_with("-p= "));
    RC_ASSERT(shown(line).find(pin) == std::string::npos);
  }));
}

}  // namespace
}  // namespace mpiwhy::formats::secrets
