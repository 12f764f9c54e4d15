find_package(SQLite3 3.32 REQUIRED)
if(NOT TARGET SQLite3::SQLite3)  # Its name from CMake 4.3 on.
    add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
endif()
