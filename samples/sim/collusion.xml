<!-- As sabotage.xml, but 35 of the 100 peers lie, give the same wrong values, and confirm each
     other's lies when they audit. Try devices.lying, sleeps, lies, rejoins and sees_checks. -->
<scenario version="1" hosts="100" pace="30" join="1m" settle="1m" duration="2d" policy="auto"
          checkpoints="0">
  <devices saboteurs="0.35" lying="0.1" one_row="1" colludes="1"/>
  <application name="work" rows="10000000" task_rows="1000" row_cost="0.01" known="1" speed="10"
               remote="1"/>
</scenario>
