pg_library(cli
  SOURCES args.c ask.c cancel.c devices.c invite.c jobs.c leave.c node.c output.c peers.c
          ping.c progress.c run.c show.c sim.c sim_etc.c status.c
  USES pg_host pg_sim m)

add_executable(peergrid main.c)
target_link_libraries(peergrid PRIVATE pg_cli)
set_target_properties(peergrid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS peergrid)
