<!-- Case 1 of Choi's Table 5.1: 200 peers each offer their device once in an hour, and fail and
     return meanwhile. A task takes 16 minutes, and there are more than can be done.
     Compare policy as grouped and as eager, and checkpoints as 0 and 1. -->
<scenario version="1" hosts="200" join="2m" settle="2m" duration="60m" policy="grouped"
          checkpoints="0">
  <churn power_cuts="0"/>
  <devices down="uniform(3m,10m)"/>
  <group name="A" weight="127" availability="0.95" service="uniform(32.25m,53.75m)"/>
  <group name="B" weight="30" availability="0.95" service="uniform(14m,16m)"/>
  <group name="C" weight="35" availability="0.74" service="uniform(23.25m,38.75m)"/>
  <group name="D" weight="8" availability="0.77" service="uniform(8.25m,13.75m)"/>
  <application name="work" rows="9600000" task_rows="960" row_cost="1" known="1"
               max_connections="512"/>
</scenario>
