<!-- The first case of Choi's Table 5.2: 200 peers whose records are known, for an hour. Each result
     is wrong as often as its peer's record says, and wrong results agree. A task takes 16 minutes.
     Compare accepted and wrong with one_group as 0 and 1. -->
<scenario version="1" hosts="200" join="2m" settle="2m" duration="60m" policy="groups"
          checkpoints="0">
  <churn power_cuts="0"/>
  <devices down="uniform(3m,10m)"/>
  <group name="A" weight="103" availability="0.86" service="uniform(31.5m,52.5m)"
         record="0.98" saboteurs="1" colludes="1" lying="0.02"/>
  <group name="B" weight="18" availability="0.87" service="uniform(16m,18m)"
         record="0.98" saboteurs="1" colludes="1" lying="0.02"/>
  <group name="C" weight="64" availability="0.79" service="uniform(29.25m,48.75m)"
         record="0.87" saboteurs="1" colludes="1" lying="0.13"/>
  <group name="D" weight="15" availability="0.86" service="uniform(16m,18m)"
         record="0.89" saboteurs="1" colludes="1" lying="0.11"/>
  <application name="work" rows="9600000" task_rows="960" row_cost="1" known="1" speed="20"
               remote="1" max_connections="512"/>
</scenario>
