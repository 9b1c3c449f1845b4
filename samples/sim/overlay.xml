<!-- Do lookups find the closest live node while a tenth of the swarm is replaced each hour?
     Nobody says goodbye: half of those who go are killed, and half lose power. -->
<scenario version="1" hosts="1000" join="10m" settle="1h" idle="1h" duration="1h">
  <network latency_min="2ms" latency_max="50ms" loss="0.001"/>
  <churn replaced="0.1" power_cuts="0.5"/>
  <lookups count="2000"/>
</scenario>
