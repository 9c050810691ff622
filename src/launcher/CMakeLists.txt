# Not a tutti_layer: none of this goes into the library.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tutti_launcher OBJECT ${sources})
target_link_libraries(tutti_launcher PUBLIC tutti_common util) # util: openpty, before glibc 2.34
tutti_compile_as_one(tutti_launcher)
set_source_files_properties(coordinator/debugger_table.cpp PROPERTIES COMPILE_OPTIONS -g SKIP_UNITY_BUILD_INCLUSION ON)
