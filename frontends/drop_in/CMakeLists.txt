add_library(lockstep_drop_in STATIC answers.cpp hidden.cpp ${PROJECT_SOURCE_DIR}/backend/log.cpp)
lockstep_expose_folder(lockstep_drop_in)
target_link_libraries(lockstep_drop_in PUBLIC lockstep lockstep_os lockstep_verify PRIVATE ${CMAKE_DL_LIBS})

# lockstep_add_drop_in(TARGET SOURCE...) builds a client of the public API that exports what its exports.map lists.
function(lockstep_add_drop_in target)
    set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    add_library(${target} SHARED ${ARGN})
    lockstep_expose_folder(${target})
    target_link_libraries(${target} PRIVATE lockstep_drop_in)
    target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET default LINK_DEPENDS ${exports})
endfunction()
