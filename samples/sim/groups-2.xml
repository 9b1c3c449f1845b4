<!-- Case 2 of Choi's Table 5.1: 200 peers each offer their device once in an hour, and fail and
     return meanwhile. A task takes 16 minutes, and there are more than can be done.
     Compare policy as grouped and as eager, and checkpoints as 0 and 1. -->
<scenario version="1" hosts="200" join="2m" settle="2m" duration="60m" policy="grouped"
          checkpoints="0">
  <churn power_cuts="0"/>
  <devices down="uniform(3m,10m)"/>
  <group name="A" weight="95" availability="0.9" service="uniform(30m,50m)"/>
  <group name="B" weight="26" availability="0.9" service="uniform(12m,16m)"/>
  <group name="C" weight="63" availability="0.65" service="uniform(21m,35m)"/>
  <group name="D" weight="16" availability="0.65" service="uniform(6.75m,11.25m)"/>
  <application name="work" rows="9600000" task_rows="960" row_cost="1" known="1"
               max_connections="512"/>
</scenario>
