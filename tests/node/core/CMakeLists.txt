foreach(name donor jobs members)
  pg_test(${name} SOURCES mock_host.c mock_swarm.c USES pg_core)
endforeach()
