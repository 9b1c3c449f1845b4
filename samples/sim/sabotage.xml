<!-- Sakai's setting: 10,000 tasks on 100 equal peers, of which a tenth each spoil one task in ten.
     A lie is one wrong row, the hardest to find. The submitter's device only referees.
     Compare wrong and executions with policy as auto, strict, credibility, m=2 and off. -->
<scenario version="1" hosts="100" pace="30" join="1m" settle="1m" duration="2d" policy="auto"
          checkpoints="0">
  <devices saboteurs="0.1" lying="0.1" one_row="1"/>
  <application name="work" rows="10000000" task_rows="1000" row_cost="0.01" known="1" speed="10"
               remote="1"/>
</scenario>
