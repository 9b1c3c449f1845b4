<!-- One job on ten thousand donors, where no node may have more than 256 connections.
     Compare job_seconds with ideal_seconds. With deputies=0 the submitter uses only those that it
     can talk to itself. -->
<scenario version="1" hosts="10000" pace="30" deputies="1" duration="2h">
  <network upload="100M" download="100M"/>
  <devices speed="loguniform(1,4)" upload="10M" download="10M"/>
  <application name="wide" rows="1000000000" row_cost="0.04" row_bytes="4" result_bytes="4"
               chunk_rows="2000"/>
</scenario>
