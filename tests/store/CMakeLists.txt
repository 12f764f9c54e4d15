include(${PROJECT_SOURCE_DIR}/cmake/SQLite.cmake)

lockstep_add_test(store SOURCES cache_test.cpp records_test.cpp survival_test.cpp
    LIBRARIES lockstep_core SQLite3::SQLite3 LABELS host threads)
target_compile_definitions(test_store PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}")
