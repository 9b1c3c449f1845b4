<!-- Case 4 of Choi's Table 5.1: 200 peers each offer their device once in an hour, and fail and
     return meanwhile. A task takes 16 minutes, and there are more than can be done.
     Compare policy as grouped and as eager, and checkpoints as 0 and 1. -->
<scenario version="1" hosts="200" join="2m" settle="2m" duration="60m" policy="grouped"
          checkpoints="0">
  <churn power_cuts="0"/>
  <devices down="uniform(3m,10m)"/>
  <group name="A" weight="52" availability="0.85" service="uniform(21m,35m)"/>
  <group name="B" weight="48" availability="0.85" service="uniform(6.75m,11.25m)"/>
  <group name="C" weight="23" availability="0.56" service="uniform(16.5m,27.5m)"/>
  <group name="D" weight="77" availability="0.54" service="uniform(5.25m,8.75m)"/>
  <application name="work" rows="9600000" task_rows="960" row_cost="1" known="1"
               max_connections="512"/>
</scenario>
