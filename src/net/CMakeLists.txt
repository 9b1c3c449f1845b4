pg_library(net
  SOURCES
    address.c
    beacon.c
    channel.c
    frame_reader.c
    frame_writer.c
    handshake.c
    identity.c
    invitation.c
    message.c
    message.proto
    noise.c
    ticket.c
    wire.c
  USES pg_base)
