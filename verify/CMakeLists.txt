find_package(Threads REQUIRED)

# It calls the public API but links no implementation of it, so it goes with either lockstep or lockstep_core.
add_library(lockstep_verify STATIC
    addends.cpp array.cpp bounds.cpp guarded_buffer.cpp inputs.cpp multiply.cpp parallel.cpp product.cpp projection.cpp
    reference.cpp rig.cpp space.cpp tally.cpp tensor_ops.cpp winograd.cpp)
lockstep_expose_folder(lockstep_verify)
target_link_libraries(lockstep_verify PRIVATE Threads::Threads)
