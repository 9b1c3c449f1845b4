foreach(name agenda base index)
  pg_test(${name} USES pg_base)
endforeach()
