tutti_layer(wire)

# Where it can be, it is linked statically and hidden, so that it costs nothing at load and cannot clash with a
# program's own copy.
find_library(SODIUM_ARCHIVE NAMES libsodium.a sodium REQUIRED)
find_path(SODIUM_INCLUDE sodium.h REQUIRED)
target_include_directories(tutti_wire SYSTEM PRIVATE ${SODIUM_INCLUDE})
target_link_libraries(tutti_wire PUBLIC ${SODIUM_ARCHIVE} -Wl,--exclude-libs,libsodium.a)
