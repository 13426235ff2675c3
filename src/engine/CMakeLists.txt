# Each layer is a library whose include path has links to itself and the layers before it alone, so an #include of a
# later layer fails to compile. The files of this folder tie the layers together, and are the only ones that see all.
set(layers base nodes devices quota ledger constraints placement gangs accounts policies apply queue explain)

set(below muster_model muster_cel fmt::fmt Boost::headers)
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cc)
  set(include_root ${PROJECT_BINARY_DIR}/include/engine_${layer}/src)
  file(MAKE_DIRECTORY ${include_root}/engine)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${layer} ${include_root}/engine/${layer} SYMBOLIC)
  add_library(muster_engine_${layer} STATIC ${sources})
  target_include_directories(muster_engine_${layer} PUBLIC ${include_root})
  target_link_libraries(muster_engine_${layer} PUBLIC ${below})
  set(below muster_engine_${layer})
endforeach()

muster_library(engine NOT_RECURSIVE USES engine_explain)
