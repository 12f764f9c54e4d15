// Whatever happens to the store: no failure, at most one warning, and no tuning lost.
#include <linux/capability.h>
#include <sqlite3.h>
#include <sys/syscall.h>

#include <csignal>
#include <random>
#include <thread>

#include "support.hpp"

using namespace lockstep;
using namespace lockstep::test;
namespace fs = std::filesystem;

namespace {

struct Tuned {
    TemporaryFolder folder;
    fs::path file = folder / "store.sqlite";

    Tuned() {
        store::Records records = records_in({folder.path()});
        tune(records, "earlier");
        records.keep_code("earlier", "k.cl", std::string(20'000, 'x'));
    }

    /// All that a process does with the store. True if it saw the earlier tuning, and then its own.
    [[nodiscard]] bool work(const std::string& problem = "later") const {
        store::Records records = records_in({folder.path()});
        const bool saw_earlier = tuned(records, "earlier") == "tile=8";
        static_cast<void>(records.find_code("earlier"));
        records.keep_code(problem, "k.cl", std::string(20'000, 'y'));
        records.keep_passes({problem}, "tiled.gemm", "", problem);
        const bool saw_pass = records.has_passed(problem) && records.set_asides().empty();
        tune(records, problem);
        return saw_earlier && saw_pass && tuned(records, problem) == "tile=8";
    }

    [[nodiscard]] std::vector<std::string> warnings_of_work() const {
        return warnings_of([&] { CHECK(work()); });
    }

    void check_is_whole() const {
        CHECK(warnings_of_work().empty());
        store::Database database(file, store::Database::Mode::read);
        CHECK(database.rows("PRAGMA integrity_check").at(0).text(0) == "ok");
        CHECK(database.number("SELECT count(*) FROM tunings WHERE problem = 'earlier'") == 1);
    }
};

int writes_left = 0;
bool dies = false;

/// SQLite's writes fail, or the process is killed half way through one, once `count` of them have been made.
void spoil_writes_after(int count, bool by_death) {
    writes_left = count;
    dies = by_death;
    const auto spoiled = +[](int file, const void* bytes, std::size_t size, off64_t offset) -> ssize_t {
        if (writes_left-- > 0) return pwrite64(file, bytes, size, offset);
        if (dies && pwrite64(file, bytes, size / 2, offset) >= 0) raise(SIGKILL);
        errno = ENOSPC;
        return -1;
    };
    sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
    system->xSetSystemCall(system, "pwrite64", reinterpret_cast<sqlite3_syscall_ptr>(spoiled));
    system->xSetSystemCall(system, "pwrite", reinterpret_cast<sqlite3_syscall_ptr>(spoiled));
}

/// Or else permissions would mean nothing to root.
void drop_capabilities() {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    const __user_cap_data_struct none[2]{};
    syscall(SYS_capset, &header, none);
}

}  // namespace

TEST_CASE("sixteen processes and sixteen threads share a store from its first byte") {
    const TemporaryFolder folder;
    const auto work = [&](store::Records& records, int worker) {
        for (int turn = 0; turn < 2; ++turn) {
            tune(records, concat(worker, '/', turn));
            records.keep_code("common", "k.cl", std::string(50'000, 'x'));
            if (records.find_code("common") != std::string(50'000, 'x')) return false;
        }
        return true;
    };
    std::atomic<int> successes = 0;
    const auto warnings = warnings_of([&] {
        std::vector<pid_t> processes(16);
        for (int worker = 0; worker < 16; ++worker) {
            processes[worker] = start_process([&] {
                store::Records records = records_in({folder.path()});
                return work(records, worker);
            });
        }
        const store::Records shared = records_in({folder.path()});
        std::vector<std::jthread> threads;
        for (int worker = 16; worker < 32; ++worker) {
            threads.emplace_back([&, worker] {
                store::Records records = worker % 2 == 0 ? shared : records_in({folder.path()});
                successes += work(records, worker);
            });
        }
        for (const pid_t process : processes) successes += end_of(process) == 0;
        threads.clear();
    });
    CHECK(successes == 32);
    CHECK(warnings.empty());
    for (const char* name : {"store.sqlite", "tunings-backup.sqlite"}) {
        CHECK(store::Database(folder / name, store::Database::Mode::read).number("SELECT count(*) FROM tunings") == 64);
    }
}

TEST_CASE("a process may be killed in the middle of any write") {
    int deaths = 0;
    for (int writes = 0;; writes += 1 + writes / 8) {
        CAPTURE(writes);
        const Tuned store;
        const int end = end_of(start_process([&] {
            spoil_writes_after(writes, true);
            return store.work();
        }));
        store.check_is_whole();
        if (end != -SIGKILL) break;
        ++deaths;
    }
    CHECK(deaths > 10);
}

TEST_CASE("the disk may fill up at any write") {
    for (const int writes : {0, 1, 3, 9, 20, 40}) {
        for (const bool is_missing : {false, true}) {
            CAPTURE(writes);
            CAPTURE(is_missing);
            const Tuned store;
            if (is_missing) fs::remove(store.file);
            const auto warnings = warnings_of([&] {
                CHECK(end_of(start_process([&] {
                          spoil_writes_after(writes, false);
                          return store.work();
                      })) == 0);
            });
            CHECK(warnings.size() == 1);
            store.check_is_whole();
        }
    }
}

TEST_CASE_FIXTURE(Tuned, "a read-only store is read, and what is new stays in memory") {
    for (const auto& entry : fs::directory_iterator(folder.path())) fs::permissions(entry, fs::perms::owner_read);
    fs::permissions(folder.path(), fs::perms::owner_read | fs::perms::owner_exec);
    const auto warnings = warnings_of([&] {
        CHECK(end_of(start_process([&] {
                  drop_capabilities();
                  return work();
              })) == 0);
    });
    fs::permissions(folder.path(), fs::perms::owner_all);
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].starts_with("cannot write " + file.string()));
}

TEST_CASE("a folder that cannot be made costs one warning") {
    store::Records records = records_in({"/dev/null/lockstep"});
    CHECK(warnings_of([&] {
              tune(records, "p");
              tune(records, "q");
          }).size() == 1);
    CHECK(tuned(records, "p") == "tile=8");
}

TEST_CASE_FIXTURE(Tuned, "a missing or empty file gets its tunings back in silence") {
    SUBCASE("missing") { fs::remove(file); }
    SUBCASE("empty") { write_file(file, ""); }
    SUBCASE("the backup") { fs::remove(folder / "tunings-backup.sqlite"); }
    check_is_whole();
    fs::remove(file);
    check_is_whole();
}

TEST_CASE_FIXTURE(Tuned, "a damaged file is kept aside, and its tunings come back") {
    std::string bytes = contents_of(file);
    SUBCASE("noise") { bytes.assign(5000, '\x5a'); }
    SUBCASE("cut short") { bytes.resize(bytes.size() / 3); }
    SUBCASE("all but its first page") { std::fill(bytes.begin() + 4096, bytes.end(), '\xff'); }
    SUBCASE("another program's") {
        store::Database(folder / "other", store::Database::Mode::create).run("CREATE TABLE notes (text)");
        bytes = contents_of(folder / "other");
    }
    write_file(file, bytes);
    const auto warnings = warnings_of_work();
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].starts_with(file.string() + " was damaged"));
    CHECK(contents_of(folder / "store.sqlite.damaged") == bytes);
    check_is_whole();
}

TEST_CASE_FIXTURE(Tuned, "tunings are salvaged from a damaged file that has no backup") {
    fs::remove(folder / "tunings-backup.sqlite");
    store::Database(file, store::Database::Mode::write).run("DROP TABLE kernels");
    CHECK(warnings_of_work().size() == 1);
    check_is_whole();
}

TEST_CASE_FIXTURE(Tuned, "sixteen processes find the damage at once, and one repairs it") {
    write_file(file, std::string(5000, '\x5a'));
    const auto warnings = warnings_of([&] {
        std::vector<pid_t> processes(16);
        for (int worker = 0; worker < 16; ++worker)
            processes[worker] = start_process([&] { return work(concat(worker)); });
        for (const pid_t process : processes) CHECK(end_of(process) == 0);
    });
    CHECK(warnings.size() == 1);
    CHECK(store::Database(file, store::Database::Mode::read).number("SELECT count(*) FROM tunings") == 17);
}

TEST_CASE_FIXTURE(Tuned, "random damage costs at most one warning") {
    const std::string original = contents_of(file), backup = contents_of(folder / "tunings-backup.sqlite");
    std::mt19937 random(1);
    for (int round = 0; round < 40; ++round) {
        CAPTURE(round);
        std::string bytes = original;
        const std::size_t page = random() % 12 * 4096;  // Its head holds its structure.
        for (int i = 0; i < 8; ++i) bytes.at(page + random() % (page == 0 ? 4096 : 16)) = static_cast<char>(random());
        write_file(file, bytes);
        write_file(folder / "tunings-backup.sqlite", backup);
        CHECK(warnings_of_work().size() <= 1);
    }
}

TEST_CASE_FIXTURE(Tuned, "a newer release's store is left as it is") {
    store::Database(file, store::Database::Mode::write).run_script("PRAGMA user_version = 999");
    const std::string before = contents_of(file);
    const auto warnings = warnings_of_work();
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].find("its format is 999") != std::string::npos);
    CHECK(contents_of(file) == before);
}

TEST_CASE("while a process is paused in a write, another has its tunings and keeps its passes") {
    const TemporaryFolder folder;
    store::Records records = records_in({folder.path()});
    tune(records, "p");
    store::Database paused(folder / "store.sqlite", store::Database::Mode::write);
    paused.run_script("BEGIN EXCLUSIVE");
    const auto warnings = warnings_of([&] {
        CHECK(records.tuned_problems() == std::set<std::string>{"p"});
        records.keep_passes({"digest"}, "tiled.gemm", "", "p");
        CHECK(records.has_passed("digest"));
    });
    CHECK(warnings.size() == 1);
}
