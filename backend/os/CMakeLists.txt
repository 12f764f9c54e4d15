find_package(Threads REQUIRED)

# It keeps no state that two copies could disagree on, so the programs link it beside the library.
add_library(lockstep_os STATIC
    descriptor.cpp file_lock.cpp fork.cpp gpu_access.cpp installation.cpp parallel.cpp process.cpp processor.cpp
    shared_library.cpp system.cpp temporary_folder.cpp)
target_include_directories(lockstep_os PUBLIC ${CMAKE_CURRENT_BINARY_DIR}/../view)
target_link_libraries(lockstep_os PUBLIC lockstep_headers Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
