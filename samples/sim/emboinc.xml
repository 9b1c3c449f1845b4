<!-- A volunteer project of the size that Estrada and others emulated: 46,000 hosts for 32 days, at
     about one result for each host each day. Every host works for all three applications.

     The overlay's timers are 50,000 times as long as a real node's, so a heartbeat comes about once
     a day: its upkeep would otherwise be nearly all of the run. The hosts keep few connections, and
     the submitters keep one to every host, which is more than a real node may. -->
<scenario version="1" hosts="46000" days="32" pace="50000" max_connections="16" join="1h"
          checkpoints="0">
  <network upload="1M" download="10M"/>
  <devices speed="lognormal(1,0.5)" per_owner="weibull(2,0.7)" run_mean="1.2" run_sigma="0.2"
           contact="600" contact_shape="0.5" error="0.02" wrong="0.01"/>
  <application name="docking" rows="4000000" task_rows="1" row_cost="54000" known="1"
               max_connections="200000"/>
  <application name="folding" rows="4000000" task_rows="1" row_cost="72000" known="1"
               max_connections="200000"/>
  <application name="climate" rows="4000000" task_rows="1" row_cost="108000" known="1"
               max_connections="200000"/>
</scenario>
