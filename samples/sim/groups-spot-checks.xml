<!-- The first case of Choi's Table 5.3: 200 peers whose records are known, for an hour. What a
     group's record lacks is its share of saboteurs, which spoil one task in ten. A task takes 19
     minutes. Compare accepted and wrong with one_group as 0 and 1. -->
<scenario version="1" hosts="200" join="2m" settle="2m" duration="60m" policy="groups"
          checkpoints="0">
  <churn power_cuts="0"/>
  <devices down="uniform(3m,10m)"/>
  <group name="A" weight="84" availability="0.84" service="uniform(30.75m,51.25m)"
         record="0.98" saboteurs="0.02" lying="0.1"/>
  <group name="B" weight="26" availability="0.88" service="uniform(15m,19m)"
         record="0.98" saboteurs="0.02" lying="0.1"/>
  <group name="C" weight="70" availability="0.81" service="uniform(29.25m,48.75m)"
         record="0.88" saboteurs="0.12" lying="0.1"/>
  <group name="D" weight="20" availability="0.83" service="uniform(13m,19m)"
         record="0.86" saboteurs="0.14" lying="0.1"/>
  <application name="work" rows="11400000" task_rows="1140" row_cost="1" known="1" speed="20"
               remote="1" max_connections="512"/>
</scenario>
