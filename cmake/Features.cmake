option(TUTTI_FOR_THIS_SITE "Also load libfabric and PMIx from where the build finds them" ON)

# tutti_library_folder(TARGET MACRO FOLDER)
function(tutti_library_folder target macro folder)
  target_compile_definitions(${target} PRIVATE "${macro}=$<IF:$<BOOL:${TUTTI_FOR_THIS_SITE}>,\"${folder}\",nullptr>")
endfunction()

# tutti_feature(NAME HELP RESULT): declares the option NAME for a part that needs something of the system, and sets
# RESULT to ON (fail without it), OFF or AUTO. So if(RESULT) tells whether to look for it.
function(tutti_feature name help result)
  set(${name} AUTO CACHE STRING "${help}: ON, OFF or AUTO")
  set_property(CACHE ${name} PROPERTY STRINGS ON OFF AUTO)
  string(TOUPPER "${${name}}" word)
  if(word MATCHES "^(ON|YES|Y|TRUE|1)$")
    set(${result} ON PARENT_SCOPE)
  elseif(word MATCHES "^(OFF|NO|N|FALSE|0)$")
    set(${result} OFF PARENT_SCOPE)
  elseif(word STREQUAL "AUTO")
    set(${result} AUTO PARENT_SCOPE)
  else()
    message(FATAL_ERROR "${name} is '${${name}}'; it must be ON, OFF or AUTO.")
  endif()
endfunction()
