<!-- Most members are behind home routers, and some restart, perhaps at a new address. One of those
     at home submits a job of 10,000 seconds' work, whose every task reads a table of 50 MiB. -->
<scenario version="1" hosts="60" join="2m" settle="5m" duration="30m">
  <routers cone="0.6" symmetric="0.2"/>
  <network upload="2M" download="10M" relay_rate="1M" loss="0.001"/>
  <churn restarted="0.5" downtime="1m" moved="0.5"/>
  <devices share="0.8" speed="loguniform(0.5,4)"/>
  <job rows="1000000" row_cost="0.01" whole="50M"/>
</scenario>
