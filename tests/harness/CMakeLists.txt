# No skip may go unseen, so the means of seeing them are tested too.
add_executable(planted_skips planted_skips.cpp)
target_link_libraries(planted_skips PRIVATE lockstep_test_main)
add_test(NAME skips COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/skips_test.sh $<TARGET_FILE:planted_skips>)
