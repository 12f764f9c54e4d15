#include "lockstep/cache.hpp"

#include "support.hpp"
#include "tests/failure.hpp"

using namespace lockstep;
using namespace lockstep::test;
using Kind = CacheEntry::Kind;

namespace {

struct Cache {
    TemporaryFolder folder;
    Variable variable{"LOCKSTEP_CACHE_DIR", folder / "cache"}, limit{"LOCKSTEP_CACHE_LIMIT", "1M"};
    store::Records records = records_in({folder / "cache"});
};

std::string listing() {
    std::string text;
    for (const CacheEntry& entry : list_cache()) {
        text += concat(entry.backend, '|', entry.device, '|', entry.driver, '|', entry.subject, '|', entry.solver, '|',
                       entry.config, '|', entry.note, '\n');
    }
    return text;
}

constexpr const char* sample_v1 = SAMPLES "/store_v1.sqlite";

}  // namespace

// The sample is never remade: every later release must read all of it.
TEST_CASE_FIXTURE(Cache, "a store or an export of format 1 opens whole") {
    SUBCASE("as an export") { CHECK(import_cache(sample_v1) == 6); }
    SUBCASE("in place") {
        std::filesystem::create_directory(folder / "cache");
        write_file(folder / "cache/store.sqlite", contents_of(sample_v1));
    }
    CHECK(
        listing() ==
        "ocl|Radeon RX 580 (gfx803, 36 units)|ROCm 5.4|gemm-8x8x8|tiled.gemm|slices=2|0.25 ms\n"
        "ocl|Radeon RX 580 (gfx803, 36 units)|ROCm 5.4|gemm-8x8x8|plain.gemm||500 ms\n"
        "ocl|Radeon RX 580 (gfx803, 36 units)|ROCm 5.4|gemm-8x8x8|tiled.gemm|slices=2|passed its check\n"
        "hip|Radeon RX 580 (gfx803, 36 units)|ROCm 5.4||asm.conv||set aside until 2100-01-01 00:00:00 UTC: it did not "
        "build; to reproduce: lockstep conv\n"
        "ocl|Radeon RX 580 (gfx803, 36 units)|ROCm 5.4||asm.gemm||set aside: it is wrong; to reproduce: lockstep gemm\n"
        "ocl|Radeon RX 580 (gfx803, 36 units)|ROCm 5.4|k.cl|||9 bytes\n");

    const std::vector<store::Tuning> tunings = records.tunings("gemm-8x8x8");
    REQUIRE(tunings.size() == 2);
    CHECK(std::tie(tunings[0].sources, tunings[0].workspace_limit, tunings[0].seconds) ==
          std::tuple("sources", SIZE_MAX, 0.00025));
    CHECK(tunings[1].workspace_limit == 4096);
    CHECK(records.has_passed("digest"));
    CHECK(records.set_asides() == std::map<std::string, std::string>{{"asm.gemm", "it is wrong"}});
    CHECK(records.find_code("recipe") == std::string("\177ELF\0code", 9));
}

TEST_CASE_FIXTURE(Cache, "an export brings everything to another cache, and keeps what is newer there") {
    import_cache(sample_v1);
    const std::string all = listing(), file = folder / "fleet.sqlite";
    CHECK(export_cache(file, Kind::kernel) == 1);
    CHECK(export_cache(file) == 6);

    const Variable other("LOCKSTEP_CACHE_DIR", folder / "other");
    CHECK(list_cache().empty());
    CHECK(import_cache(file, Kind::tuning) == 2);
    CHECK(import_cache(file) == 4);
    CHECK(listing() == all);

    records_in({folder / "other"}).keep({"asm.gemm", "a newer reason", ""});
    CHECK(import_cache(file) == 0);
    CHECK(records_in({folder / "other"}).set_asides().at("asm.gemm") == "a newer reason");
}

TEST_CASE_FIXTURE(Cache, "what is cleared does not come back from the backup") {
    import_cache(sample_v1);
    CHECK(clear_cache(Kind::verdict) == 3);
    CHECK(list_cache().size() == 3);
    CHECK(clear_cache() == 3);
    std::filesystem::remove(folder / "cache/store.sqlite");
    CHECK(records.tunings("gemm-8x8x8").empty());
}

TEST_CASE_FIXTURE(Cache, "clearing removes no file of the user's") {
    const std::filesystem::path checks = folder / "cache/checks";
    std::filesystem::create_directories(checks / "sub");
    for (const auto& file : {checks / "notes.txt", checks / "sub/notes.txt"}) write_file(file, "text");
    clear_cache();
    CHECK(contents_of(checks / "notes.txt") == "text");
    CHECK(contents_of(checks / "sub/notes.txt") == "text");
}

TEST_CASE_FIXTURE(Cache, "a bad import changes nothing, and says why") {
    tune(records, "p");
    const std::string before = listing(), file = folder / "bad", sample = contents_of(sample_v1);
    const auto cause = [&] {
        const std::string message = failure_of(ErrorKind::invalid, [&] { import_cache(file); });
        return message.substr(std::min(message.size(), concat("cannot import ", file, ": ").size()));
    };
    CHECK(cause() == "there is no such file");
    write_file(file, "");
    CHECK(cause() == "it is empty");
    write_file(file, std::string(200, 'x'));
    CHECK(cause() == "file is not a database");
    write_file(file, sample.substr(0, sample.size() / 2));
    CHECK(cause() == "database disk image is malformed");
    write_file(file, sample);
    store::Database(file, store::Database::Mode::write).run("DROP TABLE kernels");
    CHECK(cause() == "no such table: kernels");
    store::Database(file, store::Database::Mode::write).run_script("PRAGMA user_version = 999");
    CHECK(cause().starts_with("its format is 999"));
    CHECK(listing() == before);
}

TEST_CASE_FIXTURE(Cache, "an export replaces no other file") {
    tune(records, "p");
    write_file(folder / "thesis.txt", "years of work");
    for (const char* name : {"thesis.txt", "cache/store.sqlite", "cache", "absent/file"}) {
        CHECK(failure_of(ErrorKind::invalid, [&] {
                  export_cache(folder / name, Kind::kernel);
              }).starts_with("cannot export to"));
    }
    CHECK(contents_of(folder / "thesis.txt") == "years of work");
    CHECK(list_cache().size() == 1);
}

TEST_CASE("the environment names the folder and its limit") {
    const Variable named("LOCKSTEP_CACHE_DIR", ""), home("HOME", "/home/user");
    {
        const Variable caches("XDG_CACHE_HOME", "/var/caches");
        CHECK(cache_folder() == "/var/caches/lockstep");
    }
    const Variable caches("XDG_CACHE_HOME", "relative");
    CHECK(cache_folder() == "/home/user/.cache/lockstep");
    for (const char* text : {"much", "-1", "1.5G", "99999999999999G"}) {
        const Variable limit("LOCKSTEP_CACHE_LIMIT", text);
        CHECK(failure_of(ErrorKind::invalid, cache_folder).starts_with("LOCKSTEP_CACHE_LIMIT is"));
    }
}
