<!-- The swarm is cut in two for three hours, while its members come and go. Lookups begin half an
     hour after the cut has healed, and are correct only if the halves have found each other. -->
<scenario version="1" hosts="500" duration="4h">
  <network loss="0.001"/>
  <churn replaced="0.1"/>
  <partition start="0" length="3h" share="0.5"/>
  <lookups start="3.5h" count="1000"/>
</scenario>
