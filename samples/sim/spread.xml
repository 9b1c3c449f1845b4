<!-- How near to the ideal is one long job, on a thousand peers whose speeds differ a hundredfold?
     Compare job_seconds with ideal_seconds. The scheduler chooses the size of each task. -->
<scenario version="1" hosts="1000" pace="30" duration="3h">
  <network upload="100M" download="100M"/>
  <devices speed="loguniform(1,100)" upload="2M" download="10M"/>
  <application name="long" rows="20000000000" row_cost="0.004" row_bytes="1" result_bytes="1"
               max_connections="2000"/>
</scenario>
