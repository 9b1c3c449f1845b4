pg_library(sched
  SOURCES heuristic.c hybrid.c immediate.c max_min.c mct.c min_min.c order.c plan.c rebalance.c
          speed.c unload.c
  USES pg_base m)
