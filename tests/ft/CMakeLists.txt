include(trust.cmake OPTIONAL)
