foreach(name lookup records table)
  pg_test(${name} USES pg_dht)
endforeach()
